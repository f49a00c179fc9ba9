// Evaluates an expression in blocks, and only the elements that are asked for.
// So memory does not grow with the depth of an expression, and the slow tier
// can look at one element of a large result.
//
// Arithmetic says what a value is, and how each primitive acts on it. See
// IntegerArithmetic for the least example.
#ifndef ORACLE_EVALUATOR_H_
#define ORACLE_EVALUATOR_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "oracle/indices.h"
#include "oracle/node.h"

namespace tc {

// Whether to work ahead on an element's neighbours.
enum class Demand { kEveryElement, kFewElements };

template <typename Arithmetic>
class Evaluator {
 public:
  using Value = typename Arithmetic::Value;

  Evaluator(Arithmetic arithmetic, const Node& root, Demand demand)
      : arithmetic_(std::move(arithmetic)), root_(root), demand_(demand) {}

  const Arithmetic& arithmetic() const { return arithmetic_; }

  // At most kBlock elements.
  void Evaluate(const Indices& indices, Value* out) {
    Evaluate(root_, indices, ++requests_, out);
  }

 private:
  using Panel = typename Arithmetic::Panel;

  struct State {
    // A map with several users is computed once for each request.
    uint64_t request = 0;
    std::vector<Value> last;
    // Results that take a whole line to compute are kept, in pages.
    std::vector<std::vector<Value>> pages;
    int64_t packed_batch = -1;
    Panel packed;
  };

  // A block of values for as long as this lives.
  class Scratch {
   public:
    Scratch(Evaluator& owner, int64_t count) : owner_(owner) {
      if (owner.depth_ == owner.scratch_.size()) owner.scratch_.emplace_back();
      std::vector<Value>& values = owner.scratch_[owner.depth_++];
      if (std::ssize(values) < count) values.resize(count);
      data = values.data();
    }
    Scratch(const Scratch&) = delete;
    ~Scratch() { --owner_.depth_; }

    Value* data;

   private:
    Evaluator& owner_;
  };

  void Evaluate(const Node& node, const Indices& indices, uint64_t request,
                Value* out) {
    switch (node.kind) {
      case NodeKind::kTensor:
        return arithmetic_.Load(node, indices, out);
      case NodeKind::kConstant:
        std::fill_n(out, indices.count, arithmetic_.Constant(node));
        return;
      case NodeKind::kMap:
        return EvaluateMap(node, indices, request, out);
      case NodeKind::kView:
        return EvaluateView(node, indices, out);
      case NodeKind::kJoin:
        return EvaluateJoin(node, indices, out);
      default:
        return EvaluateByPages(node, indices, out);
    }
  }

  void EvaluateMap(const Node& node, const Indices& indices, uint64_t request,
                   Value* out) {
    const int64_t count = indices.count;
    Scratch scratch(*this, count * std::ssize(node.args));
    std::array<const Value*, 3> args = {};
    for (size_t i = 0; i < node.args.size(); ++i) {
      Value* values = scratch.data + i * count;
      args[i] = values;
      const Node& arg = *node.args[i];
      if (arg.kind != NodeKind::kMap || node.args[i].use_count() == 1) {
        Evaluate(arg, indices, request, values);
        continue;
      }
      State& state = states_[&arg];
      if (state.request == request) {
        std::copy_n(state.last.begin(), count, values);
      } else {
        Evaluate(arg, indices, request, values);
        state.request = request;
        state.last.assign(values, values + count);
      }
    }
    arithmetic_.Apply(node, args, count, out);
  }

  // Evaluates node at those sources that are below its size and not negative.
  void EvaluateSome(const Node& node, const int64_t* sources, int64_t shift,
                    int64_t count, Value* out) {
    std::array<int64_t, kBlock> inside;
    std::array<int16_t, kBlock> places;
    int64_t found = 0;
    for (int64_t i = 0; i < count; ++i) {
      const int64_t source = sources[i] - shift;
      if (source < 0 || source >= node.size) continue;
      inside[found] = source;
      places[found++] = static_cast<int16_t>(i);
    }
    if (found == 0) return;
    Scratch values(*this, found);
    Evaluate(node, Indices::Listed(inside.data(), found), ++requests_,
             values.data);
    for (int64_t i = 0; i < found; ++i) out[places[i]] = values.data[i];
  }

  void EvaluateView(const Node& node, const Indices& indices, Value* out) {
    std::array<int64_t, kBlock> sources;
    const int64_t count = indices.count;
    const Node& arg = *node.args[0];
    if (MapThroughView(node.view, indices, sources.data())) {
      Evaluate(arg, Indices::Listed(sources.data(), count), ++requests_, out);
    } else {
      std::fill_n(out, count, arithmetic_.Constant(node));
      EvaluateSome(arg, sources.data(), 0, count, out);
    }
  }

  void EvaluateJoin(const Node& node, const Indices& indices, Value* out) {
    std::array<int64_t, kBlock> sources;
    for (int64_t i = 0; i < indices.count; ++i) sources[i] = indices[i];
    int64_t start = 0;
    for (const auto& arg : node.args) {
      EvaluateSome(*arg, sources.data(), start, indices.count, out);
      start += arg->size;
    }
  }

  int64_t PageSize(const Node& node) const {
    if (demand_ == Demand::kFewElements) return 1;
    const int64_t lines =
        std::max<int64_t>(kBlock / std::max<int64_t>(node.length, 1), 1);
    if (node.kind == NodeKind::kScan) return lines * node.length;
    if (node.kind == NodeKind::kReduce)
      return node.cuts.size() > 2 ? kBlock : lines;
    // Enough rows to pay for packing the other side again.
    return node.b_rows * std::max<int64_t>(kBlock / node.b_rows, 32);
  }

