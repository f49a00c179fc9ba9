// The attention of a batch whose sequences differ in length.
#ifndef OPS_SERVING_SEQUENCES_H_
#define OPS_SERVING_SEQUENCES_H_

#include <optional>
#include <vector>

#include "ops/common/layers.h"

namespace tc {

// Its queries stand at the end of its keys.
struct AttendedSequence {
  Expr q;  // [m, h, d]
  Expr k;  // [n, g, d]
  Expr v;  // [n, g, e]
};

// y [queries, h, e], and the log-sums [queries, h] if they are wanted. attrs
// are those of SequenceAttrs, and sinks is [h].
Exprs AttendToEach(const std::vector<AttendedSequence>& sequences,
                   const std::optional<Expr>& sinks, const Attrs& attrs,
                   bool with_lse);

std::vector<AttrSpec> SequenceAttrs();

// The fewest keys that leave none of that many queries blind.
int64_t KeysNeeded(int64_t queries, const Attrs& attrs);

}  // namespace tc

#endif  // OPS_SERVING_SEQUENCES_H_
