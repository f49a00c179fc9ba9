// What a run found.
#ifndef PROPS_RESULTS_H_
#define PROPS_RESULTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "props/pictures.h"
#include "props/verdict.h"
#include "tensor/case.h"

namespace tc {

struct Finding {
  auto fields() {
    return std::tie(dtype, subject, invalid, verdict, worst, file, case_index,
                    shrunk_from, drawn_elements, shrink_calls, replays, known,
                    recurrences, cut_short, passes, map);
  }

  DType dtype = f32;
  Case subject = {};
  // How the subject is wrong, if it is meant to be.
  std::optional<std::string> invalid = {};
  Verdict verdict = {};
  Verdict worst = {};
  std::string file = {};  // Empty if it could not be saved.
  // Not set for a case that came from a file.
  std::optional<int64_t> case_index = {};
  std::string shrunk_from = {};  // A file.
  int64_t drawn_elements = 0;
  int64_t shrink_calls = 0;
  // False if it failed only after other calls, or only by chance.
  bool replays = true;
  std::optional<std::string> known = {};
  // How many more drawn cases were taken for this fault.
  int64_t recurrences = 0;
  bool cut_short = false;  // Shrinking ran out of time.
  // Single changes under which it passes, such as "with 7 ulps".
  std::vector<std::string> passes = {};
  std::optional<WrongMap> map = {};
};

// The error that came nearest to its bound without passing it.
struct WorstError {
  DType dtype = f32;
  double share = 0;
  double ulps = 0;
  std::string file = {};  // Of its case.
};

// What only a campaign knows of a kernel.
struct Exploration {
  int64_t features = 0;
  int64_t inputs = 0;  // Those that are kept to go on from.
  bool instrumented = false;
  std::vector<WorstError> worst = {};  // One for each dtype, at most.
};

struct DTypeResult {
  DType dtype = f32;
  Tally tally = {};
  Survey survey = {};
};

// Of one kernel, or of one of its dtypes.
struct KernelResult {
  enum class Status : uint8_t { kPassed, kFailed, kSkipped };

  Status status() const {
    if (!findings.empty()) return Status::kFailed;
    return tally.cases == 0 || mostly_declines() || !errors.empty()
               ? Status::kSkipped
               : Status::kPassed;
  }
  bool mostly_declines() const { return tally.unsupported > 9 * tally.cases; }

  auto fields() {
    return std::tie(name, op, tally, seconds, findings, known, mended, warnings,
                    errors, survey);
  }

  std::string name = {};
  std::string op = {};
  Tally tally = {};
  double seconds = 0;
  std::vector<Finding> findings = {};
  std::vector<Finding> known = {};
  std::vector<std::string> mended = {};  // Files.
  std::vector<std::string> warnings = {};
  std::vector<std::string> errors = {};
  std::optional<Exploration> exploration = {};
  Survey survey = {};                    // Of a task.
  std::vector<DTypeResult> dtypes = {};  // Of a whole kernel.
};

struct RunResult {
  // 0 if nothing was found, 1 if something was, 2 if it was not as asked.
  int ExitStatus() const;

  std::optional<uint64_t> seed = {};
  std::vector<KernelResult> kernels = {};
  // Those that belong to no kernel, such as a bad file.
  std::vector<std::string> warnings = {};
  std::vector<std::string> errors = {};
};

}  // namespace tc

#endif  // PROPS_RESULTS_H_
