// Shrinking an invalid case that a kernel failed to refuse.
#ifndef SHRINK_INVALID_CASES_H_
#define SHRINK_INVALID_CASES_H_

#include <cstdint>
#include <optional>

#include "ops/space/invalid_cases.h"
#include "shrink/search.h"

namespace tc {

struct ShrunkInvalidCase {
  InvalidCase invalid_case;
  int64_t calls;
};

// Shrinks the valid case, for as long as it passes and its invalid one breaks
// the same rule and fails alike.
ShrunkInvalidCase ShrinkInvalidCase(const CaseSpace& space,
                                    const TryCase& try_case, const Case& valid,
                                    const ChoiceSequence& choices,
                                    InvalidCase invalid_case,
                                    const Verdict& verdict);

}  // namespace tc

#endif  // SHRINK_INVALID_CASES_H_
