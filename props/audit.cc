#include "props/audit.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "base/process.h"
#include "corpus/case_file.h"
#include "ops/core/validate.h"
#include "ops/judging/judging.h"
#include "ops/space/case_stream.h"
#include "oracle/simulate.h"
#include "props/checker.h"
#include "props/mutants.h"
#include "props/sharpness.h"
#include "props/targets.h"
#include "tensor/elements.h"
#include "tensor/wire.h"

namespace tc {
namespace {

constexpr int64_t kMostInExample = 32;

// The first elements whose values differ. All NaNs are one, as both zeros are.
Ints Differences(const Tensor& a, const Tensor& b) {
  constexpr size_t kMost = 64;
  Ints places;
  for (int64_t part = 0, count = PartCount(a);
       part < count && places.size() < kMost; ++part) {
    const Scalar one = ReadScalar(a, part);
    const Scalar other = ReadScalar(b, part);
    if (one != other && !(std::isnan(one) && std::isnan(other))) {
      places.push_back(part / PartCount(a.dtype()));
    }
  }
  return places;
}

class Auditor {
 public:
  Auditor(const CaseSpace& space, const CaseSpace& unlimited,
          bool must_meet_target, Audit& audit)
      : space_(space),
        unlimited_(unlimited),
        must_meet_target_(must_meet_target),
        audit_(audit) {}

  void Run(const CaseStream& stream, int64_t cases, int64_t large_cases) {
    // A mutant may have changed only a few results so far, and by little.
    constexpr int64_t kPatience = 20;
    for (int64_t i = 0; audit_.faults.empty() && i < kPatience * cases; ++i) {
      const bool is_thorough = i < cases || AnySurvives();
      if (!is_thorough && small_.Misses().empty()) break;
      Choices choices = stream.ChoicesOf(i);
      if (!is_thorough && HasSharpValues(space_.op()) && !choices.is_sharp())
        continue;
      Try(space_.Draw(choices, stream.dtype), i);
    }
    for (int64_t i = 0;
         audit_.faults.empty() && small_.least_error() && i < large_cases;
         ++i) {
      // Some of the shapes below have long sums, if the op has any.
      const bool knows_lines =
          has_long_sums_ || i >= 2 * kShapes || space_.op().schema.elementwise;
      if (knows_lines && large_.least_error() && large_.Misses().empty() &&
          long_.Misses().empty())
        break;
      TryLarge(stream, i);
    }
    Conclude();
  }

 private:
  static constexpr int64_t kShapes = 4;

  enum class Fate : uint8_t { kHarmless, kSurvives, kCaught };

  // Each output is wrong by itself, so that a sharp one covers for no other.
  struct OutputRecord {
    std::array<Fate, kMutantNames.size()> fates = {};
    // The shortest case in which each has survived.
    std::array<std::string, kMutantNames.size()> examples = {};
  };

  bool AnySurvives() const {
    return std::ranges::any_of(records_, [](const auto& entry) {
      return std::ranges::count(entry.second.fates, Fate::kSurvives) > 0;
    });
  }

  void Try(const Case& c, int64_t index) {
    const std::vector<Tensor> right = RightOutputs(space_.op(), c);
    const Verdict verdict = JudgeRight(c, right, "the right result");
    audit_.counts.Add(verdict);
    if (verdict.failed()) return;
    small_.Add(c, right, verdict);
    TrySimulated(c, right, index);
    for (size_t m = 0; m < kMutantNames.size(); ++m) TryMutant(m, c, right);
  }

  // In turn, one of even proportions, and three with a long dim.
  void TryLarge(const CaseStream& stream, int64_t index) {
    constexpr int64_t kElements = 72'000;
    constexpr int64_t kLongSum = 4096;
    const int64_t turn = (index + 1) % kShapes;
    Choices choices(
        Combine(~stream.seed, index),
        Scale{.elements = kElements,
              .proportions =
                  turn == 0 ? Proportions::kEven : Proportions::kLongDim,
              .place = static_cast<int>((kShapes - 1 - turn) % 3),
              .number = turn == 0 ? 1 : kLongSum,
              .values = HasSharpValues(space_.op()) ? LargeValues::kSharp
                                                    : LargeValues::kAsUsual});
    if (!unlimited_.OutlineOf(choices, stream.dtype)) return;
    try {
      const Case c = unlimited_.Draw(choices, stream.dtype);
      const std::vector<Tensor> right = RightOutputs(space_.op(), c);
      const Verdict verdict = JudgeRight(c, right, "the right result");
      if (verdict.failed()) return;
      large_.ExpectOutputsOf(small_);
      large_.Add(c, right, verdict);
      if (verdict.least_errors.longest_line < kLongSum) return;
      long_.ExpectOutputsOf(small_);
      long_.Add(c, right, verdict);
      if (!std::exchange(has_long_sums_, true)) {
        TrySimulated(c, right, 0);
        TrySimulated(c, right, 3);
      }
    } catch (const TooLarge&) {
      ++audit_.counts.large.left_out;
    }
  }

