// The invalid twins that follow valid cases, for a kernel that `validates`.
#ifndef SHRINK_INVALID_CASES_H_
#define SHRINK_INVALID_CASES_H_

#include <cstdint>
#include <optional>

#include "ops/space/invalid_cases.h"
#include "shrink/search.h"
#include "worker/worker.h"

namespace tc {

// The twin of a stream's case, if it has one. It takes nothing from the case's
// own choices, so a seed gives the same valid cases with twins as without.
std::optional<Twin> TwinOf(const CaseSpace& space, const CaseStream& stream,
                           int64_t index, const Case& valid);

// One of a case's twins, if it has any.
std::optional<Twin> TwinOf(const CaseSpace& space, const Case& valid,
                           uint64_t seed);

struct ShrunkTwin {
  Twin twin;
  int64_t calls;
};

// Shrinks the valid case, for as long as it passes and its twin breaks the same
// rule and fails alike.
ShrunkTwin ShrinkTwin(const CaseSpace& space, const TryCase& try_case,
                      const Case& valid, const ChoiceSequence& choices,
                      Twin twin, const Verdict& verdict);

}  // namespace tc

#endif  // SHRINK_INVALID_CASES_H_
