// How much a `known` mark excuses, as docs/corpus.md describes.
#ifndef RUN_RESULTS_MARKS_H_
#define RUN_RESULTS_MARKS_H_

#include <optional>
#include <tuple>

#include "corpus/case_file.h"
#include "kernel/verdict.h"
#include "ops/space/space.h"
#include "shrink/search.h"

namespace tc {

struct Mark {
  // Whether a later failure, once it is shrunk, is this fault and no worse.
  bool Excuses(const CaseSpace& space, const Case& shrunk,
               const Verdict& verdict) const;
  // A fault's error may be far larger on other values, as a cancellation's is.
  // So it also excuses one that grows, with no jump, from its own case to that.
  bool ExcusesAsGrown(const CaseSpace& space, const Case& shrunk,
                      const Verdict& verdict, const TryCase& try_case) const;
  // Whether other allows no error, and no share of failures, that this does
  // not.
  bool Covers(const CaseSpace& space, const Mark& other) const;
  // Whether a case, as it was drawn, has all that the fault needs.
  bool MayApplyTo(const CaseSpace& space, const Case& drawn) const;

  // The greatest error that it excuses, as a multiple of the bound.
  double MostExcess(const Op& op) const;
  bool IsExceededBy(const Op& op, const Case& c, const Verdict& verdict) const;

  // The greatest size of an exponent among values that are far more ordinary
  // than those that the fault needs, if there are such.
  std::optional<int> OrdinaryReach(const Op& op) const;

  // Whether it is gross, and negative values are all that sets its input apart.
  bool NeedsNegativeValues(const Op& op) const;

  auto fields() {
    return std::tie(needs, accepted, baseline, may_be_everywhere);
  }

  Case needs = {};        // Shrunk and completed.
  Verdict accepted = {};  // What that case did when it was saved.
  std::optional<Baseline> baseline = {};
  // It has no baseline, and its case gives no reason to think it is rare.
  bool may_be_everywhere = false;
};

// The mark of a file whose completed case has just failed so. Nothing if that
// failure is not the one that was accepted.
std::optional<Mark> MarkOf(const Op& op, const CaseFile& file, const Case& c,
                           const Verdict& now);

}  // namespace tc

#endif  // RUN_RESULTS_MARKS_H_
