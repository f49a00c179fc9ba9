#include "fuzz/search/explorer.h"

#include "fuzz/search/constants.h"
#include "fuzz/search/libfuzzer.h"
#include "ops/space/invalid_draws.h"

namespace tc {
namespace {

using Clock = std::chrono::steady_clock;

// Small cases go first, so that features are claimed by inputs that are quick.
constexpr int64_t kRunsOfSmallCases = 200;
constexpr int64_t kMostSmallExtent = 600;
// Past this, a case would be too slow to run again whenever inputs are loaded.
constexpr int64_t kMostElementsForFeatures = 1 << 14;

constexpr size_t kMostOnFrontier = 16;
constexpr int64_t kMostElementsOnFrontier = 1 << 18;
// A wrong path shows only with some values, so these come first.
constexpr int kTriesOfValues = 12;
constexpr int kMostTries = 150;

int64_t SmallSize(Random& random) { return random.OneOf({8, 24, 64, 300}); }

}  // namespace

Explorer::Outcome Explorer::Run(std::string_view bytes, Checker& checker,
                                Certainty certainty) {
  const auto start = Clock::now();
  if (bytes != last_.bytes || bytes.empty()) {
    last_ = {std::string(bytes), Draw(space_, dtype_, FromBytes(bytes))};
    last_.cost = last_.trial.input.is_large ? kLarge : kSmall;
  }
  const Case& c = subject();
  StartTrace();
  Outcome outcome = {checker.Check(c, certainty), {}, {}};
  AddTraceFeatures(outcome.traced);
  // An empty case shows little of a path, so it must not be the one kept for
  // it.
  if (ElementCount(c.outputs[0].shape) == 0) outcome.traced.Disguise();
  const Closest& closest = outcome.verdict.closest;
  last_.has_run = true;
  last_.failed = outcome.verdict.failed();
  if (outcome.verdict.outcome == Verdict::Outcome::kPassed) {
    if (c.InputElements() <= kMostElementsForFeatures) {
      AddCaseFeatures(space_, c, outcome.own);
      AddErrorFeatures(space_.op(), c, closest, outcome.own);
    }
    last_.share = closest.share;
    last_.focus.clear();
    for (size_t i = 0; space_.op().schema.elementwise && closest.share > 0 &&
                       i < c.inputs.size();
         ++i) {
      const Tensor& x = c.inputs[i];
      last_.focus.push_back(
          BitsOfPart(x, SourceOf(c, i, closest.index) * PartCount(x.dtype())));
    }
    // Of equals, a small case is the quicker to go on from.
    outcome.is_worst =
        closest.share > worst_.share ||
        (closest.share > 0 && closest.share == worst_.share &&
         c.InputElements() < worst_.trial.subject.InputElements());
    if (outcome.is_worst) worst_ = last_;
    NoteNewPaths(outcome.traced);
  }
  ++runs_;
  spent_[last_.cost] += Clock::now() - start;
  return outcome;
}

std::optional<Explorer::Outcome> Explorer::RunInvalidCase(Checker& checker,
                                                          Certainty certainty) {
  const uint16_t seed = last_.trial.input.invalid_case_seed;
  const std::optional<InvalidCase> invalid_case =
      seed == 0 ? std::nullopt : DrawInvalidCase(space_, subject(), seed);
  if (!invalid_case) return std::nullopt;
  StartTrace();
  last_.has_run = false;  // The trace is no longer its own.
  Outcome outcome = {checker.Check(invalid_case->content, certainty), {}, {}};
  AddTraceFeatures(outcome.traced);
  outcome.own.Add("flaw", invalid_case->violation.kind,
                  invalid_case->violation.target,
                  invalid_case->violation.variant);
  return outcome;
}

void Explorer::NoteNewPaths(const Features& traced) {
  bool is_new = false;
  for (const uint16_t hash : traced.hashes()) {
    is_new |= !traced_[hash];
    traced_[hash] = true;
  }
  const int64_t most =
      last_.cost == kAimed ? kMostElementsOnFrontier : kMostElementsForFeatures;
  if (!is_new || subject().InputElements() > most) return;
  if (frontier_.size() == kMostOnFrontier) frontier_.pop_front();
  frontier_.push_back(last_);
  frontier_.back().comparisons = TracedComparisons();
}

std::string Explorer::PushFrontier(Random& random) {
  Drawn& parent = frontier_.back();
  Mutation m = Begin(parent.bytes, random);
  const bool is_quick = !m.input.is_large;
  Cost if_large = kLarge;
  if (++parent.tries <= kTriesOfValues) {
    RedrawValues(m);
  } else {
    if_large = Change(m, &parent);
  }
  const bool is_done =
      parent.tries >=
      (is_quick || HasTimeFor(kLarge) ? kMostTries : kTriesOfValues);
  std::string bytes = Finish(std::move(m), if_large, SmallSize(random));
  if (is_done) frontier_.pop_back();
  return bytes;
}

bool Explorer::HasTimeFor(Cost cost) const {
  return runs_ >= kRunsOfSmallCases &&
         spent_[cost] < spent_[kSmall] * (cost == kUnguided ? 0.8 : 0.4);
}

int64_t Explorer::MostExtent(Cost cost) const {
  return HasTimeFor(cost) ? kElementLimit : kMostSmallExtent;
}

Mutation Explorer::Begin(std::string_view bytes, Random& random) const {
  return {FromBytes(bytes), random, dtype_, MostExtent(kLarge)};
}

Explorer::Cost Explorer::Change(Mutation& m, const Drawn* parent) const {
  if (parent != nullptr) m.subject = &parent->trial.subject;
  // Those of another input at least have the kernel's constants.
  const bool has_own = parent != nullptr && !parent->comparisons.empty();
  const std::vector<Comparison> comparisons =
      has_own ? parent->comparisons : TracedComparisons();
  const double meeting = comparisons.empty() ? 0
                         : has_own           ? 120
                         : parent == &last_  ? 45
                                             : 10;
  const double zooming = parent == nullptr || parent->focus.empty() ? 0
                         : parent == &worst_                        ? 150
                                                                    : 10;
  const double twinning = space_.contract().validates ? 10 : 0;
  constexpr void (*kPlain[])(Mutation&) = {
      RedrawChoice, RedrawSection, RedrawExtents, RedrawValues,
      NudgeChoice,  SetExtent,     ChangePatches};
  const size_t kind =
      m.random.Weighted({20, 14, 6, 6, 20, 8, 12, meeting, zooming, twinning, 3,
                         Is(dtype_, kInexact) ? 8.0 : 0});
  switch (kind) {
    case std::size(kPlain):
      m.most_extent = MostExtent(kAimed);
      MeetComparison(m, comparisons);
      return kAimed;
    case std::size(kPlain) + 1:
      Zoom(m, parent->focus);
      break;
    case std::size(kPlain) + 2:
      m.input.invalid_case_seed = m.random.Chance(0.3) ? 0 : m.random.Next();
      break;
    case std::size(kPlain) + 3:
      ChangeNumber(m, MutateWithLibFuzzer);
      break;
    case std::size(kPlain) + 4:
      PlantConstants(m, KernelsConstants());
      break;
    default:
      kPlain[kind](m);
  }
  return kLarge;
}

std::string Explorer::Mutate(std::string_view bytes, uint64_t seed) {
  Random random(seed);
  // The cases of `run`, so that a campaign misses nothing that a run finds.
  if (HasTimeFor(kUnguided))
    return Finish(Begin({}, random), kUnguided,
                  SizeOfCase(random.Between(0, 1 << 20)));
  // What comes of a failure mostly shows the same fault.
  if ((last_.failed && bytes == last_.bytes) ||
      random.Chance(runs_ < kRunsOfSmallCases ? 0.5 : 0.05))
    return Finish(Begin({}, random), kLarge, SmallSize(random));
  if (!frontier_.empty() && random.Chance(0.5)) return PushFrontier(random);
  const Drawn* parent =
      bytes == last_.bytes && last_.has_run ? &last_ : nullptr;
  if (worst_.share > 0 && random.Chance(0.1)) parent = &worst_;
  Mutation m = Begin(parent != nullptr ? parent->bytes : bytes, random);
  if (m.input.is_large && !HasTimeFor(kLarge)) RedrawExtents(m);
  while (random.Chance(0.25)) Change(m, parent);
  const Cost if_large = Change(m, parent);
  return Finish(std::move(m), if_large, SmallSize(random));
}

std::string Explorer::CrossOver(std::string_view bytes, std::string_view other,
                                uint64_t seed) {
  Random random(seed);
  const FuzzInput mate = FromBytes(other);
  // libFuzzer would cross half the time, which is more than it yields.
  if (mate.key != key_ || random.Chance(0.75))
    return Mutate(bytes, random.Next());
  Mutation m = Begin(bytes, random);
  CrossWith(m, mate);
  if ((m.input.is_large || mate.is_large) && !HasTimeFor(kLarge))
    RedrawExtents(m);
  return Finish(std::move(m), kLarge, SmallSize(random));
}

// The case is kept, since it is the next to be run.
std::string Explorer::Finish(Mutation m, Cost if_large, int64_t size) {
  const auto start = Clock::now();
  m.input.key = key_;
  Trial trial = Draw(space_, dtype_, std::move(m.input), m.random.Next(),
                     std::min(size, MostOrdinaryElements(space_.contract())));
  const Cost cost =
      trial.input.is_large || if_large == kUnguided ? if_large : kSmall;
  last_ = {ToBytes(trial.input), std::move(trial), cost};
  spent_[cost] += Clock::now() - start;
  return last_.bytes;
}

}  // namespace tc
