// Ops that make a tensor from a few numbers.
#include <boost/random/sobol.hpp>
#include <cmath>

#include "gen/attrs.h"
#include "ops/common/arrays.h"
#include "ops/common/elementwise.h"
#include "ops/core/families.h"
#include "tensor/elements.h"

namespace tc {
namespace {

constexpr int64_t kMostSobolDims =
    boost::random::default_sobol_table::max_dimension;

Op Like(const char* name, double value) {
  Op op = Pointwise(name, {"x"}, kAllKinds,
                    [value](const Inputs& in, const Attrs&) {
                      return Constant(value, in[0].shape());
                    });
  op.schema.operands[0].role = Role::kFrozen;
  return op;
}

// Draws the attributes that are the extents of its output.
Op Sized(Op op, const std::vector<const char*>& names, const Axes& axes) {
  return Drawing(std::move(op), [=](Draft& draft, const Shape&) {
    const std::optional<Shape> extents = DrawOwnExtents(draft, axes);
    for (size_t i = 0; extents && i < names.size(); ++i)
      DrawInt(draft, names[i], (*extents)[i]);
    return extents.has_value();
  });
}

struct Span {
  explicit Span(const Case& c)
      : start(ReadScalar(c.inputs[0], 0)),
        distance(ReadScalar(c.inputs[1], 0) - start),
        delta(ReadScalar(c.inputs[2], 0)),
        format(Info(c.inputs[1].dtype()).format) {}

  Scalar steps() const { return distance / delta; }

  // Whether every way to work out ceil(distance / delta) gives one number.
  bool IsClear() const {
    if (!std::isfinite(steps()) || steps() < 0) return false;
    if (format == nullptr) return true;
    const auto is_normal = [&](Scalar x) {
      return x == 0 || (std::abs(x) >= format->min_normal() &&
                        std::abs(x) <= format->max);
    };
    if (!is_normal(start) || !is_normal(start + distance) ||
        !is_normal(distance) || !is_normal(delta))
      return false;
    const Scalar whole = std::round(steps());
    if (std::abs(steps() - whole) >
        2 * format->epsilon() * std::max<Scalar>(whole, 1))
      return true;
    const auto held = [&](Scalar x) {
      return format->Round(static_cast<double>(x)) == x;
    };
    return whole * delta == distance && held(distance) && held(whole);
  }

