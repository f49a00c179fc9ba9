#include "oracle/grad/gradient.h"

#include <unordered_map>

#include "oracle/grad/rules.h"

namespace tc {
namespace {

using NodePointer = std::shared_ptr<const Node>;

std::vector<NodePointer> SourcesOf(const Node& node) {
  if (!node.rule) return node.args;
  std::vector<NodePointer> sources;
  sources.reserve(node.rule->sources.size());
  for (const Expr& source : node.rule->sources)
    sources.push_back(source.node());
  return sources;
}

Expr PullBackJoin(const Node& join, size_t arg, const Expr& g) {
  int64_t begin = 0;
  for (size_t i = 0; i < arg; ++i) begin += join.args[i]->size;
  return Slice(g, 0, begin, begin + join.args[arg]->size);
}

class BackwardPass {
 public:
  explicit BackwardPass(const std::vector<Expr>& inputs) {
    for (const Expr& input : inputs) varies_[input.node().get()] = true;
  }

  void Seed(const Expr& output, const Expr& cotangent) {
    Visit(output.node());
    Add(output.node(), cotangent);
  }

  void Run() {
    for (size_t i = order_.size(); i-- > 0;) {
      const auto found = cotangents_.find(order_[i].get());
      if (found != cotangents_.end()) Step(order_[i], Expr(found->second));
    }
  }

  Expr GradientOf(const Expr& input) const {
    const auto found = cotangents_.find(input.node().get());
    return found == cotangents_.end() ? Constant(0, input.shape())
                                      : Reshape(found->second, input.shape());
  }

 private:
  // Returns whether the node depends on an input.
  bool Visit(const NodePointer& node) {
    if (const auto found = varies_.find(node.get()); found != varies_.end()) {
      return found->second;
    }
    bool varies = false;
    for (const NodePointer& source : SourcesOf(*node)) varies |= Visit(source);
    if (varies) order_.push_back(node);
    return varies_[node.get()] = varies;
  }

  void Add(const NodePointer& node, const Expr& part) {
    if (!varies_.at(node.get())) return;
    const Expr flat = Flat(part.node());
    const auto [entry, is_first] = cotangents_.try_emplace(node.get(), flat);
    if (!is_first) entry->second = entry->second + flat;
  }

  void Step(const NodePointer& node, const Expr& g) {
    if (const Rule* rule = node->rule.get()) {
      const std::vector<Expr> parts =
          rule->pull_back({node, rule->shape}, Reshape(g, rule->shape));
      for (size_t i = 0; i < parts.size(); ++i) {
        Add(rule->sources[i].node(), parts[i]);
      }
      return;
    }
    for (size_t i = 0; i < node->args.size(); ++i) {
      const NodePointer& arg = node->args[i];
      if (!varies_.at(arg.get())) continue;
      if (node->size == 0 || arg->size == 0) {
        // A kernel multiplies this 0 by steps that may have overflowed.
        Add(arg, Constant(0, {arg->size}));
      } else if (const auto part = PullBack(node, i, g)) {
        Add(arg, *part);
      }
    }
  }

  static std::optional<Expr> PullBack(const NodePointer& node, size_t arg,
                                      const Expr& g) {
    if (node->is<MapNode>()) return PullBackMap(Flat(node), arg, g);
    if (node->is<JoinNode>()) return PullBackJoin(*node, arg, g);
    if (const auto* view = node->if_is<ViewNode>())
      return PullBackView(*view, g);
    return PullBackLines(Flat(node), arg, g);
  }

  std::unordered_map<const Node*, bool> varies_;
  std::vector<NodePointer> order_;  // Each after its sources.
  std::unordered_map<const Node*, Expr> cotangents_;
};

// Whether it is a sum of products, or has one for a factor.
bool HasTerms(const Node& node, int depth = 0) {
  const Fn fn = node.fn();
  if (IsAddition(fn)) return node.has_computed_factors;
  constexpr int kMostDepth = 6;
  const bool passes = node.is<ViewNode>() || node.is<MapNode>();
  if (!passes || depth == kMostDepth) return false;
  if (fn == Fn::kMultiply && node.elementwise) {
    return std::ranges::any_of(
        node.args, [&](const auto& arg) { return HasTerms(*arg, depth + 1); });
  }
  return (fn == Fn::kIdentity || fn == Fn::kUnjudgedWhere ||
          fn == Fn::kNegative) &&
         HasTerms(*node.args[0], depth + 1);
}

}  // namespace

std::vector<Expr> Gradients(const std::vector<Expr>& outputs,
                            const std::vector<Expr>& cotangents,
                            const std::vector<Expr>& inputs) {
  BackwardPass pass(inputs);
  for (size_t i = 0; i < outputs.size(); ++i)
    pass.Seed(outputs[i], cotangents[i]);
  pass.Run();
  std::vector<Expr> gradients;
  gradients.reserve(inputs.size());
  for (const Expr& input : inputs) gradients.push_back(pass.GradientOf(input));
  return gradients;
}

Expr AsGradient(const Expr& gradient, bool of_one_step, double reach) {
  const Expr allowed =
      HasTerms(*gradient.node()) ? OrWithCommonFactor(gradient) : gradient;
  return Finish({.kind = MapNode(),
                 .size = gradient.node()->size,
                 .args = {allowed.node()},
                 .regime = of_one_step ? Regime::kSlope : Regime::kGradient,
                 .underflow_reach = reach},
                gradient.shape());
}

Expr DifferentiatedAs(
    const Expr& value, const std::vector<Expr>& sources,
    const std::function<Expr(const std::vector<Expr>&)>& formula) {
  return WithRule(value, sources, [=](const Expr&, const Expr& g) {
    std::vector<Expr> own;
    own.reserve(sources.size());
    for (const Expr& source : sources) own.push_back(Distinct(source));
    return Gradients({formula(own)}, {g}, own);
  });
}

Expr Detached(const Expr& x) {
  return WithRule(Map(Fn::kIdentity, {x}), {},
                  [](const Expr&, const Expr&) { return std::vector<Expr>(); });
}

Expr WithRule(const Expr& value, std::vector<Expr> sources,
              decltype(Rule::pull_back) pull_back, bool is_softmax_of_rows) {
  Node node = *value.node();
  node.sealed = true;
  node.rule = std::make_shared<const Rule>(
      Rule{std::move(sources), std::move(pull_back), value.shape(),
           is_softmax_of_rows});
  return Finish(std::move(node), value.shape());
}

}  // namespace tc
