// Child processes, and messages to and from them.
#ifndef BASE_PROCESS_H_
#define BASE_PROCESS_H_

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace tc {

// Throws with errno's text if result is negative.
int CheckSystemCall(int result, const char* what);

// One end of a socket. It does not own the descriptor.
class Channel {
 public:
  explicit Channel(int descriptor) : descriptor_(descriptor) {}

  int descriptor() const { return descriptor_; }

  // If the other end is gone, the next Receive says so.
  void Send(const std::string& message) const;
  // Nothing if the other end is gone.
  std::optional<std::string> Receive() const;
  // Whether Receive has something to do within that time.
  bool Ready(double seconds) const;

 private:
  int descriptor_;
};

struct Ending {
  int signal;               // 0 if it exited.
  std::string description;  // "was killed by SIGSEGV"
};

// Called around each fork, for a runtime that must know of it, as Python must.
struct ForkHooks {
  void (*before)() = [] {};
  void (*in_parent)() = [] {};
  void (*in_child)() = [] {};
};
ForkHooks& ProgramsForkHooks();

// A fork that runs body and ends. It is killed with this object or this
// process, whichever goes first.
class Child {
 public:
  // One that runs users' code gets a process group of its own. So what it
  // starts is killed with it, and Ctrl-C does not look like its crash.
  enum class Group : uint8_t { kParents, kOwn };

  explicit Child(const std::function<void(const Channel&)>& body,
                 Group group = Group::kParents);
  Child(const Child&) = delete;
  ~Child();

  const Channel& channel() const { return channel_; }
  bool HasEnded() const;
  // For a child that has ended, or has closed its channel and is then killed.
  Ending Wait();

 private:
  pid_t pid_ = -1;
  Channel channel_ = Channel(-1);
};

// A file in memory, which children share even across an exec.
class MemoryFile {
 public:
  explicit MemoryFile(size_t size);
  MemoryFile(const MemoryFile&) = delete;
  ~MemoryFile();

  int descriptor() const { return descriptor_; }
  void* data() const { return data_; }

 private:
  int descriptor_;
  size_t size_;
  void* data_ = nullptr;
};

void* MapShared(int descriptor, size_t size);

}  // namespace tc

#endif  // BASE_PROCESS_H_
