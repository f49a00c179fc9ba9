// The values that a tensor may hold.
#ifndef GEN_DOMAIN_H_
#define GEN_DOMAIN_H_

#include <tensorcheck/contract.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tensor/elements.h"

namespace tc {

enum Special : unsigned {
  kNans = 1,
  kMinusInfinity = 2,
  kPlusInfinity = 4,
  kAllSpecials = 7,
};

// A Domain of floats, as plain numbers.
struct RealDomain {
  const Format* format;
  double low;
  double high;
  double least_magnitude;
  bool has_zero;
  bool has_nan;
  bool has_minus_infinity;
  bool has_plus_infinity;
};

// For a complex dtype it is that of each part.
class Domain {
 public:
  // Every value of the dtype.
  explicit Domain(DType dtype);
  // Those that the contract allows in the tensor of that name.
  Domain(DType dtype, const Contract& contract, const std::string& name);

  // Ends included. It rules out NaN.
  void KeepRange(Scalar low, Scalar high);
  // Of the values that are not finite, keeps only these Specials.
  void KeepSpecials(unsigned specials);
  void KeepFinite() { KeepSpecials(0); }
  // Leaves the infinities as they are.
  void CapMagnitude(double most);
  // Of floats, unless its range has none of ordinary size.
  void KeepOrdinary();
  void DropZero() { zero_ = false; }

  DType dtype() const { return dtype_; }
  // The least and greatest finite members.
  Scalar low() const { return low_; }
  Scalar high() const { return high_; }
  double least_magnitude() const { return least_magnitude_; }
  RealDomain reals() const {
    return {format_, real_low_, real_high_,      least_magnitude_,
            zero_,   nan_,      minus_infinity_, plus_infinity_};
  }

  bool Contains(Scalar value) const;
  bool ContainsAll(const Tensor& tensor) const;
  bool empty() const;

  // value rounded to the dtype if that is a member, or else some member that
  // depends only on value.
  double Conform(double value) const;
  Int128 Conform(Int128 value) const;

  // Members that kernels get wrong: zeros, limits, subnormals and the like,
  // simplest first, then the hard points, and last any that are not finite.
  std::vector<Scalar> EdgeValues(std::span<const double> hard_points) const;

  bool operator==(const Domain&) const = default;

 private:
  bool ContainsFinite(double value) const;
  void SetEnds(Scalar low, Scalar high);

  DType dtype_;
  const Format* format_;
  Scalar low_ = 0;
  Scalar high_ = 0;
  // The same ends, in the types that filling is quick with.
  double real_low_ = 0;
  double real_high_ = 0;
  Int128 whole_low_ = 0;
  Int128 whole_high_ = 0;
  double least_magnitude_ = 0;  // Of members but 0.
  bool zero_ = true;
  bool nan_;
  bool minus_infinity_;
  bool plus_infinity_;
};

}  // namespace tc

#endif  // GEN_DOMAIN_H_
