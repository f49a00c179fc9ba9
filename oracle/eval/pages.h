// Results that take a whole line to compute are kept, in pages.
#ifndef ORACLE_EVAL_PAGES_H_
#define ORACLE_EVAL_PAGES_H_

#include <cstdint>

#include "oracle/expr/node.h"

namespace tc {

// Whether to work ahead on an element's neighbours.
enum class Demand { kEveryElement, kFewElements };

// A row's statistic is computed once, not for each element that it meets.
inline bool IsReadInPages(const Node& view) {
  const Node& arg = *view.args[0];
  return arg.is<MapNode>() && !arg.joins_sums && 4 * arg.size <= view.size;
}

// How many of a node's elements are computed together.
int64_t PageSize(const Node& node, Demand demand);

}  // namespace tc

#endif  // ORACLE_EVAL_PAGES_H_
