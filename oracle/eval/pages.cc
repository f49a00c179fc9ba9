#include "oracle/eval/pages.h"

#include <algorithm>

#include "oracle/expr/indices.h"

namespace tc {

int64_t PageSize(const Node& node, Demand demand) {
  const bool few = demand == Demand::kFewElements;
  const auto lines_in_block = [](const LineReduction& line) {
    return std::max<int64_t>(kBlock / std::max<int64_t>(line.length, 1), 1);
  };
  if (const auto* transform = node.if_is<TransformNode>()) {
    // Enough blocks to pay for a plan.
    const int64_t blocks = few ? 1 : 16 * kBlock / transform->length + 1;
    return blocks * node.size / (node.args[0]->size / transform->length);
  }
  // A scan of a scan would take quadratic time, element by element.
  if (const auto* scan = node.if_is<ScanNode>())
    return (few ? 1 : lines_in_block(scan->line)) * scan->line.length;
  if (few) return 1;
  if (const auto* map = node.if_is<MapNode>())
    return map->kept ? kBlock : kBlock / 8;
  if (const auto* reduce = node.if_is<ReduceNode>())
    return reduce->cuts.size() > 2 ? kBlock : lines_in_block(reduce->line);
  // Enough rows to pay for packing the other side again.
  const int64_t b_rows = node.as<DotsNode>().b_rows;
  return b_rows * std::max<int64_t>(kBlock / b_rows, 32);
}

}  // namespace tc
