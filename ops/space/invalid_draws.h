// The invalid cases that follow valid ones, for a kernel that `validates`.
#ifndef OPS_SPACE_INVALID_DRAWS_H_
#define OPS_SPACE_INVALID_DRAWS_H_

#include <optional>

#include "ops/space/case_stream.h"
#include "ops/space/invalid_cases.h"

namespace tc {

// The invalid case that follows a stream's case, if it has one. It takes
// nothing from the case's own choices, so a seed gives the same valid cases
// with invalid ones as without.
std::optional<InvalidCase> DrawInvalidCase(const CaseSpace& space,
                                           const CaseStream& stream,
                                           int64_t index, const Case& valid);

// One of the invalid cases that can be made of it, if any can.
std::optional<InvalidCase> DrawInvalidCase(const CaseSpace& space,
                                           const Case& valid, uint64_t seed);

}  // namespace tc

#endif  // OPS_SPACE_INVALID_DRAWS_H_
