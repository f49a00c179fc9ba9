// The double tier's commonest work, on a block of values at once. Each does as
// the plain code of the same name does, which has the reasons, and leaves it
// the elements that are out of the ordinary. All need HasSimd().
#ifndef ORACLE_BOUNDS_SIMD_H_
#define ORACLE_BOUNDS_SIMD_H_

#include <array>
#include <cstdint>
#include <span>

#include "oracle/bounds/element_results.h"
#include "oracle/bounds/model.h"
#include "oracle/expr/indices.h"
#include "oracle/numbers/interval.h"
#include "tensor/simd.h"

namespace tc {

// Places in a block.
class Leftovers {
 public:
  void Add(int64_t place) { places_[count_++] = static_cast<uint8_t>(place); }
  void AddRange(int64_t first, int64_t last) {
    while (first < last) Add(first++);
  }
  const uint8_t* begin() const { return places_.data(); }
  const uint8_t* end() const { return places_.data() + count_; }

 private:
  static_assert(kBlock <= 256);
  std::array<uint8_t, kBlock> places_;
  size_t count_ = 0;
};

// Whether a block is worth it.
template <typename Real>
bool UsesSimd(int64_t count) {
  return std::is_same_v<Real, double> && count >= simd::kWidth && HasSimd();
}

namespace simd {

using Value = Interval<double>;
using Block = std::span<const Value>;

void LoadFloats(const std::byte* floats, int64_t count, Value* out);

// Steps::Step or ManyFactors. A node's arguments lie one after the other.
void Step(const Model& model, const Node& node, const Value* args,
          int64_t count, Value* out, Leftovers& rest);
// RealArithmetic::OnlyStep.
void OnlyStep(const Model& model, Fn fn, const Value* a, const Value* b,
              int64_t count, Value* out, Leftovers& rest);

// Leaves those that may be wrong or unjudged, or closer than `closest`.
void PassPlainlyRight(const Model& model, Block allowed, const double* got,
                      const Closest* closest, Leftovers& rest);

// As in RealSum.
struct Totals {
  bool finite;  // Otherwise the rest mean nothing.
  bool exact;
  bool minus_zero;
  int64_t terms;
  double total;
  double positive;
  double negative;
  double below;
  double above;
  double quantum;
  double vanished;
  // Magnitudes of the values other than 0.
  double least;
  double largest;
};
// Their number is a multiple of kWidth.
Totals TotalsOf(Block terms, const Vanishing& vanishing);

// As in DotTotals. A side whose radii are all 0 may have none.
struct Factors {
  const double* values;
  const double* radii;
};
struct Products {
  double value;
  double magnitude;
  double carried;
};
// Each product must be finite.
Products ProductsOf(Factors a, Factors b, int64_t length);

}  // namespace simd
}  // namespace tc

#endif  // ORACLE_BOUNDS_SIMD_H_
