#include "cli/commands.h"

// ASan would hold on to 256 MB of freed memory in each process, and forking
// that is slow.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __asan_default_options() {
  return "quarantine_size_mb=8:thread_local_quarantine_size_kb=256";
}

int main(int argc, char** argv) {
  return tc::RunCommandLine({argv, argv + argc});
}
