// Quantising with scales that come from the values: by token, by group and by
// block.
#include <algorithm>
#include <cmath>

#include "ops/common/layers.h"
#include "ops/core/families.h"
#include "tensor/elements.h"

namespace tc {
namespace {

// The rows and columns that share a scale.
struct Tile {
  int64_t rows;
  int64_t columns;
};
using TileOf = Tile (*)(const Attrs&, const Shape&);

Ints TileNumbers(int64_t extent, int64_t size) {
  Ints numbers = Iota(extent);
  for (int64_t& number : numbers) number /= size;
  return numbers;
}

Shape ShapeOfScales(const Shape& x, const Tile& tile) {
  return {(x[0] + tile.rows - 1) / tile.rows,
          (x[1] + tile.columns - 1) / tile.columns};
}

double GreatestOf(DType dtype) {
  return Is(dtype, kFloat) ? Info(dtype).format->max
                           : static_cast<double>(Greatest(dtype));
}

// The exponents that a power-of-two scale may have. The first is the right one.
// A kernel may find it from a logarithm in f32, which near an integer can round
// to its other side.
std::array<int, 2> ExponentsOfScale(double greatest, DType to, bool rounds_up) {
  const double ratio = rounds_up ? greatest / GreatestOf(to) : greatest;
  const int below = std::ilogb(ratio);
  const double doubt = (4 + 3 * std::abs(below)) * kF32.epsilon();
  const double fraction = std::ldexp(ratio, -below);
  if (!rounds_up) {
    const int exponent = below - std::ilogb(GreatestOf(to));
    return {exponent, exponent + (fraction > 2 - 2 * doubt)};
  }
  if (fraction == 1) return {below, below + 1};
  return {below + 1, fraction < 1 + doubt ? below : below + 1};
}

class Quantizer {
 public:
  // given is a kernel's scales, or null.
  Quantizer(const Expr& x, const Attrs& attrs, const Tile& tile,
            const Tensor* given)
      : x_(x),
        attrs_(attrs),
        to_(ParseDType(attrs.Text("to"))),
        given_(given),
        rows_(TileNumbers(x.dim(0), tile.rows)),
        columns_(TileNumbers(x.dim(1), tile.columns)) {
    const Shape shape = ShapeOfScales(x.shape(), tile);
    greatest_ = ReduceInto(Reduction::kMax, Abs(x), 1, columns_, shape[1]);
    if (tile.rows > 1)
      greatest_ = ReduceInto(Reduction::kMax, greatest_, 0, rows_, shape[0]);
    if (attrs.Real("epsilon") > 0)
      greatest_ = Map(Fn::kMaximum, {greatest_, attrs.Real("epsilon")});
    greatest_ = Kept(greatest_);
  }

  Exprs Results() const {
    const auto [steps, scales] =
        attrs_.Text("scaling") == "amax" ? ByGreatest() : ByPowersOfTwo();
    const Expr is_zero = IsZero(greatest_);
    return {
        Select(ForEachElement(is_zero), Count(0) + Count(0), Rounded(steps)),
        InFullPrecision(
            given_ == nullptr ? scales : Select(is_zero, OfZeros(), scales),
            x_)};
  }

 private:
  struct Scaled {
    Expr steps;
    Expr scales;
  };

  Expr ForEachElement(const Expr& of_tiles) const {
    return Gather(of_tiles, {rows_, columns_});
  }

  // Any finite scale gives zeros back.
  Expr OfZeros() const {
    Tensor scales(f64, given_->shape());
    for (int64_t i = 0; i < scales.size(); ++i)
      WritePart(scales, i, std::isfinite((*given_)[i]) ? (*given_)[i] : 0);
    return Literal(std::move(scales));
  }

  Expr Rounded(const Expr& steps) const {
    const Expr most = Count(GreatestOf(to_));
    if (Is(to_, kFloat)) return Clamped(steps, -most, most);
    const Expr whole = Map(Fn::kRound, {steps});
    return Either(Clamped(whole, Count(static_cast<double>(Least(to_))), most),
                  Clamped(whole, -most, most));
  }

  Scaled ByGreatest() const {
    const DType dtype = given_ != nullptr
                            ? given_->dtype()
                            : ParseDType(attrs_.Text("scale_dtype"));
    const double global = attrs_.Real("global_scale");
    const auto times_global = [&](const Expr& x) {
      return global == 1 ? x : x * global;
    };
    Expr scales = Kept(times_global(greatest_ / Count(GreatestOf(to_))));
    if (Width(dtype) <= 8)
      scales = Map(Fn::kMinimum, {scales, Limit(dtype, 1)});
    Expr divisor = scales;
    if (Width(dtype) < 32) {
      // The stored scale is the one that the result will be multiplied by.
      const Expr stored =
          Literal(given_ != nullptr ? *given_ : QuickResult(scales, dtype));
      divisor = Width(dtype) <= 8 ? stored : Either(stored, scales);
    }
    return {times_global(x_) / ForEachElement(divisor), scales};
  }

