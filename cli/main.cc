#include <unistd.h>

#include <cstdio>
#include <string_view>
#include <vector>

#include "cli/commands.h"

// ASan would hold on to 256 MB of freed memory in each process, and forking
// that is slow. It would also reserve the addresses that CUDA's driver wants.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __asan_default_options() {
  return "quarantine_size_mb=8:thread_local_quarantine_size_kb=256:protect_"
         "shadow_gap=0";
}

int main(int argc, char** argv) {
  // This one traces PyTorch, so it is Python's.
  if (argc > 1 && std::string_view(argv[1]) == "compare") {
    std::vector<const char*> words = {"python3", "-m", "tensorcheck"};
    words.insert(words.end(), argv + 1, argv + argc + 1);
    execvp(words[0], const_cast<char**>(words.data()));
    std::perror("error: compare needs python3, with tensorcheck's package");
    return 2;
  }
  return tc::RunCommandLine({argv, argv + argc});
}
