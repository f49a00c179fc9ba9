#include "props/history.h"

#include <algorithm>
#include <memory>

#include "corpus/case_file.h"

namespace tc {
namespace {

constexpr size_t kMostStretches = 1 << 13;
constexpr int64_t kMostElementsHeld = 1 << 23;
constexpr size_t kMostRedrawn = 1 << 16;

}  // namespace

void History::Add(int64_t steps, Redraw redraw) {
  Add({steps, 0, std::move(redraw)});
}

void History::Add(Case c) {
  const auto held = std::make_shared<const Case>(std::move(c));
  Add({1, held->InputElements(), [held](int64_t, EarlierCases& cases) {
         cases.push_back({*held, 1, held->outputs.empty()});
       }});
}

void History::Add(Stretch stretch) {
  steps_ += stretch.steps;
  elements_held_ += stretch.elements_held;
  stretches_.push_back(std::move(stretch));
  while (stretches_.size() > kMostStretches ||
         elements_held_ > kMostElementsHeld) {
    elements_held_ -= stretches_.front().elements_held;
    stretches_.pop_front();
  }
}

EarlierCases History::Latest() const {
  EarlierCases latest;
  int64_t elements = 0;
  const auto take = [&](const Stretch& stretch) {
    for (int64_t step = stretch.steps; step-- > 0;) {
      EarlierCases cases;
      stretch.redraw(step, cases);
      for (; !cases.empty(); cases.pop_back()) {
        elements += Footprint(cases.back().content);
        if (elements > kElementLimit || latest.size() == kMostRedrawn)
          return false;
        latest.push_back(std::move(cases.back()));
      }
    }
    return true;
  };
  for (size_t i = stretches_.size(); i > 0; --i) {
    if (!take(stretches_[i - 1])) break;
  }
  std::ranges::reverse(latest);
  return latest;
}

}  // namespace tc
