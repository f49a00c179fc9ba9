// Makes a plug-in of C++ functions. It is all inline, so there is nothing to
// link:
//
//   TENSORCHECK_PLUGIN(kernels) {
//     kernels.Add("my_negate", "negative", R"({"dtypes": ["f32"]})",
//                 [](const tc::Call& call) { ... });
//   }
#ifndef TENSORCHECK_KERNEL_LIST_H_
#define TENSORCHECK_KERNEL_LIST_H_

#include <tensorcheck/call.h>
#include <tensorcheck/internal/launches.h>
#include <tensorcheck/plugin.h>

#include <cstddef>
#include <cstdio>
#include <deque>
#include <exception>
#include <functional>
#include <string>
#include <utility>

namespace tc {

// A plug-in's kernels, in the order in which they were added.
class KernelList {
 public:
  using Body = std::function<void(const Call&)>;

  KernelList() = default;
  // after_call may throw, as a kernel may.
  explicit KernelList(void (*add_all)(KernelList&),
                      void (*after_call)(const Call&) = nullptr)
      : after_call_(after_call) {
    add_all(*this);
  }
  KernelList(const KernelList&) = delete;
  KernelList& operator=(const KernelList&) = delete;

  // The contract is JSON. If the body throws Unsupported, Unavailable or
  // InvalidArgument, the call has that status. Anything else is TC_ERROR.
  void Add(std::string name, std::string op, std::string contract, Body body) {
    Entry& entry = entries_.emplace_back();
    entry.name = std::move(name);
    entry.op = std::move(op);
    entry.contract = std::move(contract);
    entry.body = std::move(body);
    entry.after_call = after_call_;
    entry.kernel = {.struct_size = sizeof(tc_kernel),
                    .name = entry.name.c_str(),
                    .op = entry.op.c_str(),
                    .contract = entry.contract.c_str(),
                    .run = Run,
                    .user = &entry};
  }

  // What tensorcheck_kernel_v1 returns: null past the last kernel.
  const tc_kernel* At(size_t index) const {
    return index < entries_.size() ? &entries_[index].kernel : nullptr;
  }

 private:
  struct Entry {
    std::string name;
    std::string op;
    std::string contract;
    Body body;
    void (*after_call)(const Call&);
    tc_kernel kernel;
  };

  static tc_status Run(const tc_call* call, void* user) {
    const Entry& entry = *static_cast<const Entry*>(user);
    const auto fail = [call](tc_status status, const char* reason) {
      std::snprintf(call->message, call->message_size, "%s", reason);
      return status;
    };
    try {
      entry.body(Call(*call));
      if (entry.after_call != nullptr) entry.after_call(Call(*call));
      return TC_OK;
    } catch (const Unsupported& reason) {
      return fail(TC_UNSUPPORTED, reason.what());
    } catch (const Unavailable& reason) {
      return fail(TC_UNAVAILABLE, reason.what());
    } catch (const InvalidArgument& reason) {
      return fail(TC_INVALID_ARGUMENT, reason.what());
    } catch (const std::exception& error) {
      return fail(TC_ERROR, error.what());
    } catch (...) {
      return fail(TC_ERROR, "it threw something that is not a std::exception");
    }
  }

  void (*after_call_)(const Call&) = nullptr;
  std::deque<Entry> entries_;  // Each kernel points into its entry.
};

}  // namespace tc

// Defines the plug-in's entry point. The block that follows gets the
// tc::KernelList by this name, and runs once, when kernels are first listed.
// The list is local to that function, so no other plug-in can share it.
// NOLINTBEGIN(bugprone-macro-parentheses): a declared name takes none.
#define TENSORCHECK_PLUGIN(kernels)                                    \
  static void TensorcheckAddKernels(::tc::KernelList& kernels);        \
  extern "C" __attribute__((visibility("default"))) const tc_kernel*   \
  tensorcheck_kernel_v1(size_t index) {                                \
    static const ::tc::KernelList list(TensorcheckAddKernels,          \
                                       ::tc::internal::CheckLaunches); \
    return list.At(index);                                             \
  }                                                                    \
  static void TensorcheckAddKernels(::tc::KernelList& kernels)
// NOLINTEND(bugprone-macro-parentheses)

#endif  // TENSORCHECK_KERNEL_LIST_H_
