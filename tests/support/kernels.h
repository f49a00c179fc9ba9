// Small kernels, and runs of them.
#ifndef TESTS_SUPPORT_KERNELS_H_
#define TESTS_SUPPORT_KERNELS_H_

#include <gtest/gtest.h>
#include <tensorcheck/call.h>

#include <functional>
#include <string>

#include "run/run.h"
#include "tests/support/support.h"

namespace tc {

using Body = std::function<void(const Call&)>;

Kernel MakeKernel(const std::string& op, const Contract& contract,
                  const Body& body);

// A dense f32 `negative` that is right, and then does what fault does.
Kernel NegativeThen(const Body& fault,
                    const Contract& contract = {.dtypes = {f32}});

// A dense f32 `negative` that computes each element with function.
Kernel NegativeBy(const std::function<float(float)>& function);

// Runs kernels with a fixed seed, and a corpus that starts empty.
class KernelTest : public testing::Test {
 protected:
  // These two expect a run that could be made as asked.
  KernelResult Check(const Kernel& kernel);
  // Throws unless there is just one.
  Finding OnlyFinding(const Kernel& kernel);

  TempDir directory_;
  RunOptions options_ = {.cases = 200,
                         .max_elements = 4096,
                         .seed = 1,
                         .corpus = directory_.path() / "corpus"};
};

}  // namespace tc

#endif  // TESTS_SUPPORT_KERNELS_H_
