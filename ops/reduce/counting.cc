// Histograms, and questions about the order of values.
#include <algorithm>

#include "ops/common/elementwise.h"
#include "ops/common/layers.h"
#include "ops/core/families.h"
#include "oracle/grad/rules.h"
#include "tensor/elements.h"

namespace tc {
namespace {

Hints OfWeights(const Form& form, size_t input, const Format& accumulate) {
  if (input > 0) return {};
  return Accumulating(accumulate, static_cast<double>(Volume(form.shapes[0])),
                      1);
}

// A target may be kOutside.
Expr Binned(const Expr& weights, const Ints& targets, const Shape& shape) {
  const Expr flat = Reshape(weights, {std::ssize(targets)});
  return Reshape(
      ReduceInto(Reduction::kSum, flat, 0, targets, ElementCount(shape)),
      shape);
}

Shape BinsOf(const Shape& shape, const Attrs& attrs) {
  return Replacing(shape, std::ssize(shape) - 1, {attrs.Int("size")});
}

Expr BinCounts(const Inputs& in, const Attrs& attrs) {
  const int64_t size = attrs.Int("size");
  const Shape shape = BinsOf(in[0].shape(), attrs);
  Ints targets = IntegersOf(in[1]);
  for (int64_t i = 0; i < std::ssize(targets); ++i) {
    targets[i] = targets[i] >= 0 && targets[i] < size
                     ? i / in[0].dim(-1) * size + targets[i]
                     : kOutside;
  }
  if (!attrs.Flag("binary")) return Binned(in[0], targets, shape);
  Ints present(ElementCount(shape));
  for (const int64_t target : targets) {
    if (target != kOutside) present[target] = 1;
  }
  return IntegerLiteral(present, shape, u8);
}

int64_t BinCount(const Attrs& attrs, int64_t greatest) {
  return std::min(
      std::max(std::min(greatest, kElementLimit) + 1, attrs.Int("minlength")),
      attrs.Int("maxlength"));
}

Attrs DeriveBinCount(const Case& c) {
  const Ints values = IntegersOf(c.inputs[1]);
  return {{"size",
           BinCount(c.attrs, values.empty() ? -1 : std::ranges::max(values))}};
}

// Unless a limit sets the size, a value must.
bool ReachLastBin(Case& c) {
  Tensor& values = c.inputs[1];
  const int64_t size = c.attrs.Int("size");
  if (values.size() == 0 || DeriveBinCount(c).Int("size") == size) return false;
  WriteInteger(values, values.size() / 2, size - 1);
  return true;
}

Op Bincount() {
  Op op = {
      .name = "bincount",
      .schema = {.kinds = kReals,
                 .operands = {{"weights"}, {"values", Role::kIndices}},
                 .attrs = {{"minlength", AttrKind::kInt, 0, {0, 1, 5, 64}},
                           {"maxlength",
                            AttrKind::kInt,
                            kElementLimit,
                            {kElementLimit, 3, 100}},
                           FlagAttr("binary"),
                           DerivedAttr("size")},
                 .ranks = {1, kMaxRank}},
      .shapes = {
          .signature =
              [](const Form& form) {
                return Signature{std::vector(2, PlainAxes(form.rank()))};
              },
          .output_shapes =
              [](const Form& form) {
                if (form.attrs.Int("minlength") > form.attrs.Int("maxlength"))
                  Fail("minlength is above maxlength");
                return std::vector<Shape>{BinsOf(form.shapes[0], form.attrs)};
              }},
      .values = {.repair = ReachLastBin,
                 .rule = "the greatest value must set the size",
                 .derive = DeriveBinCount},
      .judging = {.reference = Single(BinCounts)}};
  op.values.narrow = [](const Form& form, size_t input, Domain& domain) {
    const int64_t size = form.attrs.Int("size");
    if (input == 1)
      domain.KeepRange(0, size == form.attrs.Int("maxlength")
                              ? kInfinity
                              : static_cast<double>(size - 1));
  };
  op.values.hints = [](const Form& form, size_t input,
                       const Format& accumulate) {
    return input == 0
               ? OfWeights(form, input, accumulate)
               : Hints{.likely = {0,
                                  static_cast<double>(form.attrs.Int("size"))}};
  };
  return Drawing(std::move(op), [](Draft& draft, const Shape& shape) {
    const int64_t most = 2 * shape.back() + 8;
    const auto greatest =
        static_cast<int64_t>(draft.choices.Draw(most, [&](Random& random) {
          return random.Between(0, random.OneOf<int64_t>({3, 17, most}));
        }));
    DrawInt(
        draft, "size",
        BinCount(draft.form.attrs, ElementCount(shape) == 0 ? -1 : greatest));
    return true;
  });
}

Op ConfusionMatrix() {
  const auto reference = [](const Inputs& in, const Attrs& attrs) {
    const int64_t classes = attrs.Int("num_classes");
    const Ints labels = IndicesOf(in[1], classes);
    Ints cells = IndicesOf(in[2], classes);
    for (size_t i = 0; i < cells.size(); ++i) cells[i] += labels[i] * classes;
    return Binned(in[0], cells, {classes, classes});
  };
  Op op = {.name = "confusion_matrix",
           .schema = {.kinds = kReals,
                      .operands = {{"weights"},
                                   {"labels", Role::kIndices},
                                   {"predictions", Role::kIndices}},
                      .attrs = {{.name = "num_classes",
                                 .kind = AttrKind::kInt,
                                 .least = 1}},
                      .ranks = {1, 1}},
           .shapes = {.signature =
                          [](const Form&) {
                            return Signature{std::vector(3, PlainAxes(1))};
                          },
                      .output_shapes =
                          [](const Form& form) {
                            return std::vector<Shape>{
                                Shape(2, form.attrs.Int("num_classes"))};
                          }},
           .values = {.narrow =
                          [](const Form& form, size_t input, Domain& domain) {
                            if (input > 0)
                              domain.KeepRange(
                                  0, form.attrs.Int("num_classes") - 1);
                          },
                      .hints = OfWeights},
           .judging = {.reference = Single(reference)}};
  return Drawing(std::move(op), [](Draft& draft, const Shape&) {
    const auto more = draft.choices.Draw(299, [](Random& random) {
      return random.Between(0, random.OneOf({2, 4, 16, 299}));
    });
    DrawInt(draft, "num_classes", 1 + static_cast<int64_t>(more));
    return true;
  });
}

// Libraries differ over a NaN or an infinity among the other classes.
Expr InTopK(const Inputs& in, const Attrs& attrs) {
  const int64_t rows = in[0].dim(0);
  const Expr own =
      Reshape(OneOfEachRow(in[0], IndicesOf(in[1], in[0].dim(1))), {rows, 1});
  const Expr better = Reduce(Reduction::kSum, Less(own, in[0]), {1});
  const Expr spoilt =
      Reduce(Reduction::kMax, IsZero(Map(Fn::kIsFinite, {in[0]})), {1});
  const Expr within = UnjudgedWhere(
      Less(better, Count(static_cast<double>(attrs.Int("k")) - 0.5)), spoilt);
  return Reshape(Select(Map(Fn::kIsFinite, {own}), within, 0), {rows});
}

Op InTopKOp() {
  OpBuilder builder("in_top_k");
  builder.Input("predictions", "m n+")
      .Indices("targets", "m", "n")
      .Output("y", "m")
      .Reference(InTopK);
  Op op = GivingBooleans(BuiltIn(builder, kFloat));
  op.schema.attrs = {{"k", AttrKind::kInt, {}, {1, 2, 3, 5, 0, 17, 100}}};
  op.values.hints = [](const Form&, size_t, const Format&) {
    return Hints{.safe_specials = 0};
  };
  return op;
}

// Random values are never in order. So they are sorted, and in half of the
// cases one pair is then swapped.
void SortAlmost(Case& c, const std::vector<Domain>& /*domains*/) {
  Tensor& x = c.inputs[0];
  if (x.size() < 2) return;
  std::vector<Scalar> values(x.size());
  for (int64_t i = 0; i < x.size(); ++i) values[i] = ReadScalar(x, i);
  const uint64_t hash = Combine(std::bit_cast<uint64_t>(x[0]), x.size());
  std::sort(values.begin(),
            std::partition(values.begin(), values.end(),
                           [](Scalar v) { return !std::isnan(v); }));
  const int64_t place =
      hash % 8 == 0 ? x.size() - 2
                    : static_cast<int64_t>((hash >> 8) % (x.size() - 1));
  if (hash % 2 == 0) std::swap(values[place], values[place + 1]);
  for (int64_t i = 0; i < x.size(); ++i) WriteScalar(x, i, values[i]);
}

Op Ordered(const char* name, Fn comparison) {
  Op op = GivingBooleans(
      Moving(name, {}, [comparison](const Inputs& in, const Attrs&) {
        const int64_t n = ElementCount(in[0].shape());
        if (n < 2) return Constant(1);
        const Expr x = Reshape(in[0], {n});
        return Reshape(
            Reduce(Reduction::kMin,
                   Map(comparison, {Slice(x, 0, 0, n - 1), Slice(x, 0, 1, n)}),
                   {0}),
            {});
      }));
  op.schema.kinds = kReals;
  op.values.steer = SortAlmost;
  return op;
}

}  // namespace

std::vector<Op> CountingOps() {
  return {
      Bincount().Means(
          "along the last axis, the sum of the weights of each value, or if "
          "`binary` whether it comes; "
          "`size` is the greatest value + 1, within the two lengths",
          "tf.math:bincount"),
      ConfusionMatrix().Means("`y[labels[i], predictions[i]] += weights[i]`",
                              "tf.math:confusion_matrix"),
      InTopKOp().Means("bool: whether `predictions[i, targets[i]]` is finite, "
                       "and fewer than k in its row are greater",
                       "tf.math:in_top_k"),
      Ordered("is_non_decreasing", Fn::kLessEqual)
          .Means("one bool, of all elements in row-major order",
                 "tf.math:is_non_decreasing"),
      Ordered("is_strictly_increasing", Fn::kLess)
          .Means("as `is_non_decreasing`", "tf.math:is_strictly_increasing"),
  };
}

}  // namespace tc
