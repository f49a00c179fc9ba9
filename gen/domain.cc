#include "gen/domain.h"

#include <algorithm>

#include "gen/conform.h"
#include "tensor/contract.h"

namespace tc {
namespace {

// The least value of the format that is not below x.
double RoundUp(Scalar x, const Format& format) {
  const double near = static_cast<double>(x);
  const double nearest =
      format.Round(std::clamp(near, -format.max, format.max));
  if (nearest >= x) return nearest;
  // Toward zero, the gap halves at a power of two.
  const double inward = nearest < 0 ? std::nextafter(nearest, 0.0) : nearest;
  return nearest + format.Ulp(inward);
}

std::vector<Scalar> IntegerEdges(DType dtype) {
  std::vector<Scalar> edges = {0, 1, -1, 2, -2, 3};
  for (int bits : {7, 8, 15, 16, 24, 31, 32, 53, 63}) {
    if (bits >= Width(dtype)) break;
    const Scalar power = PowerOfTwo(bits);
    edges.insert(edges.end(), {power - 1, power, power + 1, -power - 1});
  }
  edges.push_back(static_cast<Scalar>(Least(dtype) + 1));
  edges.push_back(static_cast<Scalar>(Greatest(dtype) - 1));
  return edges;
}

std::vector<Scalar> FloatEdges(const Format& format) {
  const double epsilon = format.epsilon();
  std::vector<Scalar> edges;
  for (double magnitude :
       {0.0, 1.0, 2.0, 0.5, 1.5, 2.5, 1 + epsilon, 1 - epsilon / 2,
        0.5 - epsilon / 4, 1 / epsilon - 0.5, 1 / epsilon + 1, 2 / epsilon,
        format.min_normal(), format.min_subnormal(),
        format.min_normal() - format.min_subnormal(), format.max / 2,
        2 * std::sqrt(format.max), std::sqrt(format.min_normal()) / 2,
        // Where narrower types end, and what masks are filled with.
        256.0, 65504.0, 65520.0, 0x1p31, 0x1p63, 1e4, 1e9}) {
    if (magnitude > format.max) continue;
    edges.push_back(format.Round(magnitude));
    edges.push_back(-edges.back());
  }
  return edges;
}

}  // namespace

Domain::Domain(DType dtype)
    : dtype_(dtype),
      format_(Info(dtype).format),
      nan_(format_ != nullptr && format_->has_nan),
      minus_infinity_(nan_ && format_->has_infinity),
      plus_infinity_(minus_infinity_) {
  if (format_ != nullptr) {
    SetEnds(format_->is_positive ? format_->min_normal() : -format_->max,
            format_->max);
  } else {
    SetEnds(static_cast<Scalar>(Least(dtype)),
            static_cast<Scalar>(Greatest(dtype)));
  }
}

Domain::Domain(DType dtype, const Contract& contract, const std::string& name)
    : Domain(dtype) {
  if (const auto& range = LimitsOf(contract, name).range) {
    KeepRange(range->low, range->high);
  }
  if (contract.values == "finite" || contract.values == "moderate")
    KeepFinite();
  if (contract.values == "moderate" && format_ != nullptr && !IsPacked(dtype)) {
    const int exponent = (format_->max_exponent() + 1) / 4;
    CapMagnitude(PowerOfTwo(exponent));
    least_magnitude_ = PowerOfTwo(-exponent);
    SetEnds(low_, high_);
  }
}

void Domain::KeepOrdinary() {
  // From f16's least normal number, to where any exponential has overflowed.
  constexpr double kLeast = 0x1p-14;
  constexpr double kMost = 0x1p10;
  if (format_ == nullptr) return;
  KeepFinite();
  Domain ordinary = *this;
  ordinary.least_magnitude_ = std::max(kLeast, format_->min_subnormal());
  ordinary.CapMagnitude(kMost);
  if (!ordinary.empty() && (ordinary.low_ < ordinary.high_ || low_ == high_))
    *this = ordinary;
}

void Domain::SetEnds(Scalar low, Scalar high) {
  if (format_ == nullptr) {
    low_ = std::clamp(std::ceil(low), -0x1p65L, 0x1p65L);
    high_ = std::clamp(std::floor(high), -0x1p65L, 0x1p65L);
    whole_low_ = static_cast<Int128>(low_);
    whole_high_ = static_cast<Int128>(high_);
    return;
  }
  real_low_ = RoundUp(low, *format_);
  real_high_ = -RoundUp(-high, *format_);
  if (std::abs(real_low_) < least_magnitude_) {
    real_low_ = real_low_ > 0 ? least_magnitude_ : 0;
  }
  if (std::abs(real_high_) < least_magnitude_) {
    real_high_ = real_high_ < 0 ? -least_magnitude_ : 0;
  }
  low_ = real_low_;
  high_ = real_high_;
}

void Domain::KeepRange(Scalar low, Scalar high) {
  nan_ = false;
  minus_infinity_ &= low == -kInfinity;
  plus_infinity_ &= high == kInfinity;
  SetEnds(std::max(low_, low), std::min(high_, high));
}

void Domain::KeepSpecials(unsigned specials) {
  nan_ &= (specials & kNans) != 0;
  minus_infinity_ &= (specials & kMinusInfinity) != 0;
  plus_infinity_ &= (specials & kPlusInfinity) != 0;
}

void Domain::CapMagnitude(double most) {
  SetEnds(std::max<Scalar>(low_, -most), std::min<Scalar>(high_, most));
}

bool Domain::Contains(Scalar value) const {
  if (std::isnan(value)) return nan_;
  if (std::isinf(value)) return value < 0 ? minus_infinity_ : plus_infinity_;
  if (value < low_ || value > high_) return false;
  if (value == 0) return zero_;
  return std::abs(value) >= least_magnitude_;
}

bool Domain::ContainsAll(const Tensor& tensor) const {
  if (format_ != nullptr && *this == Domain(tensor.dtype())) return true;
  for (int64_t i = 0, count = PartCount(tensor); i < count; ++i) {
    if (format_ != nullptr && ContainsFinite(ReadPart(tensor, i))) continue;
    if (!Contains(ReadScalar(tensor, i))) return false;
  }
  return true;
}

bool Domain::empty() const {
  return low_ > high_ || (!zero_ && low_ == 0 && high_ == 0);
}

bool Domain::ContainsFinite(double value) const {
  return IsFiniteMember(reals(), value);
}

double Domain::Conform(double value) const {
  return Conformed(*format_, reals(), value);
}

Int128 Domain::Conform(Int128 value) const {
  if (value < whole_low_ || value > whole_high_) {
    const Int128 count = whole_high_ - whole_low_ + 1;
    value = (value - whole_low_) % count;
    value += value < 0 ? whole_high_ + 1 : whole_low_;
  }
  if (value == 0 && !zero_) return whole_high_ > 0 ? 1 : -1;
  return value;
}

std::vector<Scalar> Domain::EdgeValues(
    std::span<const double> hard_points) const {
  static const auto kUsual = [] {
    std::array<std::vector<Scalar>, kDTypeTable.size()> lists;
    for (size_t i = 0; i < lists.size(); ++i) {
      const Format* format = kDTypeTable[i].format;
      lists[i] =
          format ? FloatEdges(*format) : IntegerEdges(static_cast<DType>(i));
    }
    return lists;
  }();
  const std::vector<Scalar>& usual = kUsual[static_cast<size_t>(dtype_)];
  std::vector<Scalar> edges;
  edges.reserve(usual.size() + hard_points.size() + 6);
  for (const Scalar& edge : usual) {
    if (format_ ? ContainsFinite(static_cast<double>(edge)) : Contains(edge))
      edges.push_back(edge);
  }
  for (double point : hard_points) {
    const double value =
        format_ != nullptr ? format_->Round(point) : std::trunc(point);
    if (std::isfinite(value) && Contains(value)) edges.push_back(value);
  }
  for (const Scalar edge : std::initializer_list<Scalar>{
           high_, low_, kInfinity, -kInfinity, kNan, std::copysign(kNan, -1)}) {
    if (Contains(edge)) edges.push_back(edge);
  }
  return edges;
}

}  // namespace tc
