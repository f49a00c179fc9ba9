#include "cli/report_files.h"

#include <absl/strings/match.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <functional>

#include "corpus/store.h"
#include "fuzz/search/input.h"
#include "report/html.h"
#include "report/json.h"
#include "report/junit.h"

namespace tc {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> ReportFiles(const Flags& flags) {
  std::vector<fs::path> files = {flags.json_file, flags.junit_file,
                                 flags.html_file};
  std::erase(files, fs::path());
  return files;
}

// Empty for what is not a regular file, which reading could drain.
std::string StartOf(const fs::path& file) {
  constexpr size_t kMostBytes = size_t{1} << 20;
  std::error_code is_missing;
  if (!fs::is_regular_file(file, is_missing)) return "";
  std::string start(kMostBytes, '\0');
  std::ifstream stream(file, std::ios::binary);
  start.resize(stream.read(start.data(), kMostBytes).gcount());
  return start;
}

bool IsOurReport(const std::string& start) {
  for (const char* opening :
       {"{\n \"seed\": ", "{\n \"kernels\": ", "{\n \"audits\": "}) {
    if (start.starts_with(opening))
      return !absl::StrContains(start, "\n \"format\":");
  }
  return start.starts_with("<") &&
         (absl::StrContains(start, "<testsuites name=\"tensorcheck\"") ||
          absl::StrContains(start, "<title>tensorcheck: "));
}

// By what it holds, since a glob may have put it where no input is expected.
// A case file counts even if it is too broken to be read.
std::optional<std::string> KindOfInput(const fs::path& file) {
  const std::string start = StartOf(file);
  if (start.empty() || IsOurReport(start)) return std::nullopt;
  if (start.starts_with("\x93NUMPY")) return "a .npy file";
  if (start.starts_with("\177ELF")) return "a program or a library";
  if (start[0] == kInputMark || file.extension() == ".inputs")
    return "a fuzzer's input";
  if (file.extension() == ".py") return "a Python file";
  std::string text = start;
  std::erase(text, '\0');  // It may have been saved as UTF-16.
  const auto has = [&](const char* key) {
    return absl::StrContains(text, key);
  };
  if (has("\"format\"") || (has("\"inputs\"") && !has("\"kernels\"")))
    return "a case file";
  return std::nullopt;
}

bool IsSameFile(const fs::path& a, const fs::path& b) {
  std::error_code is_missing;
  if (fs::exists(a, is_missing))
    return fs::is_regular_file(a) && fs::equivalent(a, b, is_missing);
  const auto place = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, is_missing), is_missing);
  };
  return !a.empty() && place(a) == place(b);
}

void RequireNoInput(const fs::path& file, const Flags& flags) {
  std::optional<std::string> kind = KindOfInput(file);
  std::vector<fs::path> inputs = flags.run.also_replay;
  inputs.insert(inputs.end(), flags.paths.begin(), flags.paths.end());
  for (const fs::path& input : inputs) {
    if (!kind && IsSameFile(file, input)) kind = "an input of this command";
  }
  if (kind)
    Fail("will not write a report over ", file.string(), ", which is ", *kind);
}

void RequireWritable(const fs::path& file) {
  const fs::path folder = fs::absolute(file).parent_path();
  std::error_code shows_below;
  fs::create_directories(folder, shows_below);
  const bool writable =
      fs::exists(file)
          ? !fs::is_directory(file) && access(file.c_str(), W_OK) == 0
          : fs::is_directory(folder) && access(folder.c_str(), W_OK) == 0;
  if (!writable) Fail("cannot write the report ", file.string());
}

}  // namespace

void CheckReportFiles(const Flags& flags) {
  const std::vector<fs::path> files = ReportFiles(flags);
  for (size_t i = 0; i < files.size(); ++i) {
    RequireNoInput(files[i], flags);
    for (size_t j = 0; j < i; ++j) {
      if (IsSameFile(files[i], files[j]))
        Fail("two reports cannot both be written to ", files[i].string());
    }
    RequireWritable(files[i]);
  }
}

void VoidOldReports(const Flags& flags, const std::string& cause) {
  Flags old = flags;
  for (std::string* file : {&old.json_file, &old.junit_file, &old.html_file}) {
    const bool is_input = std::ranges::any_of(
        flags.paths, [&](const auto& path) { return IsSameFile(*file, path); });
    if (!IsOurReport(StartOf(*file)) || is_input) file->clear();
  }
  WriteReports(old, {.errors = {cause}}, flags.backend, 0, {});
}

std::vector<std::string> WriteReports(const Flags& flags, const RunResult& run,
                                      const std::string& backend,
                                      double seconds,
                                      const ConsoleStyle& style) {
  const std::pair<std::string, std::function<std::string()>> reports[] = {
      {flags.json_file, [&] { return JsonReport(run); }},
      {flags.junit_file,
       [&] { return JUnitReport(run, backend, {style.replay_command}); }},
      {flags.html_file,
       [&] { return HtmlReport(run, backend, seconds, style); }}};
  std::vector<std::string> errors;
  for (const auto& [file, text] : reports) {
    try {
      if (!file.empty()) WriteAtomically(file, text());
    } catch (const std::exception& error) {
      errors.emplace_back(error.what());
      // A full disk may be the cause, and then an old one would stay.
      std::error_code is_told;
      if (IsOurReport(StartOf(file))) fs::resize_file(file, 0, is_told);
    }
  }
  return errors;
}

}  // namespace tc
