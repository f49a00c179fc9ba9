// The best failing case so far, and the one gate that a candidate must pass to
// replace it.
#ifndef SHRINK_SEARCH_H_
#define SHRINK_SEARCH_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <unordered_set>

#include "kernel/verdict.h"
#include "ops/space/space.h"
#include "shrink/complexity.h"

namespace tc {

using TryCase = std::function<Verdict(const Case&)>;

class Search {
 public:
  // A cautious search keeps from sliding into another fault of the kernel: it
  // brings in no new kind of value and no empty input, keeps the symptom, and
  // keeps a gross error gross. It also keeps the error above least_excess times
  // its bound.
  Search(const CaseSpace& space, TryCase try_case, Case failing,
         Verdict verdict, bool cautious, double least_excess = -1);

  const CaseSpace& space() const { return space_; }
  const Op& op() const { return space_.op(); }
  bool cautious() const { return cautious_; }

  // The reference is good until the next candidate is accepted.
  const Case& best() const { return best_; }
  const Verdict& verdict() const { return verdict_; }
  // Of all that failed, the one with the greatest finite error.
  const Verdict& worst() const { return worst_; }
  int64_t calls() const { return calls_; }
  int64_t accepted() const { return accepted_; }
  // Effort is limited by count, not by time, so that a seed gives one result.
  // Only while the best case is costly to try does the clock limit it too.
  bool exhausted() const;
  bool is_costly() const { return is_costly_; }
  bool ran_out_of_time() const;

  // Accepts a candidate that is valid, simpler, and fails in the same way.
  bool Consider(Case candidate);
  // The same for one that was drawn from simpler choices, and so is valid. It
  // need only be no larger.
  bool ConsiderDrawn(Case candidate);

 private:
  bool ConsiderAsItIs(Case candidate);
  bool Fails(Case& candidate, const Complexity& complexity);

  const CaseSpace& space_;
  TryCase try_case_;
  bool cautious_;
  double least_excess_;
  Case best_;
  Complexity complexity_;
  Verdict verdict_;
  Verdict worst_;
  std::unordered_set<size_t> tried_;
  int64_t calls_ = 0;
  int64_t accepted_ = 0;
  int64_t elements_handled_ = 0;
  bool is_costly_;
  std::chrono::steady_clock::time_point deadline_;
};

}  // namespace tc

#endif  // SHRINK_SEARCH_H_
