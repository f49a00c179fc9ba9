// The cases that one worker has run, which a later failure may depend on.
#ifndef PROPS_HISTORY_H_
#define PROPS_HISTORY_H_

#include <cstdint>
#include <deque>
#include <functional>

#include "tensor/case.h"

namespace tc {

// It is cheap to copy. Past a limit it forgets the oldest cases.
class History {
 public:
  // Appends the cases of one step, which are drawn again only if needed.
  using Redraw = std::function<void(int64_t step, EarlierCases& cases)>;

  void Add(int64_t steps, Redraw redraw);
  void Add(Case c);
  // Counts cases that were run before all that are added later.
  void AddForgotten(int64_t cases) { steps_ += cases; }

  // About how many cases there were, forgotten ones included.
  int64_t size() const { return steps_; }
  // In order, and as many of the latest as a case file can hold.
  EarlierCases Latest() const;

 private:
  struct Stretch {
    int64_t steps;
    int64_t elements_held;
    Redraw redraw;
  };

  void Add(Stretch stretch);

  std::deque<Stretch> stretches_;
  int64_t steps_ = 0;
  int64_t elements_held_ = 0;
};

}  // namespace tc

#endif  // PROPS_HISTORY_H_
