// Not for direct use: this may change in any release. It is the half of
// <tensorcheck/gtest.h> that is compiled beforehand. It knows nothing of
// GoogleTest, so any version of that will do.
#ifndef TENSORCHECK_INTERNAL_TESTS_H_
#define TENSORCHECK_INTERNAL_TESTS_H_

#include <tensorcheck/call.h>
#include <tensorcheck/contract.h>

#include <string>

namespace tc::internal {

struct TestedKernel {
  std::string op;
  Contract contract;
  void (*body)(const Call&);
  bool (*has_failed)();
};

struct TestOutcome {
  std::string failure;
  std::string reason_to_skip;
};
TestOutcome CheckAsTest(const std::string& name, const TestedKernel& tested);

// Makes it known to the commands, which run no test.
bool ListTest(const char* suite, const char* name, TestedKernel (*describe)());

// If this program was started as a back end, runs the command and exits.
void ServeCommand();

}  // namespace tc::internal

#endif  // TENSORCHECK_INTERNAL_TESTS_H_
