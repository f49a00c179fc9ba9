// Whether a kernel's value for one real number lies within its interval.
#ifndef ORACLE_EVAL_GRADE_H_
#define ORACLE_EVAL_GRADE_H_

#include <cstdint>
#include <string>

#include "oracle/bounds/element_results.h"
#include "oracle/bounds/least_errors.h"
#include "oracle/bounds/model.h"
#include "oracle/bounds/real_functions.h"
#include "oracle/expr/node.h"
#include "oracle/numbers/interval.h"
#include "tensor/elements.h"

namespace tc {

template <typename Real>
Real ReadAs(const Tensor& tensor, int64_t part) {
  if (std::is_same_v<Real, double> || Is(tensor.dtype(), kInexact)) {
    return ReadPart(tensor, part);
  }
  return ReadScalar(tensor, part);
}

// An input's part under a reading.
template <typename Real>
Real ReadUnder(const Reading& reading, const TensorNode& node, int64_t part) {
  Real value = ReadAs<Real>(*node.tensor, part);
  const Format* format = Info(node.tensor->dtype()).format;
  if (node.input_index < 0) return value;
  if (format == nullptr)
    return reading.integers_as ? RoundTo(*reading.integers_as, value) : value;
  if ((reading.flushed_inputs >> node.input_index & 1) != 0 && value != 0 &&
      abs(value) < format->min_normal()) {
    return value < 0 && !reading.flushes_to_plus_zero ? -0.0 : 0.0;
  }
  return value;
}

template <typename Real>
bool AcceptsZero(const Model& model, const Interval<Real>& allowed,
                 bool negative, bool checks_sign) {
  if (!checks_sign) return true;
  if (allowed.low == 0 && allowed.high == 0) {
    return negative == (signbit(allowed.low) != 0) ||
           negative == (signbit(allowed.high) != 0);
  }
  // With several steps, or once flushed, the sign depends on the formula.
  if (!model.one_step ||
      (model.is_activation &&
       !(Has(model.root->fn(), FnTrait::kOdd) && allowed.value == 0)) ||
      (model.flush && allowed.value != 0)) {
    return true;
  }
  return negative == (signbit(allowed.value) != 0);
}

// got is known to lie outside the interval, or to be 0.
template <typename Real>
bool AcceptsAfterAll(const Model& model, const Interval<Real>& allowed,
                     const Real& got, bool checks_sign) {
  if (isnan(allowed.value)) {
    return isnan(got) &&
           (!model.copies_bits || signbit(got) == signbit(allowed.value));
  }
  if (!Is(model.output, kInexact))
    return got >= allowed.low && got <= allowed.high;
  const Format& format = *Info(model.output).format;
  const bool rounds_ends = model.rounds_ends;
  Real low = std::min(
      allowed.low, RoundTo(format, rounds_ends ? allowed.low : allowed.value));
  Real high =
      std::max(allowed.high,
               RoundTo(format, rounds_ends ? allowed.high : allowed.value));
  if (!allowed.exact()) {
    if (high > model.last_step.max) high = kInfinity;
    if (low < -model.last_step.max) low = -kInfinity;
  }
  if (!format.has_nan) {
    low = std::clamp<Real>(low, -format.max, format.max);
    high = std::clamp<Real>(high, -format.max, format.max);
  }
  if (isnan(got)) return !format.has_infinity && (isinf(low) || isinf(high));
  if (got != 0 && got >= low && got <= high) return true;
  // Hardware that compares a subnormal as 0 still copies its bits.
  if (got != 0 && !(model.flush && abs(got) < format.min_normal()))
    return false;
  const bool may_flush = model.flush || model.is_activation;
  const double tiny =
      std::max(format.min_normal(), model.last_step.min_normal());
  const bool reaches_zero =
      (low <= 0 && high >= 0) || (may_flush && low < tiny && high > -tiny);
  return reaches_zero && AcceptsZero(model, allowed, signbit(got) != 0,
                                     checks_sign && got == 0);
}

template <typename Real>
Grade GradePart(const Model& model, const Interval<Real>& allowed,
                const Real& got, bool checks_sign) {
  if (got >= allowed.low && got <= allowed.high && (!checks_sign || got != 0)) {
    return Grade::kRight;
  }
  if (allowed.unjudged()) return Grade::kUnjudged;
  return AcceptsAfterAll(model, allowed, got, checks_sign) ? Grade::kRight
                                                           : Grade::kWrong;
}

// Makes element i the closest if it is. Its part `got` is right, and may lie
// `room` from the exact value on its side, before it is rounded to the output.
template <typename Real>
void NoteIfClosest(const Model& model, Real exact, Real got, Real room,
                   Real scale, int64_t i, Closest& closest) {
  const Format* format = Info(model.output).format;
  if (format == nullptr) return;
  const Real error = abs(got - exact);
  const Real ulp = UlpOf(*format, scale);
  const Real bound =
      model.rounds_ends ? room + ulp / 2 : std::max(room, ulp / 2);
  if (!(error > closest.share * bound || error > closest.worst.ulps * ulp))
    return;
  const auto share = static_cast<double>(error / bound);
  // Beside an exact 0, any error would be countless ulps.
  const auto ulps =
      static_cast<double>(error / std::max(ulp, UlpOf(*format, error)));
  // Past 1 it is right for another reason, as a flushed result is.
  if (!(share <= 1)) return;
  if (share > closest.share)
    std::tie(closest.share, closest.ulps, closest.index) =
        std::tie(share, ulps, i);
  if (ulps > closest.worst.ulps)
    closest.worst = {ulps, static_cast<double>(got), static_cast<double>(exact),
                     i};
}

// For a tensor of one element. Returns false if that changes nothing, or if
// either value is not finite, since any bound would catch that.
bool MultiplyElement(Tensor& one, int factor);

// The symptom and size of a wrong value. It has no index or expectation yet.
Mismatch Measure(DType dtype, Scalar exact, Scalar radius, Scalar got,
                 Scalar scale);

// "the exact result is 1 (allowed: +/- 6 ulp)"
std::string Expectation(DType dtype, const std::string& exact, Scalar radius,
                        Scalar scale);

}  // namespace tc

#endif  // ORACLE_EVAL_GRADE_H_
