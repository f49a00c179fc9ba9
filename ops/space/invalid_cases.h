// Ways to make a valid case wrong in one respect, for any op.
#ifndef OPS_SPACE_INVALID_CASES_H_
#define OPS_SPACE_INVALID_CASES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ops/space/space.h"

namespace tc {

// It names no extent and no value, so it still applies as its case shrinks.
struct Violation {
  enum class Kind : uint8_t {
    // Of an attribute.
    kAxisOutOfRange,
    kRepeatedAxis,
    kBelowLeast,
    kPastExtent,
    kZeroStep,
    kOffByOne,
    // Of an input.
    kWrongExtent,
    kNotAMultiple,
    kIndexOutOfBounds,
    kBrokenRule,
  };

  Kind kind;
  size_t target;    // Which of the op's attributes, or of the case's inputs.
  int variant = 0;  // Which wrong value, plainest first.
  // Which entry, axis or element. It counts back from the last, and goes round.
  int64_t place = 0;
};

// An invalid case, which has no outputs.
struct InvalidCase {
  Violation violation;
  Case content;
  // The rule that it breaks, a colon, and the particulars:
  // "axis is out of range: it is 2, and the rank is 2".
  std::string how;
};

std::string_view RuleIn(std::string_view how);

// Those that may apply to a case of op with this many inputs, all at place 0.
std::vector<Violation> ViolationsOf(const Op& op, size_t inputs);

// Applies a violation to a completed case. It gives nothing unless the result
// is plainly invalid, and inside the contract in every other respect.
std::optional<InvalidCase> Break(const CaseSpace& space, const Case& valid,
                                 const Violation& violation);

}  // namespace tc

#endif  // OPS_SPACE_INVALID_CASES_H_
