// The router of a mixture of experts.
#include <algorithm>
#include <cmath>

#include "ops/common/layers.h"
#include "ops/core/families.h"
#include "oracle/grad/compounds.h"
#include "tensor/elements.h"

namespace tc {
namespace {

// 1 if a kernel's a can be at most its b, and else 0.
Expr MayBeAtMost(const Expr& a, const Expr& b) {
  const Expr holds = Map(Fn::kLessEqual, {a, b});
  return AsReal(Map(Fn::kMaximum, {holds, Map(Fn::kIsUnsure, {holds})}));
}

Expr Both(const Expr& a, const Expr& b) { return Map(Fn::kMinimum, {a, b}); }
Expr AllOfRow(const Expr& flags) { return Reduce(Reduction::kMin, flags, {1}); }

// Whether at most that many are 1 along the last axis.
Expr AreAtMost(const Expr& flags, int64_t count) {
  return AsReal(Less(Bounded(Sum(flags, {flags.rank() - 1}), Count(0)),
                     Count(static_cast<double>(count) + 0.5)));
}

// The places of the `count` greatest, the first of equals first.
Ints Best(const std::vector<double>& values, int64_t count) {
  Ints places = Iota(std::ssize(values));
  std::ranges::partial_sort(places, places.begin() + count, {}, [&](int64_t i) {
    return std::pair(-values[i], i);
  });
  places.resize(count);
  return places;
}

class Router {
 public:
  Router(const Inputs& in, const Attrs& attrs)
      : attrs_(attrs),
        tokens_(in[0].dim(0)),
        experts_(in[0].dim(1)),
        k_(attrs.Int("k")),
        groups_(attrs.Int("groups")),
        kept_(attrs.Int("kept_groups")),
        size_(experts_ / groups_),
        scores_(Kept(attrs.Text("scoring") == "softmax"
                         ? Softmax(in[0], {1})
                         : OrFromTheOtherGate(Map(Fn::kSigmoid, {in[0]}),
                                              /*is_tanh=*/false))),
        biased_(Kept(Sealed(scores_ + in[1]))) {}

  Exprs Exact() const {
    const Ints ids = ExactIds();
    return {WeightsOf(ids), AsReal(IntegerLiteral(ids, {tokens_, k_}))};
  }

  // A row that names no k different experts is wrong, whatever its scores.
  Exprs Given(const Tensor& answer) const {
    const Ints exact = ExactIds();
    Ints ids = IntegersOf(answer);
    for (int64_t at = 0; at < std::ssize(ids); at += k_) {
      Ints row(ids.begin() + at, ids.begin() + at + k_);
      std::ranges::sort(row);
      if (row.front() < 0 || row.back() >= experts_ ||
          std::ranges::adjacent_find(row) != row.end())
        std::copy_n(exact.begin() + at, k_, ids.begin() + at);
    }
    return {WeightsOf(ids),
            Select(IsRight(ids), IntegerLiteral(ids, answer.shape()),
                   IntegerLiteral(exact, answer.shape()))};
  }

 private:
  Ints ExactIds() const {
    const Tensor biased = QuickResult(biased_, f64);
    Ints ids;
    std::vector<double> row(experts_);
    for (int64_t token = 0; token < tokens_; ++token) {
      for (int64_t i = 0; i < experts_; ++i) {
        const double value = biased[token * experts_ + i];
        row[i] = std::isnan(value) ? 0 : value;
      }
      if (kept_ < groups_) DropWorseGroups(row);
      const Ints best = Best(row, k_);
      ids.insert(ids.end(), best.begin(), best.end());
    }
    return ids;
  }

  void DropWorseGroups(std::vector<double>& row) const {
    std::vector<double> merits(groups_);
    for (int64_t group = 0; group < groups_; ++group) {
      const std::vector<double> own(row.begin() + group * size_,
                                    row.begin() + (group + 1) * size_);
      for (const int64_t i : Best(own, attrs_.Int("group_top")))
        merits[group] += own[i];
    }
    const Ints order = Best(merits, groups_);
    for (const int64_t group : std::span(order).subspan(kept_))
      std::fill_n(row.begin() + group * size_, size_, -kInfinity);
  }

  Expr Picked(const Expr& x, Ints ids) const {
    for (int64_t i = 0; i < std::ssize(ids); ++i) ids[i] += i / k_ * experts_;
    return Reshape(Take(Flattened(x), 0, ids), {tokens_, k_});
  }

  Expr WeightsOf(const Ints& ids) const {
    Expr weights = Picked(scores_, ids);
    if (attrs_.Flag("renormalize")) {
      // DeepSeek's own code keeps the total off 0 so.
      const Expr total = Sealed(Sum(weights, {1}));
      weights = weights / Either(total, total + 1e-20);
    }
    return Rearrangeable(
        attrs_.Real("scale") == 1 ? weights : weights * attrs_.Real("scale"));
  }

  // 1 at those places of [tokens, count], each id over `per`.
  Expr Marks(const Ints& ids, int64_t count, int64_t per) const {
    Tensor marks(boolean, {tokens_, count});
    for (int64_t i = 0; i < std::ssize(ids); ++i)
      WriteInteger(marks, i / k_ * count + ids[i] / per, 1);
    return AsReal(Literal(std::move(marks)));
  }

