// A kernel under test, and the back end that it belongs to.
#ifndef KERNEL_KERNEL_H_
#define KERNEL_KERNEL_H_

#include <tensorcheck/contract.h>
#include <tensorcheck/device.h>
#include <tensorcheck/plugin.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tc {

using KernelFunction = std::function<tc_status(const tc_call&)>;
using DeviceLister = decltype(&tensorcheck_device_v1);

// How to start this program anew so that it calls ServeIfWorker.
struct Restart {
  std::vector<std::string> arguments = {};
  std::vector<const char*> hidden_variables = {};
};

struct Kernel {
  std::string name;  // UTF-8, so that a case file can hold it.
  std::string op;
  // Throws if it is malformed, which matters only for a kernel that is run.
  std::function<Contract()> contract;
  // Called in each new worker, and in no other process.
  std::function<KernelFunction()> open;
  // If set, a worker is not a fork.
  std::optional<Restart> restart = {};
  // Those of its plug-in, or null. It too is called only in a worker.
  std::function<DeviceLister()> devices = {};
};

struct Backend {
  std::string name;
  std::vector<Kernel> kernels;
  // For a test, which checks a few of a program's kernels: whether one of the
  // others has that name.
  std::function<bool(const std::string&)> has_other = {};
};

// Lists a plug-in's kernels. Unless it defines ops, the library is only ever
// loaded in child processes, so it may start threads as it loads.
Backend LoadPlugin(const std::string& path);

// The same for a plug-in that is part of this program.
std::vector<Kernel> KernelsOf(decltype(&tensorcheck_kernel_v1) lister);

// Those of this program's TENSORCHECK_TESTs. Each is described only when this
// is asked, by when main has begun.
std::vector<Kernel> TestedKernels();
void AddTestedKernel(std::function<Kernel()> describe);

// Makes a library's ops known. It needs no kernels.
void LoadOps(const std::string& path);

}  // namespace tc

#endif  // KERNEL_KERNEL_H_
