// Lets a test program be a back end, whose kernels are its TENSORCHECK_TESTs.
#include <gtest/gtest.h>

#include "adapters/guest_note.h"
#include "cli/guest.h"

namespace tc {
namespace {

// By then main has set up whatever the contracts need.
class Takeover : public testing::EmptyTestEventListener {
  void OnTestProgramStart(const testing::UnitTest& /*tests*/) override {
    TakeOverIfHanded(TestedKernels);
  }
};

}  // namespace
}  // namespace tc

// cmake/fuzz.cmake names it to the linker, or this file would be left out.
extern "C" __attribute__((constructor)) void tensorcheck_listen_for_commands() {
  testing::UnitTest::GetInstance()->listeners().Append(new tc::Takeover);
}
