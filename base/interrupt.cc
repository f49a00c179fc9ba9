#include "base/interrupt.h"

#include <atomic>
#include <csignal>

#include "base/process.h"

namespace tc {
namespace {

constexpr int kInterrupts[] = {SIGINT, SIGTERM};

// In shared memory, since SIGTERM often comes to the first process alone.
std::atomic<bool>* interrupted = nullptr;

}  // namespace

void CatchInterrupts() {
  static const MemoryFile shared(sizeof(*interrupted));
  interrupted = static_cast<std::atomic<bool>*>(shared.data());
  for (const int signal : kInterrupts)
    std::signal(signal, [](int) { *interrupted = true; });
}

void StopCatchingInterrupts() {
  for (const int signal : kInterrupts) {
    if (std::signal(signal, SIG_DFL) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

bool IsInterrupted() { return interrupted != nullptr && *interrupted; }

}  // namespace tc
