#include "base/process.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstring>

#include "base/errors.h"

namespace tc {
namespace {

template <typename Call>
auto Uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

bool ReceiveAll(int descriptor, char* data, size_t size) {
  while (size > 0) {
    const ssize_t count =
        Uninterrupted([&] { return recv(descriptor, data, size, 0); });
    if (count <= 0) return false;
    data += count;
    size -= count;
  }
  return true;
}

}  // namespace

int CheckSystemCall(int result, const char* what) {
  if (result < 0) Fail("cannot ", what, ": ", std::strerror(errno));
  return result;
}

void Channel::Send(const std::string& message) const {
  const uint64_t size = message.size();
  // A short message goes in one piece, and a long one is not copied.
  constexpr size_t kMostCopied = 1 << 16;
  const std::string head =
      std::string(reinterpret_cast<const char*>(&size), sizeof(size)) +
      message.substr(0, kMostCopied);
  for (std::string_view rest :
       {std::string_view(head),
        std::string_view(message).substr(head.size() - sizeof(size))}) {
    while (!rest.empty()) {
      const ssize_t count = Uninterrupted([&] {
        return send(descriptor_, rest.data(), rest.size(), MSG_NOSIGNAL);
      });
      if (count < 0) return;
      rest.remove_prefix(count);
    }
  }
}

std::optional<std::string> Channel::Receive() const {
  uint64_t size = 0;
  if (!ReceiveAll(descriptor_, reinterpret_cast<char*>(&size), sizeof(size))) {
    return std::nullopt;
  }
  std::string message(size, '\0');
  if (!ReceiveAll(descriptor_, message.data(), size)) return std::nullopt;
  return message;
}

bool Channel::Ready(double seconds) const {
  pollfd request = {descriptor_, POLLIN, 0};
  return Uninterrupted([&] {
           return poll(&request, 1, static_cast<int>(seconds * 1000));
         }) > 0;
}

ForkHooks& ProgramsForkHooks() {
  static ForkHooks hooks;
  return hooks;
}

Child::Child(const std::function<void(const Channel&)>& body, Group group) {
  int ends[2];
  CheckSystemCall(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends),
                  "open a socket");
  std::fflush(nullptr);  // Or both processes would write what is buffered.
  const pid_t parent = getpid();
  ProgramsForkHooks().before();
  pid_ = fork();
  const int cause = errno;
  (pid_ == 0 ? ProgramsForkHooks().in_child : ProgramsForkHooks().in_parent)();
  // Both do this, since either may run first.
  if (group == Group::kOwn && pid_ >= 0) setpgid(pid_, pid_);
  errno = cause;
  if (pid_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    close(ends[0]);
    // An exception must not unwind into the parent's code.
    [&]() noexcept { body(Channel(ends[1])); }();
    std::fflush(nullptr);
    _exit(0);
  }
  close(ends[1]);
  if (pid_ < 0) close(ends[0]);
  CheckSystemCall(pid_, "start a process");
  channel_ = Channel(ends[0]);
}

Child::~Child() {
  if (pid_ > 0) Wait();
  close(channel_.descriptor());
}

bool Child::HasEnded() const {
  siginfo_t info = {};
  waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT);
  return info.si_pid != 0;
}

Ending Child::Wait() {
  // One that is already on its way out keeps its own status.
  kill(pid_, SIGKILL);
  killpg(pid_, SIGKILL);  // There is no such group unless it is the child's.
  int status = 0;
  Uninterrupted([&] { return waitpid(pid_, &status, 0); });
  pid_ = -1;
  if (!WIFSIGNALED(status)) {
    return {0, absl::StrCat("exited with status ", WEXITSTATUS(status))};
  }
  const int signal = WTERMSIG(status);
  const char* name = sigabbrev_np(signal);
  return {signal, name != nullptr
                      ? absl::StrCat("was killed by SIG", name)
                      : absl::StrCat("was killed by signal ", signal)};
}

MemoryFile::MemoryFile(size_t size)
    : descriptor_(CheckSystemCall(memfd_create("tensorcheck", MFD_CLOEXEC),
                                  "create shared memory")),
      size_(size) {
  if (size == 0) return;
  CheckSystemCall(ftruncate(descriptor_, static_cast<off_t>(size)),
                  "size shared memory");
  data_ = MapShared(descriptor_, size);
}

MemoryFile::~MemoryFile() {
  if (data_ != nullptr) munmap(data_, size_);
  close(descriptor_);
}

void* MapShared(int descriptor, size_t size) {
  void* data =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
  CheckSystemCall(data == MAP_FAILED ? -1 : 0, "map shared memory");
  return data;
}

}  // namespace tc
