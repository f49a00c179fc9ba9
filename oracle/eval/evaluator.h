// Evaluates an expression in blocks, and only the elements that are asked for.
// So memory does not grow with the depth of an expression, and the slow tier
// can look at one element of a large result.
//
// Arithmetic says what a value is, and how each primitive acts on it. See
// IntegerArithmetic for the least example.
#ifndef ORACLE_EVAL_EVALUATOR_H_
#define ORACLE_EVAL_EVALUATOR_H_

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <variant>
#include <vector>

#include "oracle/eval/dots.h"
#include "oracle/eval/lines.h"
#include "oracle/eval/pages.h"
#include "oracle/eval/scratch.h"
#include "oracle/expr/indices.h"
#include "oracle/expr/node.h"
#include "oracle/numbers/library.h"

namespace tc {

// An arithmetic with Terms bounds a sum of sums as one sum.
template <typename Arithmetic>
struct TermsOf {
  using Type = std::monostate;
};
template <typename Arithmetic>
  requires requires { typename Arithmetic::Terms; }
struct TermsOf<Arithmetic> {
  using Type = typename Arithmetic::Terms;
};

template <typename Value>
Precision PrecisionOf(const Value& x) {
  using enum Precision::Numbers;
  if constexpr (!std::is_class_v<Value>) {
    return {kIntegers, 64};
  } else if constexpr (requires { x.low; }) {
    return {kReal, BitsOf(x.low)};
  } else {
    return {kComplex, BitsOf(x.radius)};
  }
}

template <typename Arithmetic>
class Evaluator {
 public:
  using Value = typename Arithmetic::Value;

  Evaluator(Arithmetic arithmetic, const Node& root, Demand demand)
      : arithmetic_(std::move(arithmetic)), root_(root), demand_(demand) {}

  const Arithmetic& arithmetic() const { return arithmetic_; }

  // At most kBlock elements.
  void Evaluate(const Indices& indices, Value* out) {
    if (requests_ == 0 && root_.stages > 0) {
      std::unordered_set<const Node*> seen;
      ComputeStages(root_, seen);
    }
    Evaluate(root_, indices, ++requests_, out);
    if constexpr (requires { &Arithmetic::AsResults; })
      arithmetic_.AsResults({out, out + indices.count});
  }

  // Calls visit(first index, values) for each block.
  template <typename T = Value, typename Visit>
  void StreamBlocks(const Node& node, int64_t begin, int64_t end, Visit visit) {
    const Scratch<T> values(std::min(end - begin, kBlock));
    const int64_t outer =
        std::exchange(longest_stream_, std::max(longest_stream_, end - begin));
    for (int64_t at = begin; at < end; at += kBlock) {
      const int64_t count = std::min(end - at, kBlock);
      Evaluate(node, Indices::Range(at, count), ++requests_, values.data);
      visit(at, std::span<const T>(values.data, count));
    }
    longest_stream_ = outer;
  }

  template <typename Visit>
  void Stream(const Node& node, int64_t begin, int64_t end, Visit visit) {
    StreamBlocks(node, begin, end,
                 [&](int64_t at, std::span<const Value> values) {
                   for (const Value& value : values) visit(at++, value);
                 });
  }

 private:
  using Panel = typename Arithmetic::Panel;
  using Terms = typename TermsOf<Arithmetic>::Type;
  static constexpr bool kJoinsSums = !std::is_same_v<Terms, std::monostate>;

  // T is Value or Terms, here and below.
  template <typename T>
  struct State {
    // A node with several users is computed once for each request.
    uint64_t request = 0;
    std::vector<T> last;
    // Results that take a whole line to compute are kept, in pages.
    PageStore<Page<T>> pages;
    PageStore<Page<T>> pages_of_runs;  // In a sample.
    DotProducts<Arithmetic, T> dots;
  };

  template <typename T>
  using States = std::unordered_map<const Node*, State<T>>;

  template <typename T>
  State<T>& StateOf(const Node& node) {
    return std::get<States<T>>(states_)[&node];
  }

  void SpendOn(const Node& node, int64_t count) const {
    if (meter_ == nullptr) return;
    meter_->Spend(static_cast<double>(count) * ElementSteps(node, precision_));
  }

