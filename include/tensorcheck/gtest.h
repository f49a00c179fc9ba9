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
#include <tensorcheck/internal/launches.h>
#include <tensorcheck/internal/tests.h>

#include <string>

namespace tc::internal {

// Not for direct use: these may change in any release.
inline void CheckInTest(const TestedKernel& kernel) {
  const testing::TestInfo& test =
      *testing::UnitTest::GetInstance()->current_test_info();
  const TestOutcome outcome = CheckAsTest(
      test.test_suite_name() + std::string(".") + test.name(), kernel);
  if (!outcome.failure.empty()) {
    ADD_FAILURE_AT(test.file(), test.line()) << outcome.failure;
  } else if (!outcome.reason_to_skip.empty()) {
    GTEST_SKIP() << outcome.reason_to_skip;
  }
}

template <void (*kBody)(const Call&)>
void RunBody(const Call& call) {
  kBody(call);
  CheckLaunches(call);
}

}  // namespace tc::internal

#define TENSORCHECK_TEST(suite, name, op, ...)                               \
  static void TensorcheckBody_##suite##_##name(const ::tc::Call& call);      \
  static ::tc::internal::TestedKernel TensorcheckKernel_##suite##_##name() { \
    return {op, __VA_ARGS__,                                                 \
            ::tc::internal::RunBody<TensorcheckBody_##suite##_##name>,       \
            ::testing::Test::HasFailure};                                    \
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
