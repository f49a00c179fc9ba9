// Follows the Evaluator's requests down an expression, by their number alone.
#include "oracle/estimate.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "oracle/bounds/model.h"
#include "oracle/eval/evaluator.h"
#include "oracle/judge.h"
#include "oracle/numbers/precise.h"
#include "oracle/special/special.h"
#include "tensor/elements.h"

namespace tc {
namespace {

// Each node before its arguments. A recurrence is too deep for recursion.
std::vector<const Node*> UsersFirst(const Node& root) {
  std::vector<const Node*> order;
  std::unordered_set<const Node*> seen = {&root};
  std::vector<std::pair<const Node*, size_t>> path = {{&root, 0}};
  while (!path.empty()) {
    auto& [node, next] = path.back();
    if (next == node->args.size()) {
      order.push_back(node);
      path.pop_back();
    } else if (const Node* arg = node->args[next++].get();
               seen.insert(arg).second) {
      path.emplace_back(arg, 0);
    }
  }
  std::ranges::reverse(order);
  return order;
}

// Of the lines or blocks that a node works on whole, if it does.
std::optional<double> LineLength(const Node& node) {
  if (node.is<ReduceNode>()) return node.as<ReduceNode>().line.length;
  if (node.is<ScanNode>()) return node.as<ScanNode>().line.length;
  if (node.is<DotsNode>()) return node.as<DotsNode>().length;
  if (node.is<TransformNode>()) return node.as<TransformNode>().length;
  return std::nullopt;
}

class Estimate {
 public:
  Estimate(const Node& root, const Precision& precision, Demand demand)
      : precision_(precision),
        value_bytes_(ValueBytes(precision)),
        whole_(demand == Demand::kEveryElement) {
    const double wanted = whole_ ? SizeOf(root) : 1;
    cost.steps = wanted * OutputSteps(precision);
    requests_[&root].direct = wanted;
    for (const Node* node : UsersFirst(root)) Serve(*node);
  }

  Cost cost;
  // How many values of each special function are computed, in a fixed order.
  std::vector<std::pair<const Node*, double>> specials;

 private:
  // In elements. Those from pages are computed only once.
  struct Requests {
    double direct = 0;
    double from_pages = 0;
    // By maps, with the first map of the request that each came in.
    std::unordered_map<const Node*, double> shared;
  };

  static double SizeOf(const Node& node) {
    return static_cast<double>(node.size);
  }

  void Serve(const Node& node) {
    Requests requests = std::move(requests_[&node]);
    requests_.erase(&node);
    if (node.is<MapNode>() && !node.as<MapNode>().kept) {
      const double own = requests.direct + Paged(node, requests.from_pages);
      if (own > 0) requests.shared[&node] = own;
      return ServeMap(node, requests.shared);
    }
    double count = requests.direct + Total(requests.shared);
    if (node.is<MapNode>())
      return ServeMap(node, {{&node, Paged(node, count)}});
    if (LineLength(node)) count = Paged(node, count);
    if (count == 0) return;
    cost.steps += count * StepsOf(node);
    if (node.is<ViewNode>()) return ServeView(node, count);
    for (const auto& arg : node.args)
      requests_[arg.get()].direct += count * ReadsOf(node, *arg);
    cost.bytes += WorkspaceOf(node);
  }

  void ServeView(const Node& node, double count) {
    const Node& arg = *node.args[0];
    // The requests for one element mostly meet the same few of a broadcast.
    if (!whole_ && arg.size < node.size)
      count = std::ceil(count * SizeOf(arg) / SizeOf(node));
    Requests& requests = requests_[&arg];
    (IsReadInPages(node) ? requests.from_pages : requests.direct) += count;
  }

  static double Total(const std::unordered_map<const Node*, double>& shared) {
    double total = 0;
    for (const auto& entry : shared) total += entry.second;
    return total;
  }

  void ServeMap(const Node& node,
                const std::unordered_map<const Node*, double>& shared) {
    const double count = Total(shared);
    if (count == 0) return;
    cost.steps += count * StepsOf(node);
    if (IsSpecial(node.fn())) specials.emplace_back(&node, count);
    for (const auto& arg : node.args) {
      auto& passed = requests_[arg.get()].shared;
      passed.insert(shared.begin(), shared.end());
      if (arg.use_count() > 1 && !arg->args.empty())
        cost.bytes += std::min<double>(count, kBlock) * value_bytes_;
    }
  }

  double StepsOf(const Node& node) const {
    const double steps =
        ElementSteps(node, precision_) + InnerSteps(node, precision_);
    if (whole_ || !node.is<DotsNode>()) return steps;
    // A single product packs both of its rows.
    return steps + 2 * *LineLength(node) * OutputSteps(precision_);
  }

  // How many elements are computed and stored to serve that many.
  double Paged(const Node& node, double wanted) {
    if (wanted == 0) return 0;
    const bool by_lines = node.is<ScanNode>() || node.is<TransformNode>();
    const double each = by_lines ? *LineLength(node) : 1;
    const double count =
        whole_ ? SizeOf(node) : std::min(wanted * each, SizeOf(node));
    // A single element has a page, and an entry in a hash table, to itself.
    constexpr double kPageBytes = 96;
    cost.bytes +=
        count * (value_bytes_ + (whole_ || by_lines ? 0 : kPageBytes));
    return count;
  }

  // How many of an argument's elements one of the node's takes.
  double ReadsOf(const Node& node, const Node& arg) const {
    if (node.is<DotsNode>() && !whole_) return *LineLength(node);
    return SizeOf(arg) / SizeOf(node);
  }

