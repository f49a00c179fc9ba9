// Discrete Fourier transforms over the last one to three axes.
#include <cmath>

#include "ops/common/layers.h"
#include "ops/core/families.h"
#include "oracle/grad/transforms.h"

namespace tc {
namespace {

int64_t BlockSize(const Shape& shape, int axes) {
  return ElementCount(std::span(shape).last(axes));
}

Expr Inverse(const Expr& x, int axes) {
  return Over(FourierTransform(x, axes, true),
              Counted(BlockSize(x.shape(), axes)));
}

Op OverLastAxes(const char* stem, int axes, unsigned kinds,
                const Formula& formula) {
  const auto signature = [axes](const Form& form) {
    Axes x = PlainAxes(form.rank());
    for (Axis& axis : std::span(x).last(axes)) axis = {axis.dim, "n", 1};
    return Signature{{x}, {x}};
  };
  return {.name = axes == 1 ? std::string(stem) : absl::StrCat(stem, axes),
          .schema = {.kinds = kinds,
                     .outputs = {{"y", Role::kFrozen}},
                     .dim_names = {"n"},
                     .ranks = {axes, kMaxRank}},
          .shapes = {.signature = signature},
          .values = {.hints = [axes](const Form& form, size_t,
                                     const Format& accumulate) -> Hints {
            const auto size =
                static_cast<double>(BlockSize(form.shapes[0], axes));
            return {.safe_magnitude = accumulate.max / (64 * size * size),
                    .safe_specials = 0};
          }},
          .judging = {.reference = Single(formula), .cost = 4}};
}

// For an op whose last extent changes.
Op Halving(Op op, int64_t (*extent)(int64_t, const Attrs&)) {
  op.shapes.output_shapes = [extent](const Form& form) {
    Shape shape = form.shapes[0];
    shape.back() = extent(shape.back(), form.attrs);
    if (shape.back() < 1) Fail("an even length needs 2 frequencies or more");
    return std::vector<Shape>{shape};
  };
  return Refining(std::move(op), [](const Form&, Signature& signature) {
    signature.outputs[0].back().estimated = true;
  });
}

Op OfReals(int axes) {
  Op op = OverLastAxes("rfft", axes, kFloat,
                       [axes](const Inputs& in, const Attrs&) {
                         return Slice(FourierTransform(in[0], axes, false), -1,
                                      0, in[0].dim(-1) / 2 + 1);
                       });
  op.schema.output_dtypes = [](const Form&, DType data) {
    return std::vector{data == f64 ? c128 : c64};
  };
  return Halving(std::move(op),
                 [](int64_t n, const Attrs&) { return n / 2 + 1; });
}

int64_t SignalLength(int64_t frequencies, const Attrs& attrs) {
  return 2 * (frequencies - 1) + attrs.Flag("odd");
}

// A frequency of the last axis that is its own opposite has its conjugate in
// the same half. Libraries differ in what they make of one that does not.
bool MakeHermitian(Case& c, int axes) {
  Tensor& z = c.inputs[0];
  const Shape& shape = z.shape();
  const int64_t half = shape.back();
  bool changed = false;
  const auto set = [&](int64_t part, double value) {
    const double old = ReadPart(z, part);
    if (old == value || (std::isnan(old) && std::isnan(value))) return;
    WritePart(z, part, value);
    changed = true;
  };
  for (int64_t row = 0; row < z.size(); row += half) {
    int64_t opposite = row;
    for (int64_t axis = z.rank() - 2, stride = half; axis >= z.rank() - axes;
         stride *= shape[axis--]) {
      const int64_t k = row / stride % shape[axis];
      opposite += ((shape[axis] - k) % shape[axis] - k) * stride;
    }
    for (const int64_t k : {int64_t{0}, c.attrs.Flag("odd") ? 0 : half - 1}) {
      if (opposite < row) continue;
      set(2 * (opposite + k), ReadPart(z, 2 * (row + k)));
      set(2 * (opposite + k) + 1,
          opposite == row ? 0 : -ReadPart(z, 2 * (row + k) + 1));
    }
  }
  return changed;
}

Op ToReals(int axes) {
  Op op = OverLastAxes(
      "irfft", axes, kComplex, [axes](const Inputs& in, const Attrs& attrs) {
        const Expr& half = in[0];
        std::vector<Ints> opposites;
        for (int axis = 0; axis < half.rank(); ++axis) {
          const int64_t n = half.dim(axis);
          for (int64_t& k : opposites.emplace_back(Iota(n))) {
            if (axis >= half.rank() - axes) k = (n - k) % n;
          }
        }
        opposites.back().clear();
        for (int64_t k = SignalLength(half.dim(-1), attrs) - half.dim(-1);
             k > 0; --k)
          opposites.back().push_back(k);
        return Inverse(
            Concat({half, Map(Fn::kConjugate, {Gather(half, opposites)})}, -1),
            axes);
      });
  op.schema.attrs = {FlagAttr("odd")};
  op.values.repair = [axes](Case& c) { return MakeHermitian(c, axes); };
  op.values.rule = "the spectrum must be that of a real signal";
  return Halving(GivingReals(std::move(op)), SignalLength);
}

Op OfParts(const char* name, bool inverse) {
  const auto reference = [inverse](const Inputs& in, const Attrs&) {
    const int last = in[0].rank();
    Expr parts =
        FourierTransformOfParts(Stacked({in[0], in[1]}, last), inverse);
    if (inverse) parts = Over(parts, Counted(in[0].dim(-1)));
    return Exprs{Reshape(Slice(parts, last, 0, 1), in[0].shape()),
                 Reshape(Slice(parts, last, 1, 2), in[0].shape())};
  };
  return Layer(
      Shaped(name, {{"real", "... n+"}, {"imag", "... n+"}},
             {{"y_real", "... n"}, {"y_imag", "... n"}}, {}, reference),
      0, 4);
}

}  // namespace

std::vector<Op> FourierOps() {
  std::vector<Op> ops = {
      OfParts("fft_parts", false)
          .Means("`fft`, with the real and imaginary parts as tensors of their "
                 "own",
                 "chainer:fft"),
      OfParts("ifft_parts", true).Means("`ifft`, likewise", "chainer:ifft")};
  for (int axes = 1; axes <= 3; ++axes) {
    const auto add = [&](Op op, const char* formula, const char* alias) {
      if (axes == 1) return ops.push_back(std::move(op).Means(formula, alias));
      const std::string meaning =
          absl::StrCat("`", op.name.substr(0, op.name.size() - 1),
                       "`, over the last ", axes, " axes");
      ops.push_back(
          std::move(op).Means(meaning, absl::StrCat(alias, axes, "D")));
    };
    add(OverLastAxes("fft", axes, kComplex,
                     [axes](const Inputs& in, const Attrs&) {
                       return FourierTransform(in[0], axes, false);
                     }),
        "`sum(x[j] * exp(-2*pi*i * j*k/n))` along the last axis", "tf:FFT");
    add(OverLastAxes("ifft", axes, kComplex,
                     [axes](const Inputs& in, const Attrs&) {
                       return Inverse(in[0], axes);
                     }),
        "the inverse of `fft`, which divides by n", "tf:IFFT");
    add(OfReals(axes),
        "the first `n/2 + 1` of a real signal's `fft`: c128 for f64, and else "
        "c64",
        "tf:RFFT");
    add(ToReals(axes),
        "the inverse of `rfft`, of length `2*(n - 1) + odd`; x is a real "
        "signal's spectrum",
        "tf:IRFFT");
  }
  for (Op& op : ops) op.judging.algorithms = {"mixed_rows"};
  return ops;
}

}  // namespace tc
