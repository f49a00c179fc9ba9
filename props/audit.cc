#include "props/audit.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "base/process.h"
#include "corpus/case_file.h"
#include "ops/space/case_stream.h"
#include "props/checker.h"
#include "props/mutants.h"
#include "tensor/elements.h"
#include "tensor/wire.h"

namespace tc {
namespace {

// 5e-1, 2e-1, 1e-1, 5e-2, ... from 50 down.
double ErrorAt(int rung) {
  constexpr double kLeadingDigits[] = {50, 20, 10};
  const int decade = rung / 3;
  return kLeadingDigits[rung % 3] / std::pow(10.0, decade);
}
constexpr int kRungs = 3 * 19;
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
  Auditor(const CaseSpace& space, Audit& audit)
      : space_(space), audit_(audit) {}

  void Run(const CaseStream& stream, int64_t cases) {
    // A mutant may have changed only a few results so far, and by little.
    constexpr int64_t kPatience = 20;
    for (int64_t i = 0; audit_.faults.empty() &&
                        (i < cases || (i < kPatience * cases && AnySurvives()));
         ++i) {
      Choices choices = stream.ChoicesOf(i);
      Try(space_.Draw(choices, stream.dtype));
    }
    Conclude();
  }

 private:
  enum class Fate : uint8_t { kHarmless, kSurvives, kCaught };

  // Each output is wrong by itself, so that one with teeth covers for no other.
  struct OutputRecord {
    std::array<Fate, kMutantNames.size()> fates = {};
    // The shortest case in which each has survived.
    std::array<std::string, kMutantNames.size()> examples = {};
    int rung = -1;
  };

  bool AnySurvives() const {
    return std::ranges::any_of(records_, [](const auto& entry) {
      return std::ranges::count(entry.second.fates, Fate::kSurvives) > 0;
    });
  }

  void Try(const Case& c) {
    const std::vector<Tensor> right = RightOutputs(space_.op(), c);
    const Verdict verdict =
        JudgeOutputs(space_, c, right, Certainty::kConfirmed);
    audit_.counts.Add(verdict);
    if (verdict.failed()) {
      audit_.faults.push_back(
          absl::StrCat("it fails the right result: ", verdict.message, " in ",
                       FormatCaseLine(space_.StandingAlone(c))));
      return;
    }
    for (size_t m = 0; m < kMutantNames.size(); ++m) TryMutant(m, c, right);
    if (right.size() > 1 && !AnyErrorIsLower(c, right)) return;
    for (size_t i = 0; i < right.size(); ++i) LowerError(c, right, i);
  }

  // One judgement mostly shows that no output does better than before.
  bool AnyErrorIsLower(const Case& c, std::vector<Tensor> outputs) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (Is(outputs[i].dtype(), kInexact))
        outputs[i] = Scaled(outputs[i], ErrorAt(RecordOf(c, i).rung + 1));
    }
    return JudgeOutputs(space_, c, outputs, Certainty::kFastTier).failed();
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

  void LowerError(const Case& c, const std::vector<Tensor>& right,
                  size_t output) {
    if (!Is(right[output].dtype(), kInexact)) return;
    int& rung = RecordOf(c, output).rung;
    const auto fails = [&](int at) {
      return at < kRungs &&
             Fails(c, right, output, Scaled(right[output], ErrorAt(at)),
                   Certainty::kFastTier);
    };
    if (!fails(rung + 1)) return;
    ++rung;
    for (int step = 32; step > 0; step /= 2) {
      if (fails(rung + step)) rung += step;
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
      if (record.rung >= 0) {
        audit_.least_error =
            std::max(audit_.least_error.value_or(0), ErrorAt(record.rung));
      }
    }
    if (2 * audit_.counts.unjudged > audit_.counts.elements) {
      audit_.faults.emplace_back("it leaves most elements unjudged");
    }
  }

  const CaseSpace& space_;
  Audit& audit_;
  std::map<std::string, OutputRecord> records_;  // By name.
};

Contract ContractFor(const Op& op, const AuditOptions& options) {
  Contract contract = options.contract.value_or(
      Contract{.dtypes = op.schema.DTypesAmong(
                   op.is_users ? op.schema.kinds : op.schema.all_kinds())});
  std::erase_if(contract.dtypes, [&](DType dtype) {
    return !options.dtypes.empty() &&
           std::ranges::count(options.dtypes, dtype) == 0;
  });
  return contract;
}

// A contract may take no case as small as the audit would like.
CaseSpace SmallSpace(const Op& op, Contract contract, int64_t most) {
  CaseSpace whole(op, contract);
  contract.max_elements = std::min(contract.max_elements, most);
  try {
    return {op, contract};
  } catch (const Error&) {
    return whole;
  }
}

std::vector<Audit> AuditOp(const Op& op, const AuditOptions& options) {
  std::vector<Audit> audits;
  try {
    const CaseSpace space =
        SmallSpace(op, ContractFor(op, options), options.max_elements);
    for (DType dtype : space.contract().dtypes) {
      Audit& audit = audits.emplace_back(
          Audit{op.name, dtype, op.schema.elementwise && op.primal == nullptr});
      Auditor(space, audit)
          .Run(StreamFor(options.seed, op, dtype, options.max_elements),
               options.cases);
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