  void EvaluateByPages(const Node& node, const Indices& indices, Value* out) {
    State& state = states_[&node];
    const int64_t page_size = PageSize(node);
    state.pages.resize((node.size + page_size - 1) / page_size);
    const Value* values = nullptr;
    int64_t begin = 0;
    for (int64_t i = 0; i < indices.count; ++i) {
      const int64_t index = indices[i];
      if (values == nullptr || index < begin || index >= begin + page_size) {
        std::vector<Value>& page = state.pages[index / page_size];
        begin = index - index % page_size;
        if (page.empty()) {
          page.resize(std::min(page_size, node.size - begin));
          FillPage(node, state, begin, page);
        }
        values = page.data();
      }
      out[i] = values[index - begin];
    }
  }

  void FillPage(const Node& node, State& state, int64_t begin,
                std::vector<Value>& page) {
    if (node.kind == NodeKind::kDots) return FillDots(node, state, begin, page);
    if (node.kind == NodeKind::kScan) return FillScan(node, begin, page);
    arithmetic_.WithAccumulator(node, [&](const auto& fresh) {
      FillReduction(node, fresh, begin, page);
    });
  }

  template <typename Visit>
  void Stream(const Node& node, int64_t begin, int64_t end, Visit visit) {
    Scratch values(*this, std::min(end - begin, kBlock));
    for (int64_t at = begin; at < end; at += kBlock) {
      const int64_t count = std::min(end - at, kBlock);
      Evaluate(node, Indices::Range(at, count), ++requests_, values.data);
      for (int64_t i = 0; i < count; ++i) visit(at + i, values.data[i]);
    }
  }

  template <typename Accumulator>
  void FillReduction(const Node& node, const Accumulator& fresh, int64_t begin,
                     std::vector<Value>& page) {
    const int64_t segments = std::ssize(node.cuts) - 1;
    const auto start = [&](int64_t i) {
      if (segments == 1) return (begin + i) * node.length;
      return (begin + i) / segments * node.length +
             node.cuts[(begin + i) % segments];
    };
    Accumulator accumulator = fresh;
    int64_t current = 0;
    int64_t end = start(1);
    const auto finish = [&] {
      page[current++] = accumulator.Result();
      accumulator = fresh;
    };
    Stream(*node.args[0], start(0), start(std::ssize(page)),
           [&](int64_t at, const Value& value) {
             for (; at >= end; end = start(current + 1)) finish();
             accumulator.Add(value);
           });
    for (int64_t left = std::ssize(page) - current; left > 0; --left) finish();
  }

  void FillScan(const Node& node, int64_t begin, std::vector<Value>& page) {
    const auto fresh = arithmetic_.NewSum(node);
    auto sum = fresh;
    int64_t line_start = begin - begin % node.length;
    Stream(*node.args[0], line_start, begin + std::ssize(page),
           [&](int64_t at, const Value& value) {
             if (at == line_start + node.length) {
               sum = fresh;
               line_start = at;
             }
             if (!node.exclusive) sum.Add(value);
             if (at >= begin) page[at - begin] = sum.Result();
             if (node.exclusive) sum.Add(value);
           });
  }

  void Pack(const Node& node, int side, int64_t first_row, int64_t rows,
            Panel& panel) {
    const Node& arg = *node.args[side];
    const int64_t length = node.length;
    panel.Reset(rows, length);
    int64_t row = 0;
    int64_t column = 0;
    Stream(arg, first_row * length, (first_row + rows) * length,
           [&](int64_t, const Value& value) {
             arithmetic_.Pack(arg, value, row, column, panel);
             if (++column == length) column = 0, ++row;
           });
  }

  void FillDots(const Node& node, State& state, int64_t begin,
                std::vector<Value>& page) {
    Panel a;
    const int64_t m = node.a_rows;
    const int64_t n = node.b_rows;
    if (demand_ == Demand::kFewElements) {
      Pack(node, 0, begin / n, 1, a);
      Pack(node, 1, begin / n / m * n + begin % n, 1, state.packed);
      page[0] = arithmetic_.Dot(a, 0, state.packed, 0);
      return;
    }
    // A broadcast side can be far larger than any tensor, so pack a little.
    const int64_t most_rows =
        std::max<int64_t>(64 * kBlock / std::max<int64_t>(node.length, 1), 1);
    const int64_t rows = std::ssize(page) / n;
    for (int64_t i = 0; i < rows; ++i) {
      const int64_t row = begin / n + i;
      if (i % most_rows == 0) {
        Pack(node, 0, row, std::min(most_rows, rows - i), a);
      }
      if (state.packed_batch != row / m) {
        state.packed_batch = row / m;
        Pack(node, 1, row / m * n, n, state.packed);
      }
      for (int64_t j = 0; j < n; ++j) {
        page[i * n + j] = arithmetic_.Dot(a, i % most_rows, state.packed, j);
      }
    }
  }

  Arithmetic arithmetic_;
  const Node& root_;
  Demand demand_;
  uint64_t requests_ = 0;
  std::unordered_map<const Node*, State> states_;
  std::deque<std::vector<Value>> scratch_;
  size_t depth_ = 0;
};

}  // namespace tc

#endif  // ORACLE_EVALUATOR_H_
