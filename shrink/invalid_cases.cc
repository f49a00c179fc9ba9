#include "shrink/invalid_cases.h"

#include <vector>

#include "shrink/passes.h"

namespace tc {
namespace {

constexpr int64_t kCasesPerTwin = 4;
// By the schedule, not by elements, or a contract of large shapes gets none.
constexpr int64_t kMostSize = 5000;

}  // namespace

std::optional<Twin> TwinOf(const CaseSpace& space, const CaseStream& stream,
                           int64_t index, const Case& valid) {
  if (index % kCasesPerTwin != 1 || SizeOfCase(index) > kMostSize)
    return std::nullopt;
  return TwinOf(space, valid, CombineText(Combine(stream.seed, index), "twin"));
}

std::optional<Twin> TwinOf(const CaseSpace& space, const Case& valid,
                           uint64_t seed) {
  if (!space.contract().validates) return std::nullopt;
  Random random(seed);
  std::vector<Flaw> flaws = FlawsOf(space.op(), valid.inputs.size());
  while (!flaws.empty()) {
    const auto flaw = flaws.begin() + random.Between(0, std::ssize(flaws) - 1);
    flaw->place = random.Between(0, kMostSize);
    if (auto twin = Break(space, valid, *flaw)) return twin;
    flaws.erase(flaw);
  }
  return std::nullopt;
}

ShrunkTwin ShrinkTwin(const CaseSpace& space, const TryCase& try_case,
                      const Case& valid, const ChoiceSequence& choices,
                      Twin twin, const Verdict& verdict) {
  int64_t calls = 0;
  const auto counted = [&](const Case& c) {
    ++calls;
    return try_case(c);
  };
  // On success the candidate's twin becomes the one in hand.
  const auto fails = [&](const Case& candidate, const Flaw& flaw) {
    std::optional<Twin> other = Break(space, candidate, flaw);
    if (!other || RuleIn(other->how) != RuleIn(twin.how) ||
        !counted(other->content).FailsLike(verdict) ||
        counted(candidate).outcome != Verdict::Outcome::kPassed) {
      return false;
    }
    twin = *std::move(other);
    return true;
  };
  // The plainest flaw of its kind that will do, which also lets inputs go.
  const auto simplify = [&](const Case& c) {
    const Flaw own = twin.flaw;
    for (Flaw flaw : FlawsOf(space.op(), c.inputs.size())) {
      if (flaw.kind != own.kind) continue;
      for (int64_t place : {int64_t{0}, own.place}) {
        flaw.place = place;
        if (fails(c, flaw)) return;
      }
    }
  };
  const TryCase try_twin = [&](const Case& candidate) {
    return fails(candidate, twin.flaw) ? verdict : Verdict();
  };
  simplify(valid);
  Search search(space, try_twin, valid, verdict, /*cautious=*/false);
  LowerChoices(search, choices, space.DataType(FormOf(valid)).value());
  ShrinkCase(search);
  return {std::move(twin), calls};
}

}  // namespace tc
