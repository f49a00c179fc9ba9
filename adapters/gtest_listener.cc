// Is compiled as a part of each program that links tensorcheck::fuzz, and so
// with its GoogleTest.
#include <gtest/gtest.h>
#include <tensorcheck/internal/tests.h>

namespace {

// By then main has set up whatever the contracts need.
class HandoverListener : public testing::EmptyTestEventListener {
  void OnTestProgramStart(const testing::UnitTest& /*tests*/) override {
    tc::internal::ServeCommand();
  }
};

__attribute__((constructor)) void Listen() {
  testing::UnitTest::GetInstance()->listeners().Append(new HandoverListener);
}

}  // namespace
