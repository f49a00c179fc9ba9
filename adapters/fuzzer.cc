// The entry points of a plain libFuzzer program, whose kernels are the
// TENSORCHECK_TESTs and the plug-in that are linked into it.
#include <cstdlib>
#include <iostream>

#include "adapters/handover_note.h"
#include "cli/handover.h"
#include "fuzz/search/libfuzzer.h"
#include "fuzz/standalone.h"
#include "kernel/device.h"
#include "report/console.h"

#pragma weak tensorcheck_kernel_v1

namespace tc {
namespace {

std::vector<Kernel> LinkedKernels() {
  std::vector<Kernel> kernels = TestedKernels();
  // There is no test to serve from, and nothing has started a thread.
  for (Kernel& kernel : kernels) kernel.restart.reset();
  if (&tensorcheck_kernel_v1 != nullptr) {
    for (Kernel& kernel : KernelsOf(tensorcheck_kernel_v1))
      kernels.push_back(std::move(kernel));
  }
  if (kernels.empty())
    Fail("this program has no TENSORCHECK_TEST, and no tensorcheck_kernel_v1");
  return kernels;
}

void SetUp(const std::string& program) {
  TakeOverIfHanded(LinkedKernels);
  Filters filters;
  if (const char* glob = std::getenv("TENSORCHECK_KERNEL"))
    filters.kernels = {glob};
  StandAlone({OwnName(), LinkedKernels()}, filters,
             [program](const KernelResult& kernel) {
               std::cerr << KernelReport(kernel, {})
                         << "  shrink:  tensorcheck shrink --backend "
                         << Printable(ShellWord(program)) << " CRASH_FILE\n";
               std::abort();
             });
}

}  // namespace
}  // namespace tc

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  try {
    tc::SetUp(std::filesystem::read_symlink("/proc/self/exe"));
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << tc::Printable(error.what()) << "\n";
    std::exit(2);
  }
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    return tc::RunTarget(data, size);
  } catch (const tc::DeviceTrouble& trouble) {
    std::cerr << "error: " << tc::Printable(trouble.what()) << "\n";
    std::_Exit(2);  // libFuzzer would save the input at an exit.
  }
}
