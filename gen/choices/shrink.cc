#include "gen/choices/shrink.h"

#include <algorithm>
#include <ranges>

namespace tc {
namespace {

// 0, 1, 2, then ever closer to value.
std::vector<uint64_t> LowerValues(uint64_t value) {
  std::vector<uint64_t> lower;
  for (uint64_t small = 0; small < std::min<uint64_t>(value, 3); ++small) {
    lower.push_back(small);
  }
  for (uint64_t step = value / 2; step > 0; step /= 2) {
    if (value - step > 2) lower.push_back(value - step);
  }
  return lower;
}

// Lowering a count drops the last item. This drops each other one, as when
// shape [5, 7] fails for its 7.
void DropEachItem(const ChoiceSequence& choices, size_t count,
                  std::vector<ChoiceSequence>& candidates) {
  for (size_t i = count + 1; i + 2 < choices.size(); ++i) {
    if (choices[i].section > choices[count].section + 2) break;
    if (choices[i].kind != ChoiceKind::kExtent) continue;
    ChoiceSequence& candidate = candidates.emplace_back(choices);
    --candidate[count].value;
    candidate.erase(candidate.begin() + i, candidate.begin() + i + 2);
  }
}

}  // namespace

std::vector<ChoiceSequence> Simplifications(const ChoiceSequence& choices,
                                            size_t i) {
  const Choice& choice = choices[i];
  std::vector<ChoiceSequence> candidates;
  if (choice.kind == ChoiceKind::kOpaque) return candidates;
  for (uint64_t lower : LowerValues(choice.value)) {
    candidates.emplace_back(choices)[i].value = lower;
    if (choice.kind != ChoiceKind::kExtent || lower == 0) continue;
    // Cut from the front too, as when only the last value is at fault.
    ChoiceSequence& suffix = candidates.emplace_back(choices);
    suffix[i].value = lower;
    suffix[i + 1].value += choice.value - lower;
  }
  if (choice.kind == ChoiceKind::kCount && choice.value > 0) {
    DropEachItem(choices, i, candidates);
  }
  return candidates;
}

bool IsSimpler(const ChoiceSequence& a, const ChoiceSequence& b) {
  const auto weight = [](const Choice& choice) {
    return choice.kind == ChoiceKind::kOpaque ? 0 : choice.value;
  };
  return std::ranges::lexicographical_compare(a, b, {}, weight, weight);
}

}  // namespace tc
