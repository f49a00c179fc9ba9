// The ways in which a supervisor tries a case while it looks into a failure.
#ifndef RUN_FINDINGS_TRIES_H_
#define RUN_FINDINGS_TRIES_H_

#include <functional>
#include <optional>
#include <utility>

#include "shrink/search.h"
#include "shrink/sequence.h"
#include "worker/worker.h"

namespace tc {

struct Reproduced {
  Verdict verdict;
  bool every_time;
};

class Tries {
 public:
  // Once stopped gives true, shrinking ends where it has got to.
  Tries(Worker& worker, std::function<bool()> stopped)
      : worker_(worker), stopped_(std::move(stopped)) {}

  bool stopped() const { return stopped_ && stopped_(); }

  // As `replay` would see it: in a new process, with the whole time limit.
  Verdict Afresh(const Case& c, const EarlierCases& before = {},
                 std::optional<double> seconds = {});
  // A few times so, since it may fail by chance.
  std::optional<Reproduced> Reproduce(const Case& c, const Verdict& expected,
                                      const EarlierCases& before = {});
  // Whether it fails so in the process as it is.
  bool RecursHere(const Case& c, const Verdict& expected);

  // These give up once candidates that hang have cost too long.
  TryCase Quickly(Property property);
  TryCase Strictly();
  TrySequence InSequence(Property property);

  // The tries that were refused for lack of time, since this was last asked.
  int64_t TakeRefused() { return std::exchange(refused_, 0); }

  // The time that a call gets once hangs are expected.
  static double SecondsAmongHangs(const Worker& worker);

 private:
  double SecondsFor(Property property) const;
  TryCase Patiently(TryCase try_case);

  Worker& worker_;
  std::function<bool()> stopped_;
  int64_t refused_ = 0;
};

}  // namespace tc

#endif  // RUN_FINDINGS_TRIES_H_