  void Evaluate(const Node& node, const Indices& indices, uint64_t request,
                Value* out) {
    if constexpr (kJoinsSums) {
      if (node.joins_sums) {
        const Scratch<Terms> sums(indices.count);
        EvaluateSum(node, indices, request, sums.data);
        for (int64_t i = 0; i < indices.count; ++i)
          out[i] = arithmetic_.Close(node, sums.data[i]);
        return;
      }
    }
    if (const auto* tensor = node.if_is<TensorNode>()) {
      SpendOn(node, indices.count);
      arithmetic_.Load(*tensor, indices, out);
    } else if (const auto* constant = node.if_is<ConstantNode>()) {
      SpendOn(node, indices.count);
      std::fill_n(out, indices.count, arithmetic_.Constant(*constant));
    } else if (node.is<MapNode>() && !node.as<MapNode>().kept) {
      EvaluateMap(node, indices, request, out);
    } else {
      EvaluateOther(node, indices, out);
    }
  }

  void Evaluate(const Node& node, const Indices& indices, uint64_t request,
                Terms* out) {
    if (node.open_sum) return EvaluateSum(node, indices, request, out);
    const Scratch<Value> values(indices.count);
    Evaluate(node, indices, request, values.data);
    for (int64_t i = 0; i < indices.count; ++i)
      out[i] = Terms::Of(values.data[i]);
  }

  // An input has no errors, so its values alone will do.
  void Evaluate(const Node& node, const Indices& indices, uint64_t /*request*/,
                double* out) {
    SpendOn(node, indices.count);
    arithmetic_.LoadPlain(node, indices, out);
  }

  void EvaluateSum(const Node& node, const Indices& indices, uint64_t request,
                   Terms* out) {
    if (!node.is<MapNode>()) return EvaluateOther(node, indices, out);
    SpendOn(node, indices.count);
    EvaluateShared(node.args.back(), indices, request, out);
    const bool negates =
        node.fn() == Fn::kSubtract || node.fn() == Fn::kNegative;
    for (int64_t i = 0; negates && i < indices.count; ++i) out[i].Negate();
    if constexpr (requires { &Arithmetic::RoundPart; }) {
      for (int64_t i = 0; node.fn() == Fn::kRoundedTo && i < indices.count; ++i)
        arithmetic_.RoundPart(node, out[i]);
    }
    if (node.args.size() == 1) return;
    const Scratch<Terms> first(indices.count);
    EvaluateShared(node.args[0], indices, request, first.data);
    for (int64_t i = 0; i < indices.count; ++i) out[i].Add(first.data[i]);
  }

  template <typename T>
  void EvaluateShared(const std::shared_ptr<const Node>& node,
                      const Indices& indices, uint64_t request, T* out) {
    if (node->args.empty() || node.use_count() == 1) {
      return Evaluate(*node, indices, request, out);
    }
    State<T>& state = StateOf<T>(*node);
    if (state.request == request) {
      std::copy_n(state.last.begin(), indices.count, out);
    } else {
      Evaluate(*node, indices, request, out);
      state.request = request;
      state.last.assign(out, out + indices.count);
    }
  }

  // Whether it has one value for all the indices, as a row's statistic may.
  static bool IsUniform(const Node& node, const Indices& indices) {
    const auto* view = node.if_is<ViewNode>();
    if (view == nullptr || view->axes.back().stride != 0)
      return node.is<ConstantNode>();
    return RunThroughView(view->axes, indices).has_value();
  }

  void EvaluateMap(const Node& node, const Indices& indices, uint64_t request,
                   Value* out) {
    const int64_t count = indices.count;
    SpendOn(node, count);
    if constexpr (requires { &Arithmetic::Copies; }) {
      if (arithmetic_.Copies(node))
        return EvaluateShared(node.args[0], indices, request, out);
    }
    const Scratch<Value> scratch(count * std::ssize(node.args));
    BlocksOfArguments<Value> args = {scratch.data, count, 0};
    for (size_t i = 0; i < node.args.size(); ++i) {
      const Node& arg = *node.args[i];
      Value* values = scratch.data + i * count;
      if (count > kWidestVector && IsUniform(arg, indices)) {
        args.uniform |= 1u << i;
        SpendOn(arg, count - kWidestVector);
        Evaluate(arg, {indices.list, indices.begin, kWidestVector}, ++requests_,
                 values);
      } else {
        EvaluateShared(node.args[i], indices, request, values);
      }
    }
    arithmetic_.Apply(node, args, out);
  }

