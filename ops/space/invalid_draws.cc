#include "ops/space/invalid_draws.h"

namespace tc {

namespace {

constexpr int64_t kCasesPerInvalidCase = 4;
// By the schedule, not by elements, or a contract of large shapes gets none.
constexpr int64_t kMostSize = 5000;

}  // namespace

std::optional<InvalidCase> DrawInvalidCase(const CaseSpace& space,
                                           const CaseStream& stream,
                                           int64_t index, const Case& valid) {
  if (index % kCasesPerInvalidCase != 1 || SizeOfCase(index) > kMostSize)
    return std::nullopt;
  return DrawInvalidCase(space, valid,
                         CombineText(Combine(stream.seed, index), "twin"));
}

std::optional<InvalidCase> DrawInvalidCase(const CaseSpace& space,
                                           const Case& valid, uint64_t seed) {
  if (!space.contract().validates) return std::nullopt;
  Random random(seed);
  std::vector<Violation> violations =
      ViolationsOf(space.op(), valid.inputs.size());
  while (!violations.empty()) {
    const auto violation =
        violations.begin() + random.Between(0, std::ssize(violations) - 1);
    violation->place = random.Between(0, kMostSize);
    if (auto invalid_case = Break(space, valid, *violation))
      return invalid_case;
    violations.erase(violation);
  }
  return std::nullopt;
}

}  // namespace tc
