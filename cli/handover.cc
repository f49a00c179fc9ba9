#include "cli/handover.h"

#include <elf.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include <absl/strings/numbers.h>
#include "cli/commands.h"

namespace tc {
namespace {

// Programs of different releases meet here, so these are fixed.
constexpr char kOutputVariable[] = "TENSORCHECK_GUEST_OUTPUT";
std::string WordVariable(size_t i) {
  return absl::StrCat("TENSORCHECK_GUEST_WORD_", i);
}
// The owner of an ELF note that adapters/handover_note.h puts in a program.
constexpr char kOwner[] = "tensorcheck";

template <typename Record>
Record ReadAt(std::ifstream& file, uint64_t offset) {
  Record record = {};
  file.clear();
  file.seekg(static_cast<std::streamoff>(offset))
      .read(reinterpret_cast<char*>(&record), sizeof(record));
  return record;
}

enum class FileKind : uint8_t { kOther, kProgram, kHandover };

// No program is run unless it says that it takes our commands.
FileKind KindOfFile(const std::string& path) {
  if (!std::filesystem::is_regular_file(path)) return FileKind::kOther;
  std::ifstream file(path, std::ios::binary);
  const auto header = ReadAt<Elf64_Ehdr>(file, 0);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
    return FileKind::kOther;
  FileKind kind = FileKind::kOther;
  for (uint64_t i = 0; i < header.e_phnum; ++i) {
    const auto segment =
        ReadAt<Elf64_Phdr>(file, header.e_phoff + i * header.e_phentsize);
    if (segment.p_type == PT_INTERP) kind = FileKind::kProgram;
    if (segment.p_type != PT_NOTE) continue;
    const auto notes = ReadAt<std::array<char, 4096>>(file, segment.p_offset);
    if (memmem(notes.data(), std::min(notes.size(), segment.p_filesz), kOwner,
               sizeof(kOwner)) != nullptr)
      return FileKind::kHandover;
  }
  return kind;
}

}  // namespace

void HandOverIfProgram(const std::string& backend,
                       const std::vector<std::string>& words) {
  if (backend.find_first_of("/.") == std::string::npos) return;
  const FileKind kind = KindOfFile(backend);
  // A library may have an interpreter too.
  if (kind == FileKind::kOther ||
      (kind == FileKind::kProgram && backend.ends_with(".so")))
    return;
  if (kind == FileKind::kProgram) {
    Fail(backend,
         ": it is a program, and not one that takes tensorcheck's commands; "
         "link a test program with tensorcheck::fuzz");
  }
  for (size_t i = 0; i < words.size(); ++i)
    setenv(WordVariable(i).c_str(), words[i].c_str(), 1);
  unsetenv(WordVariable(words.size()).c_str());
  // What it prints before it takes over is dropped.
  setenv(kOutputVariable, absl::StrCat(dup(STDOUT_FILENO)).c_str(), 1);
  dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDOUT_FILENO);
  execl(backend.c_str(), backend.c_str(), nullptr);
  Fail(backend, ": cannot run it: ", std::strerror(errno));
}

void TakeOverIfHanded(const std::function<std::vector<Kernel>()>& kernels) {
  const char* output = std::getenv(kOutputVariable);
  int descriptor = 0;
  if (output == nullptr || !absl::SimpleAtoi(output, &descriptor)) return;
  std::fflush(stdout);
  dup2(descriptor, STDOUT_FILENO);
  // Or its workers would take over too.
  unsetenv(kOutputVariable);
  std::vector<std::string> words;
  while (const char* word = std::getenv(WordVariable(words.size()).c_str()))
    words.emplace_back(word);
  std::exit(
      RunCommandLine(words, [&] { return Backend{OwnName(), kernels()}; }));
}

std::string OwnName() {
  return std::filesystem::read_symlink("/proc/self/exe").filename();
}

}  // namespace tc
