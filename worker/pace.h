// How quick a kernel has been, so that a slow one is spared the cases that
// would take it too long.
#ifndef WORKER_PACE_H_
#define WORKER_PACE_H_

#include <algorithm>

#include "tensor/format.h"

namespace tc {

// It lives in shared memory. Work is that of a CaseSize.
class Pace {
 public:
  // Less than this is never left out, and says little of a kernel's speed.
  static constexpr double kLeastWork = 1 << 10;

  void Note(double work, double call_seconds) {
    ++cases_;
    overhead_ = std::min(overhead_, call_seconds);
    if (work < kLeastWork) return;
    work_ += work;
    seconds_ += call_seconds - overhead_;
  }

  bool is_known() const { return work_ > 0; }
  // What a call takes however small its case is.
  double overhead() const { return cases_ == 0 ? 0 : overhead_; }
  // Beyond that.
  double CallSeconds(double work) const {
    return is_known() ? work * seconds_ / work_ : 0;
  }

  // Whether two such calls keep it within that much time for each case so far.
  bool Affords(double work, double seconds_per_case) const {
    constexpr double kNegligibleSeconds = 0.01;
    constexpr double kCasesInAdvance = 100;
    const double call = CallSeconds(work);
    return work < kLeastWork || call < kNegligibleSeconds ||
           2 * (seconds_ + call) <=
               seconds_per_case * (cases_ + kCasesInAdvance);
  }

 private:
  double cases_ = 0;
  double overhead_ = kInfinity;
  double work_ = 0;
  double seconds_ = 0;
};

}  // namespace tc

#endif  // WORKER_PACE_H_
