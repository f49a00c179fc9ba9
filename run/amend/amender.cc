#include "run/amend/amender.h"

#include <algorithm>

#include "oracle/bounds/model.h"
#include "oracle/bundle.h"
#include "run/findings/input_class.h"
#include "tensor/contract.h"

namespace tc {
namespace {

using enum Concession::Kind;

constexpr int64_t kMostNarrowUlps = 4;

// In one step an ulp is the output's, and a few of those are a large error.
int64_t MostUlps(const Op& op, const Contract& contract, const Case& c) {
  const DType dtype = *c.outputs[0].dtype;
  const Format* format = Info(dtype).format;
  if (format == nullptr) return 0;
  if (format->precision >= kF32.precision ||
      !Model(ReferencesOf(op, c)[0], dtype, contract).one_step)
    return INT64_MAX;
  return std::max(int64_t{1} << std::max(format->precision - 7, 0),
                  kMostNarrowUlps);
}

const Format* FormatOfData(const Case& c) {
  Contract own_dtype;
  own_dtype.accumulate = kOwnDType;
  return &AccumulateFormat(own_dtype, FormOf(c).dtypes);
}

int64_t LongestAxis(const Case& c) {
  int64_t longest = 0;
  for (const Tensor& x : c.inputs) {
    for (const int64_t extent : x.shape()) longest = std::max(longest, extent);
  }
  return longest;
}

// Whether a shrunk case is larger than rounding alone would leave it.
bool NeedsItsSize(const CaseSpace& space, DType dtype, const Case& c) {
  constexpr int64_t kShortAxis = 32;
  if (LongestAxis(c) <= kShortAxis) return false;
  const auto least = space.OutlineOf({0, Scale{.elements = 1}}, dtype);
  return !least || SizeOf(space.op(), c).elements > 2 * least->size.elements;
}

}  // namespace

const CaseSpace* Amender::SpaceOf(const Ints& amendment) {
  const auto [entry, is_new] = spaces_.try_emplace(amendment);
  try {
    if (is_new)
      entry->second.emplace(task_.space->op(),
                            concessions_.ContractOf(amendment));
  } catch (const Error&) {
    return nullptr;
  }
  return entry->second ? &*entry->second : nullptr;
}

bool Amender::Admits(const Ints& amendment, const Witness& witness) {
  const CaseSpace* space = SpaceOf(amendment);
  if (space == nullptr) return false;
  const Contract& contract = space->contract();
  Case c = witness.subject;
  if (witness.input_class == InputClass::kInvalid)
    return space->Excludes(c).has_value();
  const Verdict& failure = witness.verdict;
  const bool needs_extreme = witness.input_class != InputClass::kOrdinary;
  // To leave out the one case of a fault that others show too would hide it.
  if (space->Complete(c)) return needs_extreme;
  if (contract.values == "ordinary" &&
      IsLeftOutByOrdinaryValues(*task_.space, c, failure, witness.input_class))
    return true;
  if (failure.memory_fault == MemoryFault::kChangedInput) {
    if (contract.tensors.empty()) return false;
    const Verdict verdict = Worker(*task_.kernel, *space, task_.worker)
                                .Try(c, Certainty::kConfirmed);
    return !verdict.FailsLike(failure);
  }
  if (failure.property == Property::kDeterminism) {
    // Whether its values are right too is for the run to find.
    return !contract.deterministic;
  }
  if (failure.property != Property::kAccuracy || !witness.is_steady)
    return false;
  const Verdict verdict = worker_.TryUnder(contract, c);
  if (verdict.property == Property::kDeterminism && verdict.wrong == 0 &&
      verdict.failed())
    return true;
  // To take the verdict away explains nothing, unless it is that a step
  // overflows, or that an infinity reaches other rows.
  const Contract& own = task_.space->contract();
  const bool overflows =
      (failure.symptom == Symptom::kSpuriousInfinity ||
       failure.symptom == Symptom::kSpuriousNan) &&
      (contract.needless_overflow != own.needless_overflow ||
       (contract.algorithm == "mixed_rows" && own.algorithm == "direct") ||
       (contract.accumulate != own.accumulate &&
        &AccumulateFormat(contract, FormOf(c).dtypes) == FormatOfData(c)));
  const int64_t spare = verdict.elements / 16;
  return verdict.passed() &&
         (verdict.unjudged <= failure.unjudged + spare || overflows);
}

void Amender::Note(const Survey& survey) {
  is_sometimes_sharp_ |= survey.is_sometimes_sharp;
  greatest_error_ = std::max(greatest_error_, survey.greatest_error);
  error_on_noise_ = std::max(error_on_noise_, survey.error_on_noise);
  if (survey.grossest)
    gross_error_ =
        std::max(gross_error_, survey.grossest->verdict.error_beside_output);
}

// Enough ulps would cover for a formula that cancels, which is a fault.
bool Amender::HasFittingUlps(const Contract& contract) const {
  const Contract& own = task_.space->contract();
  if (contract.ulps == own.ulps) return true;
  const DType dtype = task_.stream.dtype;
  const Format& steps = AccumulateFormat(contract, {dtype});
  if (steps.precision < kF32.precision) return contract.ulps <= kMostNarrowUlps;
  constexpr double kFewUlps = 64;
  if (contract.ulps <= kFewUlps) return true;
  // An approximation is about as good everywhere, and its results are off by
  // little more than it is itself.
  if (contract.values == "ordinary" && own.values != "ordinary") return false;
  const Format* data = Info(dtype).format;
  double error = greatest_error_;
  for (const Witness& witness : witnesses_) {
    if (witness.input_class == InputClass::kOrdinary)
      error = std::max(error, witness.verdict.error_beside_output);
  }
  return error <= 8 * *contract.ulps * steps.epsilon() +
                      2 * (data ? data->epsilon() : 0);
}

bool Amender::AdmitsAll(const Ints& amendment) {
  const CaseSpace* space = SpaceOf(amendment);
  if (space == nullptr || !HasFittingUlps(space->contract())) return false;
  // The latest is the likeliest to refuse.
  return std::all_of(
      witnesses_.rbegin(), witnesses_.rend(),
      [&](const Witness& witness) { return Admits(amendment, witness); });
}

bool Amender::MayExplain(const Concession& concession,
                         const Witness& witness) const {
  const Verdict& verdict = witness.verdict;
  const bool is_inexact = verdict.property == Property::kAccuracy;
  switch (concession.kind) {
    case kInputs:
      if (concession.key == "rank")
        return witness.input_class == InputClass::kLowRank;
      if (concession.key == "empty")
        return witness.input_class == InputClass::kEmpty;
      return concession.key == "values"
                 ? IsOfExtremeValues(witness.input_class)
                 : witness.input_class == InputClass::kInvalid;
    case kTameValues:
      return IsOfExtremeValues(witness.input_class);
    case kRange:
      return is_inexact;
    case kRepetition:
      return verdict.property == Property::kDeterminism;
    case kDestruction:
      return verdict.memory_fault == MemoryFault::kChangedInput;
    case kUlps:
    case kArithmetic:
      break;
  }
  return is_inexact && witness.input_class == InputClass::kOrdinary &&
         IsLikeRounding(concession, witness);
}

// The bounds of a narrow format are loose enough to hide other faults, so there
// must be more reason to blame it than that the witness would pass.
bool Amender::IsLikeRounding(const Concession& concession,
                             const Witness& witness) const {
  const Case& c = witness.subject;
  const CaseSpace& space = *task_.space;
  const Format& data = *FormatOfData(c);
  const Format* format = &data;
  double slight = 4 * data.epsilon();
  if (concession.kind == kUlps) {
    if (concession.value > MostUlps(space.op(), space.contract(), c))
      return false;
    // An approximation may need a whole vector, but no more.
    constexpr int64_t kLongestVector = 256;
    if (LongestAxis(c) <= kLongestVector)
      slight += 8 * AsNumber(concession.value) * kF32.epsilon();
  } else if (!is_sometimes_sharp_) {
    return false;  // Its error may be a uniform one.
  } else if (concession.key == "algorithm") {
    return true;  // A library may take to it only from some size on.
  } else if (concession.value != kOwnDType) {
    format = &ParseFormat(concession.value);
    // A library may turn to tensor cores only from some size on.
    if (concession.value == "tf32" || concession.value == "e8m13")
      slight = std::max(slight, 4 * format->epsilon());
  }
  // A format with fewer digits than the data leaves its mark on any values.
  if (format->precision < data.precision &&
      error_on_noise_ < format->epsilon() / 8)
    return false;
  // Rounding shows on short axes. What needs a long one is another fault,
  // unless it stays as slight as partial sums that are rounded.
  return std::max(witness.verdict.error_beside_output, gross_error_) <=
             slight ||
         !NeedsItsSize(space, task_.stream.dtype, c);
}

// The cheapest first: each change alone, and each beside another kind.
std::vector<Ints> Amender::CandidatesFor(const Witness& witness) const {
  Ints places = Iota(concessions_.size());
  std::erase_if(
      places, [&](int64_t i) { return !MayExplain(concessions_[i], witness); });
  std::vector<Ints> candidates;
  const auto add = [&](const Ints& more) {
    Ints joined = concessions_.Joined(amendment_, more);
    if (joined != amendment_ && std::ranges::count(candidates, joined) == 0)
      candidates.push_back(std::move(joined));
  };
  for (const int64_t place : places) {
    add({place});
    for (const int64_t other : places) {
      const Concession& one = concessions_[place];
      const Concession& two = concessions_[other];
      // Prune finds how few ulps will do.
      constexpr int64_t kSomeUlps = 16;
      if ((one.kind == kArithmetic &&
           (two.kind == kRange ||
            (two.kind == kUlps && two.value == kSomeUlps))) ||
          (one.kind == kDestruction && two.kind == kDestruction))
        add({place, other});
    }
  }
  if (witness.verdict.memory_fault == MemoryFault::kChangedInput) add(places);
  std::ranges::stable_sort(candidates, {}, [&](const Ints& candidate) {
    return concessions_.CostOf(candidate);
  });
  return candidates;
}

bool Amender::Add(Witness witness) {
  witnesses_.push_back(std::move(witness));
  if (Admits(amendment_, witnesses_.back()) &&
      HasFittingUlps(SpaceOf(amendment_)->contract()))
    return true;
  for (Ints& candidate : CandidatesFor(witnesses_.back())) {
    if (!AdmitsAll(candidate)) continue;
    amendment_ = std::move(candidate);
    return true;
  }
  witnesses_.pop_back();
  return false;
}

bool Amender::CouldAdd(const Witness& witness) const {
  Amender hopeful = *this;
  hopeful.is_sometimes_sharp_ = true;
  hopeful.error_on_noise_ = kInfinity;
  return hopeful.Add(witness);
}

void Amender::Prune() {
  Ints dearest_first = amendment_;
  std::ranges::sort(dearest_first, std::greater(),
                    [&](int64_t i) { return concessions_[i].cost; });
  for (const int64_t place : dearest_first) {
    Ints rest = amendment_;
    std::erase(rest, place);
    rest = concessions_.Joined(rest, task_.least_amendment);
    std::vector<Ints> lesser = {rest};
    for (int64_t i = 0; i < place; ++i) {
      // Formats are in no order of looseness, and the run has chosen one.
      if (concessions_[i].key == concessions_[place].key &&
          concessions_[i].kind != kArithmetic)
        lesser.push_back(concessions_.Joined(rest, {i}));
    }
    const auto enough = std::ranges::find_if(lesser, [&](const Ints& one) {
      return one == amendment_ || AdmitsAll(one);
    });
    if (enough != lesser.end()) amendment_ = *enough;
  }
}

}  // namespace tc