  Scaled ByPowersOfTwo() const {
    const Tensor greatest = QuickResult(greatest_, f64);
    Tensor scales(f64, greatest.shape());
    Tensor is_extreme(boolean, greatest.shape());
    for (int64_t i = 0; i < scales.size(); ++i) {
      auto [exponent, other] =
          greatest[i] > 0 ? ExponentsOfScale(greatest[i], to_,
                                             attrs_.Text("scaling") == "ceil")
                          : std::array{0, 0};
      if (given_ != nullptr && (*given_)[i] == std::ldexp(1.0, other))
        exponent = other;
      // Libraries clamp a subnormal one in different ways.
      WriteInteger(is_extreme, i, std::abs(exponent) > -kF32.min_exponent);
      WritePart(scales, i,
                PowerOfTwo(std::clamp(exponent, kF8e8m0.min_exponent,
                                      kF8e8m0.max_exponent())));
    }
    const Expr judged = UnjudgedWhere(AsIfOf(Literal(std::move(scales)), x_),
                                      Literal(std::move(is_extreme)));
    const Expr steps = x_ / ForEachElement(judged);
    if (!Is(to_, kFloat)) return {steps, judged};
    // That division is exact, so ties are judged. A subnormal x may be flushed.
    const Expr is_subnormal =
        Less(Abs(x_), Count(Info(x_.dtype()).format->min_normal()));
    return {
        Select(is_subnormal, Either(steps, Count(0)), Bounded(steps, Count(0))),
        judged};
  }

  Expr x_;
  const Attrs& attrs_;
  DType to_;
  const Tensor* given_;
  Ints rows_;
  Ints columns_;
  Expr greatest_ = 0;
};

Op Quantizing(const char* name, std::vector<AttrSpec> attrs, TileOf tile_of) {
  attrs.insert(
      attrs.end(),
      {{.name = "to",
        .kind = AttrKind::kText,
        .fallback = "f8e4m3fn",
        .samples = {"f8e4m3fn", "i8"},
        .opt_in_texts = {"f8e5m2", "f8e4m3fnuz", "f8e5m2fnuz", "f4e2m1", "i4"}},
       OptIn(TextAttr("scaling", {"amax", "floor", "ceil"})),
       OptIn(TextAttr("scale_dtype",
                      {"f32", "bf16", "f16", "f8e4m3fn", "f8e8m0"})),
       OptIn(NonNegativeAttr("epsilon", {0.0})),
       OptIn(NonNegativeAttr("global_scale", {1.0}))});
  const auto results = [tile_of](const Inputs& in, const Attrs& given,
                                 const Tensor* scales) {
    return Quantizer(in[0], given, tile_of(given, in[0].shape()), scales)
        .Results();
  };
  Op op =
      Shaped(name, {{"x", "m n+"}},
             {{"q", "m n", Role::kFrozen}, {"scales", "m n", Role::kFrozen}},
             std::move(attrs), [results](const Inputs& in, const Attrs& given) {
               return results(in, given, nullptr);
             });
  op.judging.reference_given = [results](const Inputs& in, const Attrs& given,
                                         const std::vector<Tensor>& outputs) {
    return results(in, given, &outputs[1]);
  };
  op.schema.refused = {f8e4m3fn, f8e5m2};  // They are quantised already.
  op.schema.output_dtypes = [](const Form& form, DType) {
    return std::vector{ParseDType(form.attrs.Text("to")),
                       ParseDType(form.attrs.Text("scale_dtype"))};
  };
  op.shapes.output_shapes = [tile_of](const Form& form) {
    const bool is_free = form.attrs.Text("scaling") == "amax";
    const std::string& dtype = form.attrs.Text("scale_dtype");
    if (is_free ? dtype == "f8e8m0"
                : dtype == "f16" || dtype == "f8e4m3fn" ||
                      form.attrs.Real("global_scale") != 1)
      Fail(
          "scales are powers of two only under a scaling of floor or ceil, "
          "which takes f32, bf16 or f8e8m0, and no global_scale");
    const Shape& x = form.shapes[0];
    return std::vector{x, ShapeOfScales(x, tile_of(form.attrs, x))};
  };
  op.values.narrow = [](const Form&, size_t, Domain& domain) {
    domain.KeepFinite();
  };
  op.values.hints = [](const Form&, size_t, const Format&) {
    static constexpr double kLimitsAndTies[] = {448,  127,  6,   7, 240,  0.25,
                                                0.75, 1.25, 2.5, 5, -448, -6};
    return Hints{.hard_points = kLimitsAndTies, .safe_magnitude = 1e30};
  };
  op.values.probed = true;
  op.judging.cost = 2;
  return Refining(std::move(op), [](const Form&, Signature& signature) {
    signature.work.clear();
    for (Axis& axis : signature.outputs[1]) axis.estimated = true;
  });
}

Op QuantizePerGroup() {
  Op op = Quantizing("quantize_per_group",
                     {IntAttr("group", {16, 32, 64, 128, 128}, 1, 1 << 16)},
                     [](const Attrs& attrs, const Shape&) {
                       return Tile{1, attrs.Int("group")};
                     });
  return Refining(std::move(op), [](const Form& form, Signature& signature) {
    signature.inputs[0][1].factor = signature.outputs[0][1].factor =
        form.attrs.Int("group");
  });
}

}  // namespace

std::vector<Op> DynamicQuantizationOps() {
  return {
      Quantizing("quantize_per_token", {},
                 [](const Attrs&, const Shape& x) { return Tile{1, x[1]}; })
          .Means("x [m, n] over scales [m, 1], rounded to the dtype `to` and "
                 "saturated. [A scale](serving.md#quantising) takes its row's "
                 "greatest magnitude to that dtype's"),
      QuantizePerGroup().Means(
          "the same, with a scale for each `group` columns of a row"),
      Quantizing("quantize_per_block",
                 {IntAttr("block", {4, 16, 32, 128, 128}, 1, 1 << 16)},
                 [](const Attrs& attrs, const Shape&) {
                   return Tile{attrs.Int("block"), attrs.Int("block")};
                 })
          .Means("the same, with a scale for each square of `block` rows and "
                 "columns; the last may be partial"),
  };
}

}  // namespace tc
