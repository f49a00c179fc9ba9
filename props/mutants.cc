#include "props/mutants.h"

#include <algorithm>
#include <cmath>

#include "oracle/bundle.h"
#include "props/targets.h"
#include "tensor/elements.h"

namespace tc {
namespace {

template <typename Change>
Tensor WithParts(Tensor x, Change change) {
  for (int64_t part = 0, count = PartCount(x); part < count; ++part) {
    const Scalar value = change(ReadScalar(x, part), part);
    if (Is(x.dtype(), kInexact)) {
      WritePart(x, part, static_cast<double>(value));
    } else if (std::abs(value) < 0x1p100L) {
      WriteInteger(x, part, Wrap(static_cast<Int128>(value), x.dtype()));
    }
  }
  return x;
}

Tensor WithLastElementOff(Tensor x, double error) {
  const int64_t last = PartCount(x) - PartCount(x.dtype());
  if (last < 0) return x;
  if (!Is(x.dtype(), kInexact)) {
    WriteInteger(x, last, ReadInteger(x, last) ^ 1);
  } else if (const double value = ReadPart(x, last); std::isfinite(value)) {
    WritePart(x, last,
              value + std::max(std::abs(value), 1.0) * std::max(error, 0.5));
  }
  return x;
}

// A float loses digits but keeps its range, since an overflow is easy to catch.
Tensor Narrowed(const Tensor& x) {
  const int bytes = Info(PartType(x.dtype())).bytes;
  if (bytes == 1) return x;
  const Format& format = bytes == 8 ? kF32 : bytes == 4 ? kF16 : kF8e4m3fn;
  const Scalar modulus = std::ldexp(1.0L, 4 * bytes);
  return WithParts(x, [&](Scalar value, int64_t) -> Scalar {
    if (Is(x.dtype(), kIntegers)) return std::fmod(value, modulus);
    return std::abs(value) <= format.max
               ? format.Round(static_cast<double>(value))
               : value;
  });
}

std::optional<std::vector<Tensor>> OfNarrowedInputs(const CaseSpace& space,
                                                    Case c) {
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    if (space.op().schema.operand(i, c.inputs.size()).is_data())
      c.inputs[i] = Narrowed(c.inputs[i]);
  }
  // It may now divide an integer by 0.
  if (space.Complete(c)) return std::nullopt;
  return RightOutputs(space.op(), c);
}

}  // namespace

double ScaleError(const Op& op, DType dtype) {
  const int family = op.primal != nullptr ? 2 : op.schema.elementwise ? 0 : 1;
  const auto pick = [&](std::array<double, 3> errors) {
    return errors[family];
  };
  const Format* format = Info(dtype).format;
  if (format == nullptr) return 1;
  const auto is_as_fine_as = [&](const Format& other) {
    return format->precision >= other.precision;
  };
  // clang-format off
  //                                   one step, several, a gradient
  if (is_as_fine_as(kF64))  return pick({1e-14,  1e-13,   1e-13});
  if (is_as_fine_as(kF32))  return pick({1e-5,   1e-5,    1e-4});
  if (is_as_fine_as(kF16))  return pick({0.02,   0.02,    0.05});
  if (is_as_fine_as(kBf16)) return pick({0.2,    0.2,     0.5});
  // clang-format on
  return 15;  // An ulp of fp8 is up to a quarter.
}

std::vector<Tensor> RightOutputs(const Op& op, const Case& c) {
  // The top tier is a hundred times slower.
  constexpr int64_t kMostPrecise = 8;
  int64_t most = c.InputElements();
  std::vector<DType> dtypes;
  for (const Output& output : c.outputs) {
    most = std::max(most, Volume(output.shape));
    dtypes.push_back(*output.dtype);
  }
  return ResultsOf(ReferencesOf(op, c), dtypes,
                   most <= kMostPrecise ? ExactResult : QuickResult);
}

Tensor Scaled(Tensor x, double error) {
  const Format* format = Info(x.dtype()).format;
  return WithParts(std::move(x), [&](Scalar value, int64_t) {
    const Scalar scaled = value * (1 + Scalar{error});
    return format == nullptr || std::abs(scaled) <= format->max ? scaled
                                                                : value;
  });
}

std::optional<std::vector<Tensor>> WrongOutputs(
    Mutant mutant, const CaseSpace& space, const Case& c,
    const std::vector<Tensor>& right) {
  if (mutant == Mutant::kNarrowedInputs) return OfNarrowedInputs(space, c);
  const Tensor& first = c.inputs[0];
  if (mutant == Mutant::kPassThrough && first.size() == 0) return std::nullopt;
  std::vector<Tensor> wrong = right;
  for (size_t i = 0; i < wrong.size(); ++i) {
    Tensor& y = wrong[i];
    const double error = ScaleError(space.op(), DTypeOfTarget(right, i));
    if (mutant == Mutant::kScaled) {
      y = Scaled(y, error);
    } else if (mutant == Mutant::kLastElementOff) {
      y = WithLastElementOff(y, error);
    } else {
      y = WithParts(y, [&](Scalar value, int64_t part) -> Scalar {
        if (mutant == Mutant::kPassThrough)
          return ReadScalar(first, part % PartCount(first));
        return mutant == Mutant::kZeros || std::isnan(value) ? 0 : value;
      });
    }
  }
  return wrong;
}

}  // namespace tc
