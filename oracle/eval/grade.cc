#include "oracle/eval/grade.h"

#include <absl/strings/str_cat.h>

#include <array>
#include <cstdio>

namespace tc {
namespace {

double UlpAt(DType dtype, Scalar scale) {
  if (!Is(dtype, kInexact)) return 1;
  return Info(dtype).format->Ulp(static_cast<double>(scale));
}

}  // namespace

bool MultiplyElement(Tensor& one, int factor) {
  const Tensor before = one;
  if (one.dtype() == boolean && factor != 0) return false;
  bool changes = false;
  for (int64_t part = 0; part < PartCount(one); ++part) {
    WriteScalar(one, part, factor * ReadScalar(before, part));
    changes |= ReadScalar(one, part) != ReadScalar(before, part);
  }
  return changes && AllFinite(before) && AllFinite(one);
}

Mismatch Measure(DType dtype, Scalar exact, Scalar radius, Scalar got,
                 Scalar scale) {
  const Scalar rounded =
      Is(dtype, kInexact) ? RoundTo(*Info(dtype).format, exact) : exact;
  Mismatch mismatch = {.ulps = kInfinity, .excess = kInfinity};
  if (std::isnan(exact)) {
    mismatch.symptom = Symptom::kLostNan;
  } else if (std::isnan(got)) {
    mismatch.symptom = Symptom::kSpuriousNan;
  } else if (std::isinf(rounded)) {
    mismatch.symptom = Symptom::kLostInfinity;
  } else if (std::isinf(got)) {
    mismatch.symptom = Symptom::kSpuriousInfinity;
  } else if (got == 0 && rounded == 0) {
    mismatch = {.symptom = Symptom::kSignOfZero, .gross = false};
  } else {
    const Scalar error = std::abs(got - exact);
    const Scalar size = std::max(std::abs(scale), std::abs(got));
    const Scalar ulp = UlpAt(dtype, size);
    mismatch.ulps = static_cast<double>(error / ulp);
    mismatch.excess = static_cast<double>(error / std::max(radius, ulp / 2));
    mismatch.allowed_ulps = std::max(static_cast<double>(radius / ulp), 0.5);
    mismatch.error = static_cast<double>(error);
    mismatch.gross =
        mismatch.excess > 1000 || (mismatch.excess > 8 && error > size / 8);
  }
  mismatch.magnitude = static_cast<double>(std::abs(scale));
  return mismatch;
}

std::string Expectation(DType dtype, const std::string& exact, Scalar radius,
                        Scalar scale) {
  std::string text = absl::StrCat("the exact result is ", exact);
  if (!Is(dtype, kInexact) || !(radius > 0) ||
      !(std::abs(scale) <= Info(dtype).format->max))
    return text;
  // Ulps say little of a bound that is as large as the value.
  const auto ulps =
      std::max(0.5, static_cast<double>(radius / UlpAt(dtype, scale)));
  const bool in_ulps = ulps < 1000 || radius < std::abs(scale) / 1000;
  const char* pattern = !in_ulps    ? "%.3Lg"
                        : ulps < 10 ? "%.2Lg ulp"
                                    : "%.0Lf ulp";
  std::array<char, 32> amount;
  std::snprintf(amount.data(), amount.size(), pattern, in_ulps ? ulps : radius);
  return absl::StrCat(text, " (allowed: +/- ", amount.data(), ")");
}

}  // namespace tc