  template <typename T>
  void EvaluateOther(const Node& node, const Indices& indices, T* out) {
    if (node.is<ViewNode>()) return EvaluateView(node, indices, out);
    if (node.is<JoinNode>()) return EvaluateJoin(node, indices, out);
    EvaluateByPages(node, indices, out);
  }

  // At other indices than the request in hand has.
  template <typename T>
  void EvaluateApart(const Node& node, const Indices& indices, bool in_pages,
                     T* out) {
    if (in_pages) return EvaluateByPages(node, indices, out);
    Evaluate(node, indices, ++requests_, out);
  }

  // Evaluates node at those sources that are below its size and not negative.
  template <typename T>
  void EvaluateSome(const Node& node, const int64_t* sources, int64_t shift,
                    int64_t count, T* out, bool in_pages = false) {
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
    const Scratch<T> values(found);
    EvaluateApart(node, Indices::Listed(inside.data(), found), in_pages,
                  values.data);
    for (int64_t i = 0; i < found; ++i) out[places[i]] = values.data[i];
  }

  template <typename T>
  void EvaluateView(const Node& node, const Indices& indices, T* out) {
    constexpr bool kValues = std::is_same_v<T, Value>;
    std::array<int64_t, kBlock> sources;
    const int64_t count = indices.count;
    const Node& arg = *node.args[0];
    const auto& view = node.as<ViewNode>();
    SpendOn(node, count);
    const bool in_pages = kValues ? IsReadInPages(node) : IsDeepView(node);
    if (const std::optional<Indices> run = RunThroughView(view.axes, indices)) {
      EvaluateApart(arg, *run, in_pages, out);
      std::fill(out + run->count, out + count, T(out[0]));
      return;
    }
    if (!MapThroughView(view.axes, indices, sources.data())) {
      if constexpr (kValues) {
        std::fill_n(out, count, arithmetic_.Constant({view.fill}));
      } else {
        std::fill_n(out, count, Terms::Of(arithmetic_.Constant({view.fill})));
      }
      return EvaluateSome(arg, sources.data(), 0, count, out, IsDeepView(node));
    }
    EvaluateApart(arg, Indices::Listed(sources.data(), count), in_pages, out);
  }

  template <typename T>
  void EvaluateJoin(const Node& node, const Indices& indices, T* out) {
    std::array<int64_t, kBlock> sources;
    SpendOn(node, indices.count);
    int64_t least = node.size;
    int64_t most = -1;
    for (int64_t i = 0; i < indices.count; ++i) {
      sources[i] = indices[i];
      least = std::min(least, sources[i]);
      most = std::max(most, sources[i]);
    }
    int64_t start = 0;
    for (const auto& arg : node.args) {
      if (indices.list == nullptr && least >= start && most < start + arg->size)
        return Evaluate(*arg, Indices::Range(least - start, indices.count),
                        ++requests_, out);
      if (most >= start && least < start + arg->size)
        EvaluateSome(*arg, sources.data(), start, indices.count, out);
      start += arg->size;
    }
  }

  void ComputeStages(const Node& node, std::unordered_set<const Node*>& seen) {
    if (node.stages == 0 || !seen.insert(&node).second) return;
    for (const auto& arg : node.args) ComputeStages(*arg, seen);
    if (node.is<MapNode>() && node.as<MapNode>().staged)
      Stream(node, 0, node.size, [](int64_t, const Value&) {});
  }

