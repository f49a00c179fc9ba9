// What a run found.
#ifndef RUN_RESULTS_RESULTS_H_
#define RUN_RESULTS_RESULTS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernel/verdict.h"
#include "props/counts.h"
#include "run/results/marks.h"
#include "run/results/plot_data.h"
#include "tensor/case.h"

namespace tc {

// What an input must have for a fault to show. The worst comes first.
enum class InputClass : uint8_t {
  kOrdinary,
  kHuge,
  kTiny,
  kNonFinite,
  kEmpty,
  kLowRank,
  kInvalid,
};

constexpr const char* Name(InputClass input_class) {
  constexpr const char* kNames[] = {
      "ordinary", "huge", "tiny", "non_finite", "empty", "low_rank", "invalid"};
  return kNames[static_cast<int>(input_class)];
}

constexpr bool IsOfExtremeValues(InputClass input_class) {
  return input_class >= InputClass::kHuge &&
         input_class <= InputClass::kNonFinite;
}

// The worst that a fault was seen to do on ordinary inputs.
struct GrossForm {
  auto fields() { return std::tie(extents, verdict); }

  std::string extents = {};
  Verdict verdict = {};
};

struct Finding {
  // Whether its case fails every time, by itself.
  bool is_steady() const { return before.empty() && !intermittent; }

  auto fields() {
    return std::tie(dtype, subject, invalid, verdict, worst, file, case_index,
                    shrunk_from, is_sampled, drawn_elements, shrink_calls,
                    before, intermittent, known, mark, beyond_mark, recurrences,
                    cut_short, passes, map, input_class, gross_form,
                    is_accounted_for, needs_its_class);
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
  bool is_sampled = false;       // For a baseline, and not drawn by the run.
  int64_t drawn_elements = 0;
  int64_t shrink_calls = 0;
  EarlierCases before = {};   // It fails only after these.
  bool intermittent = false;  // It does not fail every time.
  std::optional<std::string> known = {};
  std::optional<Mark> mark = {};  // Of a known fault of a valid case.
  // Why a mark that seems to be for it does not excuse it.
  std::string beyond_mark = {};
  // How many more drawn cases were taken for this fault.
  int64_t recurrences = 0;
  bool cut_short = false;  // Shrinking ran out of time.
  // Single changes under which it passes, such as "with a dense input".
  std::vector<std::string> passes = {};
  std::optional<WrongMap> map = {};
  InputClass input_class = InputClass::kOrdinary;
  std::optional<GrossForm> gross_form = {};
  bool is_accounted_for = false;  // By some change of contract.
  // A whole run on inputs outside its class has passed.
  bool needs_its_class = false;
  // The index of an earlier finding that shows this fault in another dtype.
  std::optional<size_t> same_as = {};
};

// A whole run of one dtype that passed under a changed contract.
struct AmendedPass {
  auto fields() { return std::tie(concessions, counts, own_sensitivity); }

  Ints concessions = {};  // Places among the kernel's Concessions.
  Counts counts = {};
  // What its own contract's bounds would catch, if the changes loosen them.
  std::optional<double> own_sensitivity = {};
};

// The changes under which a kernel that failed has passed in every dtype.
struct PassesUnder {
  // JSON objects. The first also has the keys that the user replaced already.
  std::string keys = {};
  std::string new_keys = {};
  std::vector<std::string> gives_up = {};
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

enum class Status : uint8_t { kPassed, kFailed, kSkipped, kInconclusive };

constexpr const char* Name(Status status) {
  constexpr const char* kNames[] = {"passed", "failed", "skipped",
                                    "inconclusive"};
  return kNames[static_cast<int>(status)];
}

struct DTypeResult {
  DType dtype = f32;
  bool was_to_draw = false;  // And not only to replay.
  // Unless it has findings.
  Status status = Status::kPassed;
  Counts counts = {};
  PlotData plot_data = {};
  std::optional<AmendedPass> amended_pass = {};
};

// Of one kernel, or of one of its dtypes.
struct KernelResult {
  Status status() const {
    if (!findings.empty()) return Status::kFailed;
    if (!doubts.empty() || !errors.empty()) return Status::kInconclusive;
    return reason_to_skip.empty() ? Status::kPassed : Status::kSkipped;
  }

  // Why it is skipped or inconclusive. Otherwise it is empty.
  std::string reason() const;

  auto fields() {
    return std::tie(name, op, counts, seconds, findings, known, fixed, warnings,
                    doubts, errors, plot_data, amended_pass);
  }

  std::string name = {};
  std::string op = {};
  bool may_decline = false;  // Its op has examples, and those must be checked.
  Counts counts = {};
  double seconds = 0;
  std::vector<Finding> findings = {};
  std::vector<Finding> known = {};
  std::vector<std::string> fixed = {};  // Files.
  std::vector<std::string> warnings = {};
  // Why too little was checked to say that it passed.
  std::vector<std::string> doubts = {};
  std::vector<std::string> errors = {};
  std::string reason_to_skip = {};
  std::optional<Exploration> exploration = {};
  // These two are of a task.
  PlotData plot_data = {};
  std::optional<AmendedPass> amended_pass = {};
  std::optional<PassesUnder> passes_under = {};
  std::vector<DTypeResult> dtypes = {};  // Of a whole kernel.
};

struct RunResult {
  // 0 if nothing was found, 1 if something was, and 2 if the run was not as
  // asked, or a kernel is inconclusive.
  int ExitStatus() const;
  bool HasErrors() const;
  // Whether all its kernels said that they cannot run on this machine.
  bool CannotRunHere() const;

  std::optional<uint64_t> seed = {};
  std::vector<KernelResult> kernels = {};
  // Those that belong to no kernel, such as a bad file.
  std::vector<std::string> warnings = {};
  std::vector<std::string> errors = {};
};

}  // namespace tc

#endif  // RUN_RESULTS_RESULTS_H_
