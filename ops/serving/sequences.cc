#include "ops/serving/sequences.h"

#include "ops/serving/heads.h"
#include "oracle/grad/compounds.h"

namespace tc {
namespace {

Expr TimesScale(const Expr& x, const Attrs& attrs, const char* name) {
  return attrs.Real(name) == 1 ? x : x * attrs.Real(name);
}

// [g, h/g * m, n]: the heads of a group are more rows for the same keys.
Expr ScoresOfSequence(const AttendedSequence& one, const Attrs& attrs) {
  const int64_t m = one.q.dim(0), h = one.q.dim(1), n = one.k.dim(0),
                g = one.k.dim(1);
  const Shape grouped = {g, h / g * m, n};
  Expr scores = ScaledDots(
      Reshape(Transpose(one.q, {1, 0, 2}), {g, grouped[1], one.q.dim(2)}),
      TimesScale(Transpose(one.k, {1, 0, 2}), attrs, "k_scale"),
      attrs.Real("scale"));
  if (const double cap = attrs.Real("softcap"); cap > 0)
    scores = SoftCapped(scores, cap);
  const VisibleKeys sight(attrs, /*bottom_right=*/true, m, n);
  if (sight.First(m - 1) == 0 && sight.End(0) == n) return scores;
  return Reshape(Reshape(scores, {h, m, n}) + BandMask(sight, m, n), grouped);
}

// Of queries that each see a key.
void Attend(const AttendedSequence& one, const std::optional<Expr>& sinks,
            const Attrs& attrs, Exprs& ys, Exprs* log_sums) {
  const int64_t m = one.q.dim(0), h = one.q.dim(1), g = one.k.dim(1),
                e = one.v.dim(2);
  Expr scores = ScoresOfSequence(one, attrs);
  Expr values = TimesScale(Transpose(one.v, {1, 0, 2}), attrs, "v_scale");
  if (sinks) {
    // A sink is one more key, whose value is 0.
    const Expr column = Broadcast(Reshape(*sinks, {h, 1}), {h, m});
    scores = Concat({scores, Reshape(column, {g, h / g * m, 1})}, 2);
    values = Concat({values, Constant(0, {g, 1, e})}, 1);
  }
  ys.push_back(
      Transpose(Reshape(SoftmaxAverage(scores, values), {h, m, e}), {1, 0, 2}));
  if (log_sums == nullptr) return;
  const Expr lse = LogSumExp(scores, {2});
  log_sums->push_back(
      SwapLastTwo(Reshape(UnjudgedWhere(lse, NotFinite(lse)), {h, m})));
}

int64_t BlindCount(const AttendedSequence& one, const Attrs& attrs) {
  const int64_t m = one.q.dim(0);
  const VisibleKeys sight(attrs, /*bottom_right=*/true, m, one.k.dim(0));
  int64_t count = 0;
  while (count < m && sight.IsBlind(count)) ++count;
  return count;
}

}  // namespace

Exprs AttendToEach(const std::vector<AttendedSequence>& sequences,
                   const std::optional<Expr>& sinks, const Attrs& attrs,
                   bool with_lse) {
  const int64_t h = sequences[0].q.dim(1), e = sequences[0].v.dim(2);
  // A sum, so that it may have either sign.
  Expr zero = Count(0) + Count(0);
  // A kernel may scale a sink by log2(e).
  if (sinks)
    zero = UnjudgedWhere(
        zero, Reshape(Map(Fn::kIsNan, {Map(Fn::kHeadroom, {*sinks, Count(2)})}),
                      {h, 1}));
  const Expr of_nothing =
      sinks
          ? Reshape(LogSumExp(Reshape(Map(Fn::kHeadroom,
                                          {*sinks * Count(1), Count(2)}),
                                      {h, 1}),
                              {1}),
                    {h})
          : Count(attrs.Text("blind") == "zeros_inf" ? kInfinity : -kInfinity);
  Exprs ys;
  Exprs log_sums;
  for (const AttendedSequence& one : sequences) {
    const int64_t m = one.q.dim(0);
    const int64_t blind = BlindCount(one, attrs);
    if (blind > 0 || ys.empty()) {
      ys.push_back(Broadcast(zero, {blind, h, e}));
      log_sums.push_back(Broadcast(of_nothing, {blind, h}));
    }
    if (blind < m) {
      Attend({Slice(one.q, 0, blind, m), one.k, one.v}, sinks, attrs, ys,
             with_lse ? &log_sums : nullptr);
    }
  }
  if (!with_lse) return {Concat(ys, 0)};
  return {Concat(ys, 0), Concat(log_sums, 0)};
}

std::vector<AttrSpec> SequenceAttrs() {
  return {ScoreScaleAttr(),
          FlagAttr("causal"),
          OptIn(WindowAttr()),
          OptIn(NonNegativeAttr("softcap", {0.0})),
          OptIn(NonNegativeAttr("k_scale", {1.0})),
          OptIn(NonNegativeAttr("v_scale", {1.0})),
          OptIn(TextAttr("blind", {"zeros", "zeros_inf", "never"}))};
}

int64_t KeysNeeded(int64_t queries, const Attrs& attrs) {
  return attrs.Flag("causal") || attrs.Int("window") > 0
             ? queries
             : std::min<int64_t>(queries, 1);
}

}  // namespace tc
