// What tests of several folders share.
#ifndef TESTS_SUPPORT_SUPPORT_H_
#define TESTS_SUPPORT_SUPPORT_H_

#include <gtest/gtest.h>
#include <tensorcheck/tensor.h>

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "ops/core/op.h"

namespace tc {

// A new directory, which is removed with all that it holds.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

std::string ReadFile(const std::filesystem::path& path);

testing::AssertionResult Contains(const std::string& text,
                                  const std::string& part);

// Whether body throws an Error whose message contains part.
testing::AssertionResult Refuses(const std::function<void()>& body,
                                 const std::string& part);

// Adds limits on the rank and the last axis, as far as the op has them.
Contract Picky(const Op& op, Contract contract);

// A complex element takes two parts.
Tensor MakeTensor(DType dtype, const Shape& shape,
                  const std::vector<double>& parts);

// Whether this is scripts/test --full.
bool IsInDepth();
// In depth all of them, and otherwise two.
std::vector<DType> SomeOrAll(std::vector<DType> dtypes);

}  // namespace tc

#endif  // TESTS_SUPPORT_SUPPORT_H_
