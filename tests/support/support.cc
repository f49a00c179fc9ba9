#include "tests/support/support.h"

#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include <algorithm>
#include <string_view>
#include "tensor/elements.h"

namespace tc {

TempDir::TempDir() {
  std::string name =
      std::filesystem::temp_directory_path() / "tensorcheck-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::runtime_error("cannot create " + name);
  }
  path_ = name;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string ReadFile(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path, std::ios::binary).rdbuf();
  return text.str();
}

testing::AssertionResult Contains(const std::string& text,
                                  const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "<" << text << "> lacks <" << part << ">";
}

testing::AssertionResult Refuses(const std::function<void()>& body,
                                 const std::string& part) {
  try {
    body();
  } catch (const Error& error) {
    return Contains(error.what(), part);
  }
  return testing::AssertionFailure()
         << "no error, in place of <" << part << ">";
}

Contract Picky(const Op& op, Contract contract) {
  if (op.schema.ranks[1] >= 2) contract.rank = {2, 4};
  // Its last axis has 3 elements.
  if (op.name.starts_with("affine_grid")) return contract;
  if (op.schema.ranks[1] >= 1) contract.dims = {{"-1", {.multiple = 4}}};
  return contract;
}

Tensor MakeTensor(DType dtype, const Shape& shape,
                  const std::vector<double>& parts) {
  Tensor tensor(dtype, shape);
  if (PartCount(tensor) != std::ssize(parts)) {
    throw std::logic_error("the values do not fit the shape");
  }
  for (int64_t i = 0; i < PartCount(tensor); ++i)
    WritePart(tensor, i, parts[i]);
  return tensor;
}

bool IsInDepth() {
  const char* value = std::getenv("TENSORCHECK_FULL_TESTS");
  return value != nullptr && std::string_view(value) == "1";
}

std::vector<DType> SomeOrAll(std::vector<DType> dtypes) {
  if (IsInDepth() || dtypes.size() <= 2) return dtypes;
  return {dtypes.front(),
          std::ranges::count(dtypes, f32) > 0 ? f32 : dtypes.back()};
}

}  // namespace tc
