// Tells whether a failure needs an extreme input, and of what kind.
#ifndef RUN_FINDINGS_INPUT_CLASS_H_
#define RUN_FINDINGS_INPUT_CLASS_H_

#include "run/results/results.h"
#include "shrink/search.h"

namespace tc {

// Takes the extremes out of a completed case, one kind after another, and gives
// the kind whose loss ends the failure. With no try_case, or where the rest is
// no valid case, it gives the first kind that the case has.
InputClass InputClassOf(const CaseSpace& space, const Case& c,
                        const Verdict& verdict, const TryCase& try_case);

// Whether `"values": "ordinary"` would leave out a failure of that class. It
// does not if only the result is extreme.
bool IsLeftOutByOrdinaryValues(const CaseSpace& space, Case c,
                               const Verdict& verdict, InputClass input_class);

}  // namespace tc

#endif  // RUN_FINDINGS_INPUT_CLASS_H_
