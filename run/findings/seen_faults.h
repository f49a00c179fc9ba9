// The faults of one kernel in one dtype that are reported or known, and whether
// another failure is one of them.
#ifndef RUN_FINDINGS_SEEN_FAULTS_H_
#define RUN_FINDINGS_SEEN_FAULTS_H_

#include <string>
#include <vector>

#include "props/fingerprint.h"
#include "run/results/results.h"
#include "shrink/search.h"

namespace tc {

// Each Match gives the finding that a failure is taken for, or null. That
// pointer is good until the next is added.
class SeenFaults {
 public:
  // The findings themselves are kept in result.
  SeenFaults(const CaseSpace& space, KernelResult& result)
      : space_(space), result_(result) {}

  void Add(Finding finding, const Case& completed);

  bool has_valid_cases() const { return !seen_.empty(); }
  bool Has(Property property) const;
  // Whether one fails as verdict does, whatever its case.
  bool HasKindOf(const Verdict& verdict) const;

  // While a failure is shrunk, its error must stay above this multiple of the
  // bound, or a mark that it exceeds would excuse it.
  double LeastExcess(const Verdict& verdict) const;

  Finding* MatchShrunk(const Case& shrunk, const Verdict& verdict);
  Finding* MatchGrown(const Search& search, const TryCase& try_case);
  Finding* MatchInOtherValues(const Search& search, const TryCase& try_case);
  // Each look at a hang costs a time limit, so it is matched as it was drawn.
  Finding* MatchHang(const Case& drawn);
  // For one that needs earlier calls or luck, whose own case says little.
  Finding* MatchUnsteady(const Case& c, const Verdict& verdict);
  Finding* MatchInvalid(const std::string& how, const Verdict& verdict);

 private:
  struct Seen {
    Fingerprint fingerprint;
    bool known;
    size_t number;
  };

  Finding& FindingOf(const Seen& seen) const {
    return (seen.known ? result_.known : result_.findings)[seen.number];
  }
  template <typename Predicate>
  Finding* Find(Predicate holds) const;

  const CaseSpace& space_;
  KernelResult& result_;
  std::vector<Seen> seen_;  // Of valid cases.
};

}  // namespace tc

#endif  // RUN_FINDINGS_SEEN_FAULTS_H_