  void TrySimulated(const Case& c, std::vector<Tensor> outputs, int64_t turn) {
    if (space_.op().judging.check) return;
    const Simulation how = {.adds_pairwise = turn % 2 == 1,
                            .truncates = turn / 2 % 2 == 0};
    bool differs = false;
    const std::vector<Expr> references = ReferencesOf(space_.op(), c);
    for (size_t i = 0; i < outputs.size(); ++i) {
      auto y = Simulate(references[i], space_.contract(), outputs[i], how);
      if (!y || *y == outputs[i]) continue;
      outputs[i] = *std::move(y);
      differs = true;
    }
    if (!differs) return;
    JudgeRight(
        c, outputs,
        absl::StrCat("a kernel that ", how.truncates ? "truncates" : "rounds",
                     " each step and adds ",
                     how.adds_pairwise ? "pairwise" : "in order"));
  }

  Verdict JudgeRight(const Case& c, const std::vector<Tensor>& outputs,
                     const std::string& whose) {
    Verdict verdict = JudgeOutputs(space_.op(), space_.contract(), c, outputs,
                                   Certainty::kConfirmed,
                                   /*finds_closest=*/true, Sampling::kIfLarge);
    if (verdict.failed()) {
      constexpr int64_t kMostShown = 256;
      audit_.faults.push_back(absl::StrCat(
          "it fails ", whose, ": ", verdict.message, " in ",
          c.InputElements() <= kMostShown
              ? FormatCaseLine(space_.StandingAlone(c))
              : "a case with " + ExtentsText(space_.op(), FormOf(c))));
    }
    return verdict;
  }

  OutputRecord& RecordOf(const Case& c, size_t output) {
    return records_[space_.op().schema.output(output, c.inputs.size()).name];
  }

  void TryMutant(size_t m, const Case& c, const std::vector<Tensor>& right) {
    std::optional<std::vector<Tensor>> wrong;
    for (size_t i = 0; i < right.size(); ++i) {
      Fate& fate = RecordOf(c, i).fates[m];
      if (fate == Fate::kCaught) continue;
      if (!wrong)
        wrong = WrongOutputs(static_cast<Mutant>(m), space_, c, right);
      if (!wrong) return;
      const Fate here = FateOf(c, right, i, (*wrong)[i]);
      fate = std::max(fate, here);
      if (here != Fate::kSurvives || c.InputElements() > kMostInExample)
        continue;
      const std::string line = FormatCaseLine(space_.StandingAlone(c));
      std::string& example = RecordOf(c, i).examples[m];
      if (example.empty() || line.size() < example.size()) example = line;
    }
  }

  // What is unjudged has no right value to be changed. It is counted apart.
  Fate FateOf(const Case& c, const std::vector<Tensor>& right, size_t output,
              const Tensor& wrong) const {
    const Ints places = Differences(right[output], wrong);
    if (places.empty()) return Fate::kHarmless;
    if (Fails(c, right, output, wrong, Certainty::kConfirmed))
      return Fate::kCaught;
    const int64_t unjudged =
        UnjudgedAmong(ReferencesOf(space_.op(), c)[output], space_.contract(),
                      wrong.dtype(), places);
    return unjudged == std::ssize(places) ? Fate::kHarmless : Fate::kSurvives;
  }

  bool Fails(const Case& c, std::vector<Tensor> outputs, size_t output,
             const Tensor& wrong, Certainty certainty) const {
    if (wrong == outputs[output]) return false;
    outputs[output] = wrong;
    return JudgeOutputs(space_, c, outputs, certainty).failed();
  }

