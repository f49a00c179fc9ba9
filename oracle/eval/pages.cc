#include "oracle/eval/pages.h"

#include <algorithm>

#include "base/work_meter.h"
#include "oracle/expr/indices.h"

namespace tc {

int64_t PageSize(const Node& node, Demand demand) {
  const bool few = demand != Demand::kEveryElement;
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
  const auto [length, a_rows, b_rows] = node.as<DotsNode>();
  constexpr int64_t kMostValues = 1 << 21;
  constexpr int64_t kValuesInCache = 1 << 14;
  const int64_t rows =
      length * b_rows > kMostPacked
          ? 256
          : std::clamp<int64_t>(kValuesInCache / b_rows, 32, 128);
  return b_rows * std::max(kBlock / b_rows,
                           std::clamp<int64_t>(kMostValues / b_rows, 1, rows));
}

int64_t PageSizeInRuns(const Node& node) {
  if (const auto* dots = node.if_is<DotsNode>())
    return dots->length * dots->b_rows > kMostPacked ? 1 : dots->b_rows;
  if (node.is<ReduceNode>())
    return std::min(PageSize(node, Demand::kEveryElement), kShortestRun);
  return node.is<MapNode>() ? kBlock / 4 : PageSize(node, Demand::kSample);
}

bool PageLimit::IsFullFor(int64_t number, int64_t bytes, const Ints& held) {
  constexpr int64_t kNumbersNoted = 1 << 24;
  constexpr int64_t kBytesToKeepAPage = 96;
  bytes += kBytesToKeepAPage;
  bytes_ += bytes;
  if (!was_dropped_.empty() && was_dropped_[number % kNumbersNoted])
    bytes_made_again_ += bytes;
  if (bytes_ <= most_bytes_) return false;
  if (4 * std::exchange(bytes_made_again_, 0) > most_bytes_) {
    Spend({.bytes = static_cast<double>(most_bytes_)});
    most_bytes_ *= 2;
    return false;
  }
  was_dropped_.resize(kNumbersNoted);
  for (const int64_t old : held) was_dropped_[old % kNumbersNoted] = true;
  bytes_ = bytes;
  return true;
}

}  // namespace tc
