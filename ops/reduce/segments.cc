// Reductions of the rows that have one id.
#include <algorithm>

#include "ops/common/arrays.h"
#include "ops/core/families.h"

namespace tc {
namespace {

enum class Order : uint8_t { kSorted, kAny };
enum class Divisor : uint8_t { kNone, kCount, kRootOfCount };

Ints IdsOf(const Inputs& in, const Attrs& attrs) {
  Ints ids = IndicesOf(in[1], attrs.Int("num_segments"), INT64_MIN);
  for (int64_t& id : ids) id = std::max(id, kOutside);
  return ids;
}

Expr Reduced(Reduction reduction, const Inputs& in, const Attrs& attrs) {
  return ReduceInto(reduction, in[0], 0, IdsOf(in, attrs),
                    attrs.Int("num_segments"));
}

// Each segment's rows, or least if that is more, in a shape that broadcasts.
Expr Sizes(const Inputs& in, const Attrs& attrs, int64_t least) {
  Ints sizes(attrs.Int("num_segments"));
  for (const int64_t id : IdsOf(in, attrs)) {
    if (id != kOutside) ++sizes[id];
  }
  for (int64_t& size : sizes) size = std::max(size, least);
  Shape shape(in[0].rank(), 1);
  shape[0] = std::ssize(sizes);
  return IntegerLiteral(sizes, shape);
}

bool SortIds(Case& c) {
  Ints ids = IntegersOf(c.inputs[1]);
  std::ranges::sort(ids);
  if (!ids.empty()) ids.back() = c.attrs.Int("num_segments") - 1;
  return Assign(c.inputs[1], ids);
}

bool DrawSegmentCount(Draft& draft, int64_t rows, Order order) {
  const auto count = static_cast<int64_t>(
      draft.choices.Draw(2 * rows + 8, [&](Random& random) {
        return random.OneOf<int64_t>({0, 1, 2, rows / 16, rows / 3, rows,
                                      random.Between(0, 2 * rows + 8)});
      }));
  if (order == Order::kSorted)
    return (DrawInt(draft, "num_segments", rows == 0 ? 0 : count + 1) == 0) ==
           (rows == 0);
  DrawInt(draft, "num_segments", draft.choices.Flag(0.03) ? 0 : count + 1);
  return true;
}

void RequireSorted(Op& op) {
  op.schema.attrs = {DerivedAttr("num_segments")};
  op.values.repair = SortIds;
  op.values.rule = "the ids must be sorted";
  op.values.derive = [](const Case& c) -> Attrs {
    const Ints ids = IntegersOf(c.inputs[1]);
    return {{"num_segments", ids.empty()
                                 ? 0
                                 : std::clamp<int64_t>(std::ranges::max(ids), 0,
                                                       kElementLimit) +
                                       1}};
  };
}

// Any negative id drops its row, so most of those that are drawn are moved.
void KeepMostRows(Case& c, const std::vector<Domain>& domains) {
  const int64_t count = c.attrs.Int("num_segments");
  Ints ids = IntegersOf(c.inputs[1]);
  for (int64_t& id : ids) {
    if (id < -2 && count > 0 && id % 8 != 0)
      id = static_cast<int64_t>(domains[1].Conform(Int128{-(id % count)}));
  }
  Assign(c.inputs[1], ids);
}

Op Segmented(const char* name, Order order, unsigned kinds, Reduction reduction,
             const Formula& formula) {
  const auto signature = [](const Form& form) {
    Axes x = PlainAxes(form.rank());
    x[0].name = "m";
    return Signature{{x, {x[0]}}};
  };
  Op op = {.name = name,
           .schema = {.kinds = kinds,
                      .operands = {{"x"}, {"ids", Role::kIndices}},
                      .attrs = {{"num_segments", AttrKind::kInt}},
                      .dim_names = {"m"},
                      .ranks = {1, kMaxRank}},
           .shapes = {.signature = signature},
           .judging = {
               .reference = Single(formula),
               .cost_of_gradients = reduction == Reduction::kProduct ? 64 : 1}};
  op.shapes.output_shapes = [](const Form& form) {
    return std::vector<Shape>{
        Replacing(form.shapes[0], 0, {form.attrs.Int("num_segments")})};
  };
  op.values.narrow = [order](const Form& form, size_t input, Domain& domain) {
    if (input == 1)
      domain.KeepRange(order == Order::kSorted ? 0 : -kInfinity,
                       form.attrs.Int("num_segments") - 1);
  };
  op.values.hints = [reduction](const Form& form, size_t input,
                                const Format& accumulate) {
    const auto rows =
        static_cast<double>(std::max<int64_t>(form.shapes[0][0], 1));
    return input == 1 ? Hints{.likely = {-1, kInfinity}}
                      : HintsOf(reduction, rows, form.dtypes[0], accumulate);
  };
  if (order == Order::kSorted) {
    RequireSorted(op);
  } else {
    op.values.steer = KeepMostRows;
  }
  return Drawing(std::move(op), [order](Draft& draft, const Shape& shape) {
    return DrawSegmentCount(draft, shape[0], order);
  });
}

Op Totals(const char* name, Order order, Reduction reduction,
          Divisor divisor = Divisor::kNone) {
  const auto formula = [=](const Inputs& in, const Attrs& attrs) {
    Expr totals = Reduced(reduction, in, attrs);
    if (divisor == Divisor::kNone) return totals;
    const Expr sizes = Sizes(in, attrs, 1);
    return Map(
        Fn::kDivideByCount,
        {totals, divisor == Divisor::kCount ? sizes : Map(Fn::kSqrt, {sizes})});
  };
  return Segmented(name, order, divisor == Divisor::kNone ? kNumbers : kInexact,
                   reduction, formula);
}

Op Extremes(const char* name, Order order, Reduction reduction) {
  Op op = Segmented(
      name, order, kReals, reduction,
      [=](const Inputs& in, const Attrs& attrs) {
        const Expr limit = Limit(FormOf(in, attrs).dtypes[0],
                                 reduction == Reduction::kMax ? -1 : 1);
        return Select(Sizes(in, attrs, 0), Reduced(reduction, in, attrs),
                      order == Order::kSorted ? 0 : limit);
      });
  op.judging.selects = true;
  op.judging.selection = [reduction](const Inputs& in, const Attrs& attrs) {
    return Reduced(reduction, in, attrs);
  };
  return op;
}

}  // namespace

std::vector<Op> SegmentOps() {
  using enum Order;
  using enum Reduction;
  return {
      Totals("segment_sum", kSorted, kSum).Means("", "tf.math:segment_sum"),
      Totals("segment_prod", kSorted, kProduct)
          .Means("", "tf.math:segment_prod"),
      Totals("segment_mean", kSorted, kScaledSum, Divisor::kCount)
          .Means("0 of no rows", "tf.math:segment_mean"),
      Extremes("segment_max", kSorted, kMax)
          .Means("0 of no rows; NaN spreads", "tf.math:segment_max"),
      Extremes("segment_min", kSorted, kMin)
          .Means("0 of no rows; NaN spreads", "tf.math:segment_min"),
      Totals("unsorted_segment_sum", kAny, kSum)
          .Means("", "tf.math:unsorted_segment_sum"),
      Totals("unsorted_segment_prod", kAny, kProduct)
          .Means("", "tf.math:unsorted_segment_prod"),
      Totals("unsorted_segment_mean", kAny, kScaledSum, Divisor::kCount)
          .Means("0 of no rows", "tf.math:unsorted_segment_mean"),
      Totals("unsorted_segment_sqrt_n", kAny, kScaledSum, Divisor::kRootOfCount)
          .Means("the sum of n rows, over `sqrt(n)`; 0 of no rows",
                 "tf.math:unsorted_segment_sqrt_n"),
      Extremes("unsorted_segment_max", kAny, kMax)
          .Means("the least finite value of no rows; NaN spreads",
                 "tf.math:unsorted_segment_max"),
      Extremes("unsorted_segment_min", kAny, kMin)
          .Means("the greatest finite value of no rows; NaN spreads",
                 "tf.math:unsorted_segment_min"),
  };
}

}  // namespace tc