  void ConcludeSharpness() {
    audit_.least_error = small_.least_error();
    audit_.least_error_when_large =
        std::max(large_.least_error(), long_.least_error());
    audit_.target = small_.target();
    if (!audit_.faults.empty()) return;
    for (const auto& [sharpness, where] :
         {std::pair(&small_, "in small cases"),
          std::pair(&large_, "in large cases"),
          std::pair(&long_, "in cases with long sums")}) {
      for (const std::string& miss : sharpness->Misses()) {
        audit_.falls_short = true;
        if (must_meet_target_)
          audit_.faults.push_back(absl::StrCat(where, ", it passes a ", miss));
      }
    }
  }

  void Conclude() {
    for (const auto& [name, record] : records_) {
      for (size_t m = 0; m < kMutantNames.size(); ++m) {
        if (record.fates[m] != Fate::kSurvives) continue;
        audit_.faults.push_back(absl::StrCat(
            "it passes a wrong ", name, ": ", kMutantNames[m],
            record.examples[m].empty() ? "" : ", as in ", record.examples[m]));
      }
    }
    ConcludeSharpness();
    if (2 * audit_.counts.unjudged > audit_.counts.elements) {
      audit_.faults.emplace_back("it leaves most elements unjudged");
    }
  }

  const CaseSpace& space_;
  const CaseSpace& unlimited_;
  bool must_meet_target_;
  Audit& audit_;
  Sharpness small_{space_};
  Sharpness large_{space_};
  Sharpness long_{space_};
  bool has_long_sums_ = false;
  std::map<std::string, OutputRecord> records_;  // By name.
};

Contract ContractFor(const Op& op, const AuditOptions& options) {
  Contract contract = options.contract.value_or(
      Contract{.dtypes = op.schema.DTypesAmong(
                   op.is_users ? op.schema.kinds : op.schema.all_kinds())});
  for (const DType dtype : options.dtypes) {
    if (!options.contract && Info(dtype).is_opt_in && TakesAsData(op, dtype))
      contract.dtypes.push_back(dtype);
  }
  std::erase_if(contract.dtypes, [&](DType dtype) {
    return !options.dtypes.empty() &&
           std::ranges::count(options.dtypes, dtype) == 0;
  });
  return contract;
}

// A contract may take no case as small as the audit would like.
CaseSpace SmallSpace(const CaseSpace& whole, int64_t most) {
  Contract contract = whole.contract();
  contract.max_elements = std::min(contract.max_elements, most);
  try {
    return {whole.op(), contract};
  } catch (const Error&) {
    return whole;
  }
}

std::vector<Audit> AuditOp(const Op& op, const AuditOptions& options) {
  std::vector<Audit> audits;
  try {
    const CaseSpace whole(op, ContractFor(op, options));
    const CaseSpace space = SmallSpace(whole, options.max_elements);
    for (DType dtype : space.contract().dtypes) {
      Audit& audit = audits.emplace_back(
          Audit{op.name, dtype, op.schema.elementwise && op.primal == nullptr});
      // A contract may be loose on purpose.
      Auditor(space, whole, !options.contract && MustMeetTarget(op), audit)
          .Run(StreamFor(options.seed, op, dtype, options.max_elements),
               options.cases,
               MustMeetTarget(op) || op.is_users
                   ? options.large_cases
                   : (options.large_cases + 7) / 8);
    }
  } catch (const std::exception& error) {
    return {{.op = op.name, .error = error.what()}};
  }
  return audits;
}

}  // namespace

void AuditOps(const AuditOptions& options,
              const std::function<void(const std::vector<Audit>&)>& on_op) {
  std::vector<const Op*> ops = SelectOps(options.ops);
  std::erase_if(ops, [&](const Op* op) {
    return ContractFor(*op, options).dtypes.empty();
  });
  if (ops.empty()) Fail("--dtype matches nothing: no selected op takes it");
  const size_t jobs = std::min<size_t>(options.jobs, ops.size());
  std::deque<Child> children;
  for (size_t job = 0; job < jobs; ++job) {
    children.emplace_back([&, job](const Channel& channel) {
      for (size_t i = job; i < ops.size(); i += jobs)
        channel.Send(Encode(AuditOp(*ops[i], options)));
    });
  }
  for (size_t i = 0; i < ops.size(); ++i) {
    Child& child = children[i % jobs];
    const std::optional<std::string> message = child.channel().Receive();
    if (!message)
      Fail("while auditing ", ops[i]->name, ", a worker ",
           child.Wait().description);
    on_op(Decode<std::vector<Audit>>(*message));
  }
}

}  // namespace tc
