#include "ops/common/layers.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ops/core/validate.h"
#include "oracle/grad/gradient.h"

namespace tc {
namespace {

// The Specials that the inputs hold.
unsigned SpecialsIn(const Inputs& in) {
  unsigned found = 0;
  for (const Expr& input : in) {
    const Tensor* x = TensorOf(input);
    if (x == nullptr || !Is(x->dtype(), kInexact) || AllFinite(*x)) continue;
    for (int64_t part = 0; part < PartCount(*x); ++part) {
      const double value = ReadPart(*x, part);
      if (std::isnan(value)) found |= kNans;
      if (std::isinf(value))
        found |= value < 0 ? kMinusInfinity : kPlusInfinity;
    }
  }
  return found;
}

}  // namespace

Op Shaped(const char* name, Entries inputs, Entries outputs,
          std::vector<AttrSpec> attrs,
          decltype(JudgingRules::reference) reference) {
  Op op = Build({.name = name,
                 .inputs = std::move(inputs),
                 .outputs = std::move(outputs),
                 .reference = std::move(reference)});
  op.schema.attrs = std::move(attrs);
  return op;
}

Op Layer(Op op, unsigned judged, int cost) {
  op.values.probed = true;
  op.judging.cost = cost;
  op.judging.cost_of_gradients = 4 * cost;
  op.judging.reference = [own = op.judging.reference,
                          outputs = op.schema.outputs,
                          judged](const Inputs& in, const Attrs& attrs) {
    Exprs results = own(in, attrs);
    const bool spoilt = (SpecialsIn(in) & ~judged) != 0;
    for (size_t i = 0; i < results.size(); ++i) {
      if (!outputs.at(i).is_data()) continue;
      results[i] =
          Rearrangeable(spoilt ? UnjudgedWhere(results[i], 1) : results[i]);
    }
    return results;
  };
  op.values.hints = [own = op.values.hints, judged](const Form& form,
                                                    size_t input,
                                                    const Format& accumulate) {
    Hints hints = own ? own(form, input, accumulate) : Hints();
    hints.safe_magnitude =
        std::min(hints.safe_magnitude, std::pow(accumulate.max, 0.2));
    hints.safe_specials &= judged;
    return hints;
  };
  return op;
}

Op SummingAlong(Op op, size_t input, int axis) {
  op.values.hints = [input, axis](const Form& form, size_t,
                                  const Format& accumulate) {
    const int64_t terms =
        form.shapes[input][axis < 0 ? axis + form.rank(input) : axis];
    return Accumulating(accumulate, static_cast<double>(terms), 2);
  };
  return op;
}

Op Hinting(Op op, size_t input, const Hints& hints) {
  op.values.hints = [others = op.values.hints, input, hints](
                        const Form& form, size_t asked,
                        const Format& accumulate) {
    if (asked == input) return hints;
    return others ? others(form, asked, accumulate) : Hints();
  };
  return op;
}

Op Requiring(Op op, const char* rule, bool (*holds)(const Attrs&)) {
  op.shapes.output_shapes = [rule, holds, own = op](const Form& form) {
    if (!holds(form.attrs)) Fail(rule);
    return OutputShapes(own, form);
  };
  return op;
}

Op IndicesFrom(size_t first, Op op) {
  op.schema.output_dtypes = [first, count = op.schema.outputs.size()](
                                const Form&, DType data) {
    std::vector dtypes(first, data);
    dtypes.resize(count, i64);
    return dtypes;
  };
  return op;
}

Op Refining(Op op, const std::function<void(const Form&, Signature&)>& refine) {
  op.shapes.signature = [own = op.shapes.signature, refine](const Form& form) {
    Signature signature = own(form);
    refine(form, signature);
    return signature;
  };
  return op;
}

Op Within(Op op, size_t input, const std::function<Range(const Form&)>& range) {
  op.values.narrow = [others = op.values.narrow, input, range](
                         const Form& form, size_t asked, Domain& domain) {
    if (others) others(form, asked, domain);
    if (asked != input) return;
    const Range ends = range(form);
    domain.KeepRange(ends.low, ends.high);
  };
  return op;
}

Op WithReduction(
    Op op, const std::function<int64_t(const Inputs&, const Attrs&)>& count) {
  op.values.least_probed = 4;  // Most of its cases have one result.
  op.schema.attrs.push_back(TextAttr("reduction", {"none", "sum", "mean"}));
  op.judging.reference = [own = op.judging.reference, count](
                             const Inputs& in, const Attrs& attrs) -> Exprs {
    const Expr each = own(in, attrs)[0];
    const std::string& reduction = attrs.Text("reduction");
    if (reduction == "none") return {each};
    if (reduction == "sum") return {Total(each)};
    const Expr terms = Flattened(each);
    // Libraries give NaN or 0 for a mean of nothing.
    if (count && count(in, attrs) == 0)
      return {UnjudgedWhere(Total(each), 1) + Count(kNan)};
    return {Reshape(count ? Over(Reduce(Reduction::kScaledSum, terms, {0}),
                                 Counted(count(in, attrs)))
                          : Mean(terms, {0}),
                    {})};
  };
  return Refining(std::move(op), [](const Form& form, Signature& signature) {
    if (form.attrs.Text("reduction") != "none") signature.outputs[0].clear();
  });
}

Expr InFullPrecision(const Expr& y, const Expr& x) {
  return AsIfOf(y, FormOf({x}, {}).dtypes[0] == f64 ? f64 : f32);
}

Expr AnyOf(const Exprs& sources, const std::vector<Way>& ways) {
  Expr y = ways[0](sources);
  for (const Way& way : std::span(ways).subspan(1)) y = Either(y, way(sources));
  return WithRule(y, sources, [sources, ways](const Expr&, const Expr& g) {
    Exprs with_cotangent = sources;
    with_cotangent.push_back(g);
    Exprs parts;
    for (size_t i = 0; i < sources.size(); ++i) {
      std::vector<Way> slopes;
      slopes.reserve(ways.size());
      for (const Way& way : ways) {
        slopes.emplace_back([way, i](const Exprs& all) {
          Exprs own(all.begin(), all.end() - 1);
          own[i] = Distinct(own[i]);
          return Gradients({way(own)}, {all.back()}, {own[i]})[0];
        });
      }
      parts.push_back(AnyOf(with_cotangent, slopes));
    }
    return parts;
  });
}

Exprs Pieces(const Expr& x, std::span<const int64_t> extents) {
  if (extents.size() < 2) return Exprs(extents.size(), x);
  const auto first = extents.first(extents.size() / 2);
  const int64_t middle = std::reduce(first.begin(), first.end());
  Exprs pieces = Pieces(Distinct(Slice(x, 0, 0, middle)), first);
  const Exprs rest = Pieces(Distinct(Slice(x, 0, middle, x.dim(0))),
                            extents.subspan(first.size()));
  pieces.insert(pieces.end(), rest.begin(), rest.end());
  return pieces;
}

Exprs Unstacked(const Expr& x) {
  Exprs slices = Pieces(x, Ints(x.dim(0), 1));
  for (Expr& slice : slices)
    slice = Reshape(slice, Replacing(x.shape(), 0, {}));
  return slices;
}

Expr SumAlong(const Expr& x, int axis) {
  return Reshape(Sum(x, {axis}), Replacing(x.shape(), axis, {}));
}

Expr Total(const Expr& x) { return SumAlong(Flattened(x), 0); }

Expr OneOfEachRow(const Expr& x, Ints columns) {
  for (int64_t row = 0; row < x.dim(0); ++row) {
    if (columns[row] != kOutside) columns[row] += row * x.dim(1);
  }
  return Take(Flattened(x), 0, columns);
}

Expr Adjoint(const std::function<Expr(const Expr&)>& map, const Shape& shape,
             const Expr& g) {
  const Expr blank = Distinct(Constant(0, shape));
  Expr adjoint = Gradients({map(blank)}, {g}, {blank})[0];
  if (Rounds(adjoint)) return adjoint;
  // Even where each element gets one term, a kernel may add that to a 0, which
  // loses the sign of -0. So it is a sum, and no copy.
  return Reshape(Sum(Reshape(adjoint, {ElementCount(shape), 1}), {1}), shape);
}

Expr InDoubt(const Expr& y, const Expr& x, const Ints& doubts,
             const Shape& shape) {
  if (std::ranges::count(doubts, 0) == std::ssize(doubts)) return y;
  const Expr where = IntegerLiteral(doubts, shape, boolean);
  return DifferentiatedAs(
      UnjudgedWhere(y, where), {y, x}, [where](const Exprs& own) {
        return own[0] + UnjudgedWhere(Total(own[1]) * 0, where);
      });
}

}  // namespace tc
