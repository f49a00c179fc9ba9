// Lets a kernel go on after it has touched a trap beside a tensor. So the
// finding can name the tensor, and shrinking it costs no process.
#ifndef KERNEL_TRAPS_H_
#define KERNEL_TRAPS_H_

#include <functional>

namespace tc {

// Says whether it has made the address safe to touch. It runs in a signal
// handler, on any thread.
using AdmitAccess = std::function<bool(const void* address)>;

// Goes before any handler of SIGSEGV that is there, which still gets the rest.
void HandleTraps();

// While this lives, admit is asked about each bad access.
class TrapWatch {
 public:
  explicit TrapWatch(const AdmitAccess& admit);
  TrapWatch(const TrapWatch&) = delete;
  ~TrapWatch();
};

}  // namespace tc

#endif  // KERNEL_TRAPS_H_
