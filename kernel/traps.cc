#include "kernel/traps.h"

#include <atomic>
#include <csignal>

namespace tc {
namespace {

std::atomic<const AdmitAccess*> watcher = nullptr;
struct sigaction earlier_handler;

void OnBadAccess(int signal, siginfo_t* info, void* context) {
  const bool was_sent = info->si_code <= 0;
  const AdmitAccess* admit = watcher;
  if (!was_sent && admit != nullptr && (*admit)(info->si_addr)) return;
  // A runtime may use the signal itself, and go on.
  if ((earlier_handler.sa_flags & SA_SIGINFO) != 0)
    return earlier_handler.sa_sigaction(signal, info, context);
  // The access is made again on return, and then meets that handler.
  sigaction(signal, &earlier_handler, nullptr);
  if (was_sent) raise(signal);
}

}  // namespace

void HandleTraps() {
  struct sigaction own = {};
  own.sa_sigaction = OnBadAccess;
  own.sa_flags = SA_SIGINFO | SA_ONSTACK;
  struct sigaction before = {};
  sigaction(SIGSEGV, &own, &before);
  if (before.sa_sigaction != OnBadAccess) earlier_handler = before;
}

TrapWatch::TrapWatch(const AdmitAccess& admit) { watcher = &admit; }

TrapWatch::~TrapWatch() { watcher = nullptr; }

}  // namespace tc
