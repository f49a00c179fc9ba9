#include "tests/kernel/device/card.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace stand_in {
namespace {

namespace fs = std::filesystem;

const char* Folder() { return std::getenv("STAND_IN_CARD"); }

// A process's file holds its bytes, and is locked for as long as it lives.
int own_file = -1;
int64_t own_bytes = 0;

class Accounts {
 public:
  Accounts() : lock_(open(Folder(), O_RDONLY | O_CLOEXEC)) {
    flock(lock_, LOCK_EX);
    for (const auto& entry : fs::directory_iterator(Folder())) {
      if (entry.path().extension() != ".bytes") continue;
      const int file = open(entry.path().c_str(), O_RDONLY | O_CLOEXEC);
      int64_t bytes = 0;
      if (flock(file, LOCK_SH | LOCK_NB) == 0) {
        fs::remove(entry.path());
      } else {
        ++processes_;
        if (read(file, &bytes, sizeof(bytes)) > 0) free_ -= bytes;
      }
      close(file);
    }
  }
  Accounts(const Accounts&) = delete;
  ~Accounts() { close(lock_); }

  int processes() const { return processes_; }
  int64_t free() const { return free_; }

 private:
  int lock_;
  int processes_ = 0;
  int64_t free_ = std::stoll(std::getenv("STAND_IN_BYTES"));
};

}  // namespace

bool EnterCard() {
  if (Folder() == nullptr || own_file >= 0) return true;
  const Accounts accounts;
  if (accounts.processes() > 0 && std::getenv("STAND_IN_EXCLUSIVE") != nullptr)
    return false;
  const fs::path folder = Folder();
  own_file = open((folder / (std::to_string(getpid()) + ".bytes")).c_str(),
                  O_RDWR | O_CREAT | O_CLOEXEC, S_IRWXU);
  flock(own_file, LOCK_EX);
  std::ofstream(folder / "crowds", std::ios::app)
      << accounts.processes() + 1 << "\n";
  return true;
}

bool Take(int64_t bytes) {
  if (Folder() == nullptr) return true;
  const Accounts accounts;
  if (bytes > accounts.free()) return false;
  own_bytes += bytes;
  return pwrite(own_file, &own_bytes, sizeof(own_bytes), 0) > 0;
}

int64_t FreeBytes() {
  return Folder() == nullptr ? int64_t{1} << 40 : Accounts().free();
}

}  // namespace stand_in
