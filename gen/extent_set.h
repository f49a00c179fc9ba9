// The extents that one dim may have.
#ifndef GEN_EXTENT_SET_H_
#define GEN_EXTENT_SET_H_

#include <tensorcheck/contract.h>

#include <cstdint>
#include <optional>

#include "gen/choices/random.h"
#include "tensor/shape.h"

namespace tc {

class ExtentSet {
 public:
  explicit ExtentSet(int64_t least = 0, int64_t most = kShapeLimit,
                     int64_t step = 1);
  explicit ExtentSet(const DimLimits& limits);

  ExtentSet Intersect(const ExtentSet& other) const;
  // The numbers that are members once multiplied by factor.
  ExtentSet DividedBy(int64_t factor) const;

  bool Contains(int64_t extent) const;
  bool empty() const { return CountUpTo(kShapeLimit) == 0; }

  // Members are numbered from 0 in ascending order.
  int64_t CountUpTo(int64_t most) const;
  int64_t At(int64_t index) const;

  // The member nearest to extent from below, or else the least that is not 0.
  int64_t Nearest(int64_t extent) const;

  // A member from about least to most, often beside a power of two or a
  // multiple of a vector's length.
  int64_t Sample(Random& random, int64_t least, int64_t most) const;

 private:
  int64_t least_;  // A multiple of step_.
  int64_t most_;
  int64_t step_;
  std::optional<Ints> listed_;  // If set, just these; sorted.
};

// What a contract's `dims` says under one key, and under those that it equals.
ExtentSet LimitsUnder(const Contract& contract, const std::string& key);
bool AreTied(const Contract& contract, const std::string& a,
             const std::string& b);

}  // namespace tc

#endif  // GEN_EXTENT_SET_H_