  // [tokens, groups, 1]
  Expr Merits() const {
    const Expr grouped = Reshape(biased_, {tokens_, groups_, size_});
    const Expr first = Reduce(Reduction::kMax, grouped, {2});
    if (attrs_.Int("group_top") == 1) return Kept(first);
    const Expr before = Scan(Reduction::kMax, grouped, 2, /*exclusive=*/true);
    return Kept(
        Sealed(first + Reduce(Reduction::kMax, Both(grouped, before), {2})));
  }

  // [tokens, 1]: whether some scores within their errors give these experts.
  Expr IsRight(const Ints& ids) const {
    Expr is_right = Count(1);
    Expr rivals = Select(Marks(ids, experts_, 1), Count(-kInfinity), biased_);
    if (kept_ < groups_) {
      const Shape shape = {tokens_, groups_};
      const Expr own = Merits();
      const Expr others = Reshape(own, {tokens_, 1, groups_});
      const Expr must_stay =
          Reshape(AreAtMost(MayBeAtMost(own, others), kept_), shape);
      const Expr may_stay = Reshape(
          AreAtMost(IsZero(MayBeAtMost(others, own)), kept_ - 1), shape);
      const Expr is_named = Marks(ids, groups_, size_);
      const Expr stays = Kept(Map(Fn::kMaximum, {must_stay, is_named}));
      is_right = Both(AreAtMost(stays, kept_),
                      AllOfRow(Select(is_named, may_stay, Count(1))));
      rivals = Reshape(
          Select(Reshape(stays, {tokens_, groups_, 1}),
                 Reshape(rivals, {tokens_, groups_, size_}), Count(-kInfinity)),
          rivals.shape());
    }
    const Expr picked = Picked(biased_, ids);
    if (attrs_.Flag("sorted")) {
      const Expr worst_so_far =
          Scan(Reduction::kMin, picked, 1, /*exclusive=*/true);
      is_right = Both(is_right, AllOfRow(MayBeAtMost(picked, worst_so_far)));
    }
    return Kept(Both(is_right, MayBeAtMost(Reduce(Reduction::kMax, rivals, {1}),
                                           AllOfRow(picked))));
  }

  const Attrs& attrs_;
  int64_t tokens_;
  int64_t experts_;
  int64_t k_;
  int64_t groups_;
  int64_t kept_;
  int64_t size_;  // Of a group.
  Expr scores_;
  Expr biased_;
};

Op MoeRoute() {
  constexpr int64_t kMostGroups = 64;
  Op op = Shaped(
      "moe_route",
      {{"logits", "t e+"},
       {.name = "bias", .dims = "e", .role = Role::kFrozen, .dtype = f32}},
      {{.name = "weights", .dims = "t", .role = Role::kFrozen, .dtype = f32},
       {.name = "ids", .dims = "t", .role = Role::kFrozen, .dtype = i32}},
      {IntAttr("k", {1, 2, 2, 3, 4, 6, 8}, 1, 1 << 10),
       TextAttr("scoring", {"softmax", "sigmoid"}), FlagAttr("renormalize"),
       IntAttr("groups", {1, 1, 2, 4, 8}, 1, kMostGroups),
       IntAttr("kept_groups", {1, 1, 2, 3, 4}, 1, kMostGroups),
       OptIn(IntAttr("group_top", {2}, 1, 2)), OptIn(RealAttr("scale", {1.0})),
       OptIn(FlagAttr("sorted"))},
      [](const Inputs& in, const Attrs& attrs) {
        return Router(in, attrs).Exact();
      });
  op.judging.reference_given = [](const Inputs& in, const Attrs& attrs,
                                  const std::vector<Tensor>& outputs) {
    return Router(in, attrs).Given(outputs[1]);
  };
  op.judging.cost = 16;
  op.values.probed = true;
  op.values.narrow = [](const Form&, size_t, Domain& domain) {
    domain.KeepFinite();
  };
  // A bias decides nothing unless it is of the scores' size.
  op.values.hints = [](const Form&, size_t input, const Format&) {
    return input == 0 ? Hints{.likely = {-12, 12}, .safe_magnitude = 30}
                      : Hints{.likely = {-2, 2}, .safe_magnitude = 4};
  };
  op = Refining(std::move(op), [](const Form& form, Signature& signature) {
    static constexpr int64_t kExpertCounts[] = {8,   16,  32,  60,  64,
                                                128, 160, 256, 384, 512};
    const int64_t k = form.attrs.Int("k"), groups = form.attrs.Int("groups"),
                  kept = form.attrs.Int("kept_groups");
    Axis& e = signature.inputs[0][1];
    e.factor = groups;
    e.least =
        groups * std::max((k + kept - 1) / kept,
                          kept < groups ? form.attrs.Int("group_top") : 1);
    if (groups == 1) e.typical = kExpertCounts;
    signature.inputs[1][0] = e;
    signature.work = {{{signature.inputs[0][0]}, 1, 4 * groups * groups}};
    for (Axes& output : signature.outputs) output.push_back(Fixed(k));
  });
  return Requiring(std::move(op), "kept_groups must be at most groups",
                   [](const Attrs& attrs) {
                     return attrs.Int("kept_groups") <= attrs.Int("groups");
                   });
}

}  // namespace

std::vector<Op> RoutingOps() {
  return {MoeRoute().Means(
      "for logits [t, e], the `k` experts with the best `scoring(logits) + "
      "bias`, in any order, and their scores; see "
      "[routing](serving.md#mixtures-of-experts)")};
}

}  // namespace tc
