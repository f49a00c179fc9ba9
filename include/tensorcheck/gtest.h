// Checks a kernel from GoogleTest:
//
//   TENSORCHECK_TEST(MyKernels, Negate, "negative", {.dtypes = {tc::f32}}) {
//     auto x = call.Input<float>(0);
//     my_negate(x.data(), call.Output<float>(0).data(), x.size());
//   }
//
// The last argument is a tc::Contract, and the body gets `const tc::Call&
// call`. It runs in a worker process, so it reports trouble by throwing, not by
// EXPECT or ASSERT. docs/googletest.md has the settings.
#ifndef TENSORCHECK_GTEST_H_
#define TENSORCHECK_GTEST_H_

#include <gtest/gtest.h>
#include <tensorcheck/call.h>
#include <tensorcheck/contract.h>

#include <string>

namespace tc::internal {

// Not for direct use: these may change in any release.
struct TestedKernel {
  std::string op;
  Contract contract;
  void (*body)(const Call&);
};
void CheckInTest(const TestedKernel& kernel);
// Makes it known to the commands, which run no test.
bool ListTest(const char* suite, const char* name, TestedKernel (*describe)());

// Only the runtime that made a launch knows that it failed, and that is the
// caller's. So in a .cu file this asks it.
template <void (*kBody)(const Call&)>
void RunBody(const Call& call) {
  kBody(call);
#ifdef __CUDACC__
  const cudaError_t error = call.stream() ? cudaGetLastError() : cudaSuccess;
  if (error != cudaSuccess) {
    throw Error(std::string("a launch failed: ") + cudaGetErrorString(error));
  }
#endif
}

}  // namespace tc::internal

#define TENSORCHECK_TEST(suite, name, op, ...)                               \
  static void TensorcheckBody_##suite##_##name(const ::tc::Call& call);      \
  static ::tc::internal::TestedKernel TensorcheckKernel_##suite##_##name() { \
    return {op, __VA_ARGS__,                                                 \
            ::tc::internal::RunBody<TensorcheckBody_##suite##_##name>};      \
  }                                                                          \
  [[maybe_unused]] static const bool kTensorcheckListed_##suite##_##name =   \
      ::tc::internal::ListTest(#suite, #name,                                \
                               TensorcheckKernel_##suite##_##name);          \
  TEST(suite, name) {                                                        \
    ::tc::internal::CheckInTest(TensorcheckKernel_##suite##_##name());       \
  }                                                                          \
  static void TensorcheckBody_##suite##_##name(                              \
      [[maybe_unused]] const ::tc::Call& call)

#endif  // TENSORCHECK_GTEST_H_
