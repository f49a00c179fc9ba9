// Shrinking files, among them those in which a plain libFuzzer program leaves
// the input that stopped it.
#ifndef FUZZ_CRASH_FILES_H_
#define FUZZ_CRASH_FILES_H_

#include <filesystem>
#include <vector>

#include "run/run.h"

namespace tc {

// As Replay, but what fails is shrunk and saved in the options' corpus. A crash
// file that names no kernel needs the filter that the program ran with.
RunResult ShrinkFiles(const Backend& backend,
                      const std::vector<std::filesystem::path>& paths,
                      RunOptions options);

}  // namespace tc

#endif  // FUZZ_CRASH_FILES_H_