  double WorkspaceOf(const Node& node) const {
    const double length = LineLength(node).value_or(0);
    const double number = NumberBytes(precision_.bits);
    if (node.is<DotsNode>()) {
      const double rows =
          whole_ ? static_cast<double>(node.as<DotsNode>().b_rows) + 1 : 2;
      return rows * length * number * (node.args[1]->rounds ? 2 : 1);
    }
    if (!node.is<TransformNode>()) return 0;
    // A block, its copies, and Bluestein's lines of up to 4 times its length.
    const bool pads = IsFourier(node.as<TransformNode>().transform) &&
                      !std::has_single_bit(static_cast<uint64_t>(length));
    return length * number * (pads ? 26 : 9);
  }

  Precision precision_;
  double value_bytes_;
  bool whole_;
  std::unordered_map<const Node*, Requests> requests_;
};

// Of the input that has the greatest.
double NonFiniteShare(const Node& root) {
  double share = 0;
  for (const Node* node : UsersFirst(root)) {
    if (!node->is<TensorNode>()) continue;
    const Tensor& tensor = *node->as<TensorNode>().tensor;
    if (!Is(tensor.dtype(), kInexact)) continue;
    const int64_t parts = PartCount(tensor);
    double count = 0;
    for (int64_t i = 0; i < parts; ++i)
      count += std::isfinite(ReadPart(tensor, i)) ? 0 : 1;
    if (count > 0) share = std::max(share, count / static_cast<double>(parts));
  }
  return share;
}

template <typename Real>
void RunSpecial(Fn fn, const std::array<double, 3>& args) {
  SpecialValueOf<Real>(fn, {args[0], args[1], args[2]}, kF32.epsilon());
}

// A series is short or long by its arguments, so a sample of them is tried.
double MeanSeriesSteps(const Node& node, const Precision& precision,
                       const WorkMeter& meter) {
  constexpr int64_t kSamples = 64;
  // Multiples of a large prime fall in step with no axis.
  constexpr int64_t kStride = 2147483647;
  Ints places = Iota(std::min(kSamples, node.size));
  for (int64_t& place : places) place = place * kStride % node.size;
  std::vector<Tensor> args;
  args.reserve(node.args.size());
  double calls = 1;
  for (const auto& arg : node.args) {
    args.push_back(QuickResult(Take(Flat(arg), 0, places), f64));
    if (arg->rounds) calls = 3;
  }
  const auto run = precision.is_multiple() ? RunSpecial<Precise>
                   : precision.bits > 53   ? RunSpecial<long double>
                                           : RunSpecial<double>;
  const double before = meter.spent();
  for (int64_t i = 0; i < std::ssize(places); ++i) {
    std::array<double, 3> values = {};
    for (size_t k = 0; k < args.size(); ++k) values[k] = args[k][i];
    run(node.fn(), values);
  }
  return calls * (meter.spent() - before) / static_cast<double>(places.size());
}

// The most matrix products on a path through an expression.
int DepthInProducts(const Node& node,
                    std::unordered_map<const Node*, int>& known) {
  if (const auto found = known.find(&node); found != known.end())
    return found->second;
  int depth = 0;
  for (const auto& arg : node.args)
    depth = std::max(depth, DepthInProducts(*arg, known));
  return known[&node] = depth + static_cast<int>(node.is<DotsNode>());
}

}  // namespace

bool GainsFromSampling(const std::vector<Expr>& references) {
  std::unordered_map<const Node*, int> known;
  return std::ranges::all_of(references, [&](const Expr& y) {
    return DepthInProducts(*y.node(), known) < 3;
  });
}

void ExpectEveryElement(const Node& root, const Precision& precision) {
  WorkMeter* meter = WorkMeter::Active();
  if (meter == nullptr) return;
  Estimate estimate(root, precision, Demand::kEveryElement);
  // Sampling is itself work, so the rest must fit first.
  meter->Expect(estimate.cost);
  for (const auto& [node, count] : estimate.specials) {
    // Fewer are as soon done as sampled.
    constexpr double kLeastSampled = 1024;
    if (count < kLeastSampled) continue;
    estimate.cost.steps += count * MeanSeriesSteps(*node, precision, *meter);
    meter->Expect(estimate.cost);
  }
}

void ExpectOneElement(const Node& root, const Precision& precision) {
  if (WorkMeter::Active() == nullptr) return;
  Expect(Estimate(root, precision, Demand::kFewElements).cost);
}

void ExpectTable(int64_t entries) {
  // The view keeps a copy.
  Expect(TableCost(2 * entries));
}

namespace {

Precision FastPrecision(const Model& model) {
  using Numbers = Precision::Numbers;
  return {model.numbers == kSigned  ? Numbers::kIntegers
          : model.numbers == kFloat ? Numbers::kReal
                                    : Numbers::kComplex,
          model.needs_long_double ? 64 : 53};
}

}  // namespace

double StepsOfFastTier(const Expr& reference, DType dtype) {
  const Model model(reference, dtype, Contract());
  return Estimate(*model.root, FastPrecision(model), Demand::kEveryElement)
      .cost.steps;
}

void ExpectFastTier(const Expr& reference, DType dtype) {
  if (WorkMeter::Active() == nullptr) return;
  const Model model(reference, dtype, Contract());
  Precision precision = FastPrecision(model);
  precision.non_finite = NonFiniteShare(*model.root);
  ExpectEveryElement(*model.root, precision);
}

}  // namespace tc
