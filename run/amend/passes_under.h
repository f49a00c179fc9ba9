// From what each of a kernel's dtypes needs, to one contract for them all.
#ifndef RUN_AMEND_PASSES_UNDER_H_
#define RUN_AMEND_PASSES_UNDER_H_

#include <optional>
#include <string>

#include "ops/space/space.h"
#include "run/results/results.h"

namespace tc {

// All that its dtypes have needed. Nothing unless it failed, and has passed
// under some amendment in each dtype that it failed in.
std::optional<Ints> JoinedAmendment(const CaseSpace& space,
                                    const KernelResult& kernel);

// Whether that dtype has passed under just this amendment, or is not run.
bool IsSettled(const DTypeResult& result, const Ints& amendment);

// given_keys are those that the user has replaced already, as JSON or empty.
PassesUnder PassesUnderOf(const CaseSpace& space, const Ints& amendment,
                          const std::string& given_keys);

}  // namespace tc

#endif  // RUN_AMEND_PASSES_UNDER_H_
