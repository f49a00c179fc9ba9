// Shrinks the calls that must come before a case for it to fail.
#ifndef SHRINK_SEQUENCE_H_
#define SHRINK_SEQUENCE_H_

#include <cstdint>
#include <functional>
#include <optional>

#include "props/history.h"
#include "shrink/search.h"

namespace tc {

struct Sequence {
  EarlierCases before;
  Case last;  // It has no outputs if it is invalid.
};

struct SequenceOutcome {
  Verdict verdict;
  int64_t cases_done;  // Of the earlier ones, which may crash or hang too.
};

// Runs it in a new process.
using TrySequence = std::function<SequenceOutcome(const Sequence&)>;

struct ShrunkSequence {
  Sequence sequence;
  int64_t calls;
  bool cut_short;
};

// For a case that failed after history, and does not fail by itself. Nothing if
// no sequence shows the failure again.
std::optional<ShrunkSequence> ShrinkSequence(const CaseSpace& space,
                                             const TrySequence& try_sequence,
                                             const History& history,
                                             const Case& c,
                                             const Verdict& verdict);

}  // namespace tc

#endif  // SHRINK_SEQUENCE_H_
