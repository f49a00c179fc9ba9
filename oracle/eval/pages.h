// Results that take a whole line to compute are kept, in pages.
#ifndef ORACLE_EVAL_PAGES_H_
#define ORACLE_EVAL_PAGES_H_

#include <boost/core/noinit_adaptor.hpp>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "oracle/expr/indices.h"
#include "oracle/expr/node.h"

namespace tc {

// Its values are all about to be set, so none is zeroed first.
template <typename T>
using Page = std::vector<T, boost::noinit_adaptor<std::allocator<T>>>;

// Whether to work ahead on an element's neighbours.
enum class Demand {
  kEveryElement,
  kSample,  // Many, but apart. Only a line that is read as one is worked on so.
  kFewElements,
};

// A value that is read through two views is computed twice, and in a deep
// formula that would double at each block.
inline bool IsDeepView(const Node& view) {
  constexpr int kMostViews = 4;
  return view.args[0]->is<MapNode>() && view.views_in_a_row > kMostViews;
}

// A row's statistic is computed once, not for each element that it meets.
inline bool IsReadInPages(const Node& view) {
  const Node& arg = *view.args[0];
  return IsDeepView(view) ||
         (arg.is<MapNode>() && !arg.joins_sums && 4 * arg.size <= view.size);
}

// To compute it again from its rows, which are kept, costs less than a page.
inline bool IsShortDot(const Node& node) {
  constexpr int64_t kMostTerms = 64;
  return node.is<DotsNode>() && node.as<DotsNode>().length <= kMostTerms;
}

inline constexpr int64_t kShortestRun = kBlock / 16;

// Whether a line of that length, which is being reduced, takes so many of a
// node's short sums that a sample had better compute them in runs.
inline bool IsMostlyRead(const Node& node, int64_t line) {
  const auto* reduce = node.if_is<ReduceNode>();
  return reduce != nullptr && line >= kBlock && line >= node.size / 1024 &&
         (reduce->cuts.size() > 2 || reduce->line.length <= kBlock / 4);
}

// Of one side of a dot product, at once.
inline constexpr int64_t kMostPacked = 1 << 22;

// How many of a node's elements are computed together.
int64_t PageSize(const Node& node, Demand demand);

// The same for a run of a sample's elements.
int64_t PageSizeInRuns(const Node& node);

// Says when a store should drop its pages. Pages that are asked for again
// after that raise its limit, so no order of reading costs more than a few
// times the work.
class PageLimit {
 public:
  // Counts a page that is about to be added. If this is true, all others go.
  bool IsFullFor(int64_t number, int64_t bytes, const Ints& held);

 private:
  int64_t most_bytes_ = int64_t{3} << 24;
  int64_t bytes_ = 0;
  int64_t bytes_made_again_ = 0;
  std::vector<bool> was_dropped_;
};

// A node's pages, or the packed rows of one of its arguments.
template <typename Content>
class PageStore {
 public:
  // For a store whose pages are mostly all asked for.
  void ExpectAll(int64_t count) {
    constexpr int64_t kMostListed = 1 << 18;
    if (count <= kMostListed) listed_.resize(count);
  }

  // fill(page) makes one that is not there. The result lasts until the next
  // call.
  template <typename Fill>
  Content& At(int64_t number, int64_t bytes, bool may_drop, const Fill& fill) {
    if (std::optional<Content>& page = Slot(number)) return *page;
    if (may_drop && limit_.IsFullFor(number, bytes, held_)) {
      for (const int64_t old : std::exchange(held_, {})) Slot(old).reset();
      hashed_.clear();
    }
    held_.push_back(number);
    Content& page = Slot(number).emplace();
    fill(page);
    return page;
  }

 private:
  std::optional<Content>& Slot(int64_t number) {
    return listed_.empty() ? hashed_[number] : listed_[number];
  }

  std::vector<std::optional<Content>> listed_;
  std::unordered_map<int64_t, std::optional<Content>> hashed_;
  Ints held_;
  PageLimit limit_;
};

}  // namespace tc

#endif  // ORACLE_EVAL_PAGES_H_
