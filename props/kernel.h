// A kernel under test, and the back end that it belongs to.
#ifndef PROPS_KERNEL_H_
#define PROPS_KERNEL_H_

#include <tensorcheck/contract.h>
#include <tensorcheck/plugin.h>

#include <functional>
#include <string>
#include <vector>

namespace tc {

using KernelFunction = std::function<tc_status(const tc_call&)>;

struct Kernel {
  std::string name;
  std::string op;
  // Throws if it is malformed, which matters only for a kernel that is run.
  std::function<Contract()> contract;
  // Called in each new worker, and in no other process.
  std::function<KernelFunction()> open;
  // If set, a worker is this program started anew, not a fork. That program
  // must call ServeIfWorker with the same kernel.
  std::vector<std::string> worker_command = {};
};

struct Backend {
  std::string name;
  std::vector<Kernel> kernels;
};

// Lists a plug-in's kernels. The library is only ever loaded in child
// processes, so it may start threads, or crash, as it loads.
Backend LoadPlugin(const std::string& path);

}  // namespace tc

#endif  // PROPS_KERNEL_H_