  Scalar start;
  Scalar distance;
  Scalar delta;
  const Format* format;
};

Attrs DeriveRangeSize(const Case& c) {
  const Scalar steps = Span(c).steps();
  return {{"size", steps > 0 ? static_cast<int64_t>(std::min<Scalar>(
                                   std::ceil(steps), kElementLimit + 1))
                             : 0}};
}

// Moves the limit to the last step's end, or into its middle.
bool MoveLimit(Case& c) {
  const Span span(c);
  const int64_t size = c.attrs.Int("size");
  if (span.IsClear() && DeriveRangeSize(c).Int("size") == size) return false;
  Tensor& limit = c.inputs[1];
  for (const int halves : {static_cast<int>(size % 2), 1}) {
    const Scalar back =
        span.format != nullptr ? span.delta / 2 : std::trunc(span.delta / 2);
    const Scalar end =
        span.start + span.delta * size - (size > 0 ? halves * back : 0);
    const DType dtype = limit.dtype();
    if (span.format == nullptr && (end < Least(dtype) || end > Greatest(dtype)))
      break;
    WriteScalar(limit, 0, end);
    if (Span(c).IsClear()) break;
  }
  return true;
}

Op RangeOp() {
  const auto reference = [](const Inputs& in, const Attrs& attrs) {
    return in[0] + Positions(attrs.Int("size")) * in[2];
  };
  Op op = {
      .name = "range",
      .schema = {.kinds = kReals,
                 .operands = {{"start", Role::kFrozen},
                              {"limit", Role::kFrozen},
                              {"delta", Role::kFrozen}},
                 .attrs = {DerivedAttr("size")},
                 .ranks = {0, 0}},
      .shapes = {.signature = SameShapes,
                 .output_shapes =
                     [](const Form& form) {
                       return std::vector<Shape>{Shape{form.attrs.Int("size")}};
                     }},
      .values =
          {.narrow = [](const Form&, size_t,
                        Domain& domain) { domain.KeepFinite(); },
           .repair = MoveLimit,
           .rule =
               "delta must lead toward the limit, and rounding must not decide "
               "how many steps that takes",
           .derive = DeriveRangeSize},
      .judging = {.reference = Single(reference)}};
  return Sized(std::move(op), {"size"}, PlainAxes(1));
}

// From either end, or as a weighted mean of both.
Expr EvenlySpaced(const Inputs& in, const Attrs& attrs) {
  const int64_t num = attrs.Int("num");
  const Shape shape = WithUnitAxis(in[0].shape(), in[0].rank());
  const Expr start = Reshape(in[0], shape);
  const Expr stop = Reshape(in[1], shape);
  // It may still work out a step, and add none of it.
  if (num == 1) return Either(start, start + Sealed(stop - start) * Count(0));
  const auto last = static_cast<double>(num - 1);
  const Expr steps = Positions(num);
  const Expr step = Sealed((stop - start) / last);
  const Expr share = Sealed(steps / last);
  return Either(Either(start + step * steps, stop - step * Reverse(steps, 0)),
                start * (1 - share) + stop * share);
}

Op Linspace() {
  Op op = {
      .name = "linspace",
      .schema = {.operands = {{"start"}, {"stop"}},
                 .attrs = {{.name = "num", .kind = AttrKind::kInt, .least = 1}},
                 .ranks = {0, kMaxRank - 1}},
      .shapes = {
          .signature = SameShapes,
          .draw = [](Draft& draft) -> Frames {
            const int rank = DrawRank(draft.choices, draft.ranks);
            const Axes axes = PlainAxes(rank);
            // The third stands for the output, so that its size is shared out.
            Frames frames = DrawFrames(
                draft.choices,
                {{axes, axes,
                  axes + Axes{{.dim = rank, .least = 1, .follows = true}}}},
                draft.contract);
            if (!frames) return frames;
            DrawInt(draft, "num", frames->back().shape.back());
            frames->pop_back();
            return frames;
          },
          .output_shapes =
              [](const Form& form) {
                Shape shape = form.shapes[0];
                shape.push_back(form.attrs.Int("num"));
                return std::vector<Shape>{shape};
              }},
      .values = {.narrow = [](const Form&, size_t,
                              Domain& domain) { domain.KeepFinite(); },
                 .probed = true},
      .judging = {.reference = Single(EvenlySpaced)}};
  return op;
}

Expr SobolPoints(const Inputs& in, const Attrs& attrs) {
  Tensor points(f64, {attrs.Int("count"), attrs.Int("dim")});
  boost::random::sobol_engine<uint32_t, 32> engine(attrs.Int("dim"));
  engine.seed(static_cast<uint32_t>(IntegersOf(in[0])[0]));
  for (int64_t i = 0; i < points.size(); ++i)
    WritePart(points, i, std::ldexp(engine(), -32));
  return Literal(std::move(points));
}

Op Sobol() {
  Op op = {
      .name = "sobol",
      .schema = {.kinds = kIntegers,
                 .operands = {{"skip"}},
                 .attrs = {{"count", AttrKind::kInt},
                           {"dim", AttrKind::kInt, {}, {}, 1, kMostSobolDims}},
                 .ranks = {0, 0}},
      .shapes = {.signature = SameShapes,
                 .output_shapes =
                     [](const Form& form) {
                       return std::vector<Shape>{Shape{form.attrs.Int("count"),
                                                       form.attrs.Int("dim")}};
                     }},
      .values = {.narrow = [](const Form&, size_t,
                              Domain& domain) { domain.KeepRange(0, 0x1p30); }},
      .judging = {.reference = Single(SobolPoints)}};
  return Sized(Giving(f32, std::move(op)), {"count", "dim"},
               {{0}, {1, "", 1, kMostSobolDims}});
}

Shape HotShape(Shape shape, const Attrs& attrs) {
  shape.insert(shape.begin() + attrs.Int("axis"), attrs.Int("depth"));
  return shape;
}

Expr Hot(const Inputs& in, const Attrs& attrs) {
  const Ints indices = IntegersOf(in[0]);
  const int64_t depth = attrs.Int("depth");
  const int64_t inner =
      ElementCount(std::span(in[0].shape()).subspan(attrs.Int("axis")));
  Tensor hot(boolean, HotShape(in[0].shape(), attrs));
  for (int64_t i = 0; i < std::ssize(indices); ++i) {
    if (indices[i] >= 0 && indices[i] < depth)
      WriteInteger(hot, (i / inner * depth + indices[i]) * inner + i % inner,
                   1);
  }
  return Select(Literal(std::move(hot)), in[1], in[2]);
}

Op OneHot() {
  AttrSpec axis = NewAxisAttr();
  axis.fallback = -1;
  Op op = {
      .name = "one_hot",
      .schema = {.kinds = kAllKinds,
                 .operands = {{"indices", Role::kIndices},
                              {"on", Role::kData, /*beside=*/true},
                              {"off", Role::kData, /*beside=*/true}},
                 .attrs = {{"depth", AttrKind::kInt}, axis},
                 .ranks = {0, kMaxRank - 1}},
      .shapes = {.signature =
                     [](const Form& form) {
                       return Signature{{PlainAxes(form.rank()), {}, {}}};
                     },
                 .draw =
                     [](Draft& draft) {
                       draft.form.shapes = {
                           Shape(DrawRank(draft.choices, draft.ranks), 1)};
                       return DrawAttrsAndFrames(draft);
                     },
                 .output_shapes =
                     [](const Form& form) {
                       return std::vector<Shape>{
                           HotShape(form.shapes[0], form.attrs)};
                     }},
      .values = {.hints =
                     [](const Form& form, size_t input, const Format&) {
                       return input > 0
                                  ? Hints()
                                  : Hints{.likely = {-1, static_cast<double>(
                                                             form.attrs.Int(
                                                                 "depth"))}};
                     }},
      .judging = {.reference = Single(Hot), .cost = 8}};
  return Drawing(std::move(op), [](Draft& draft, const Shape&) {
    const auto depth = draft.choices.Draw(1000, [](Random& random) {
      return random.Between(0, random.OneOf({4, 4, 9, 33, 1000}));
    });
    DrawInt(draft, "depth", static_cast<int64_t>(depth));
    return true;
  });
}

}  // namespace

std::vector<Op> CreationOps() {
  return {
      Like("zeros_like", 0).Means("", "tf:ZerosLike"),
      Like("ones_like", 1).Means("", "tf:OnesLike"),
      RangeOp().Means("`start + i * delta`, up to but not with the limit; all "
                      "three are scalars",
                      "tf:Range"),
      Linspace().Means("`num` even steps along a new last axis, ends included; "
                       "one is `start`",
                       "tf:LinSpace"),
      OneHot().Means("along a new axis of extent `depth`, on at each index and "
                     "off elsewhere; an index may be out of range",
                     "tf:OneHot"),
      Sobol().Means("f32 [count, dim]: Sobol's points after the origin and "
                    "`skip` more, in Gray-code order, by Joe and Kuo's numbers",
                    "tf.math:sobol_sample"),
  };
}

}  // namespace tc