  template <typename T>
  void EvaluateByPages(const Node& node, const Indices& indices, T* out) {
    State<T>& state = StateOf<T>(node);
    const bool is_run =
        demand_ == Demand::kSample &&
        ((indices.list == nullptr && indices.count >= kShortestRun) ||
         IsMostlyRead(node, longest_stream_));
    const int64_t page_size =
        is_run ? PageSizeInRuns(node) : PageSize(node, demand_);
    if (page_size == 1 && demand_ == Demand::kSample && IsShortDot(node)) {
      Page<T> one(1);
      for (int64_t i = 0; i < indices.count; ++i) {
        FillDots(node, state, indices[i], one);
        out[i] = one[0];
      }
      return;
    }
    auto& pages = is_run ? state.pages_of_runs : state.pages;
    if (demand_ == Demand::kEveryElement)
      pages.ExpectAll((node.size + page_size - 1) / page_size);
    // To compute a stage again could take more stack than there is.
    const bool may_drop = root_.stages == 0;
    for (int64_t i = 0; i < indices.count;) {
      const int64_t begin = indices[i] - indices[i] % page_size;
      const int64_t end = std::min(begin + page_size, node.size);
      const Page<T>& page =
          pages.At(begin / page_size, (end - begin) * value_bytes_, may_drop,
                   [&](Page<T>& blank) {
                     blank.resize(end - begin);
                     FillPage(node, state, begin, blank);
                   });
      const T* values = page.data();
      if (const int64_t* list = indices.list) {
        for (; i < indices.count && list[i] >= begin && list[i] < end; ++i)
          out[i] = values[list[i] - begin];
      } else {
        const int64_t count = std::min(end - indices[i], indices.count - i);
        std::copy_n(values + (indices[i] - begin), count, out + i);
        i += count;
      }
    }
  }

  template <typename T>
  void FillPage(const Node& node, State<T>& state, int64_t begin,
                Page<T>& page) {
    if (node.is<DotsNode>()) return FillDots(node, state, begin, page);
    const Indices all = Indices::Range(begin, std::ssize(page));
    if (node.is<MapNode>() && (node.joins_sums || std::is_same_v<T, Terms>))
      return Evaluate(node, all, ++requests_, page.data());
    if (!node.is<MapNode>()) SpendOn(node, all.count);
    if constexpr (std::is_same_v<T, Terms>) {
      FillReduction<Terms>(*this, node, Terms(), begin, page);
    } else if (node.is<MapNode>()) {
      EvaluateMap(node, all, ++requests_, page.data());
    } else if (node.is<TransformNode>()) {
      FillBlocks(*this, node, begin, page);
    } else {
      const auto* scan = node.if_is<ScanNode>();
      const LineReduction& line =
          scan != nullptr ? scan->line : node.as<ReduceNode>().line;
      arithmetic_.WithAccumulator(line, *node.args[0], [&](const auto& fresh) {
        if (scan != nullptr) return FillScan(*this, node, fresh, begin, page);
        Reduce(node, fresh, begin, page);
      });
    }
  }

  template <typename Accumulator>
  void Reduce(const Node& node, const Accumulator& fresh, int64_t begin,
              Page<Value>& page) {
    if constexpr (requires(Accumulator own) {
                    own.AddAll(std::span<const double>());
                  }) {
      if (arithmetic_.IsPlainInput(*node.args[0]))
        return FillReduction<double>(*this, node, fresh, begin, page);
    }
    FillReduction<Value>(*this, node, fresh, begin, page);
  }

  template <typename T>
  void FillDots(const Node& node, State<T>& state, int64_t begin,
                Page<T>& page) {
    const auto pack = [&](int side, int64_t first, int64_t rows, Panel& panel) {
      Pack(*this, node, side, first, rows, panel);
    };
    const auto& dots = node.as<DotsNode>();
    SpendOn(node, std::ssize(page));
    if (demand_ == Demand::kEveryElement || page.size() > 1)
      return state.dots.FillRows(arithmetic_, dots, pack, begin / dots.b_rows,
                                 page);
    page[0] = state.dots.One(arithmetic_, dots, pack, begin,
                             dots.length * value_bytes_ / 2);
  }

  Arithmetic arithmetic_;
  const Node& root_;
  Demand demand_;
  WorkMeter* meter_ = WorkMeter::Active();
  Precision precision_ = PrecisionOf(Value());
  int64_t value_bytes_ = static_cast<int64_t>(ValueBytes(precision_));
  uint64_t requests_ = 0;
  int64_t longest_stream_ = 0;  // Of those that are under way.
  std::tuple<States<Value>, States<Terms>> states_;
};

}  // namespace tc

#endif  // ORACLE_EVAL_EVALUATOR_H_
