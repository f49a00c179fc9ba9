#include "shrink/invalid_cases.h"

#include <vector>

#include "shrink/passes.h"

namespace tc {
ShrunkInvalidCase ShrinkInvalidCase(const CaseSpace& space,
                                    const TryCase& try_case, const Case& valid,
                                    const ChoiceSequence& choices,
                                    InvalidCase invalid_case,
                                    const Verdict& verdict) {
  int64_t calls = 0;
  const auto counted = [&](const Case& c) {
    ++calls;
    return try_case(c);
  };
  // On success the candidate's invalid case becomes the one in hand.
  const auto fails = [&](const Case& candidate, const Violation& violation) {
    std::optional<InvalidCase> other = Break(space, candidate, violation);
    if (!other || RuleIn(other->how) != RuleIn(invalid_case.how) ||
        !counted(other->content).FailsLike(verdict) ||
        counted(candidate).outcome != Verdict::Outcome::kPassed) {
      return false;
    }
    invalid_case = *std::move(other);
    return true;
  };
  // The plainest violation of its kind that will do, which also lets inputs go.
  const auto simplify = [&](const Case& c) {
    const Violation own = invalid_case.violation;
    for (Violation violation : ViolationsOf(space.op(), c.inputs.size())) {
      if (violation.kind != own.kind) continue;
      for (int64_t place : {int64_t{0}, own.place}) {
        violation.place = place;
        if (fails(c, violation)) return;
      }
    }
  };
  const TryCase try_invalid = [&](const Case& candidate) {
    return fails(candidate, invalid_case.violation) ? verdict : Verdict();
  };
  simplify(valid);
  Search search(space, try_invalid, valid, verdict, /*cautious=*/false);
  LowerChoices(search, choices, space.DataType(FormOf(valid)).value());
  ShrinkCase(search);
  return {std::move(invalid_case), calls};
}

}  // namespace tc
