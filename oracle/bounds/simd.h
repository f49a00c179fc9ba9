// The double tier's work on whole vectors. The rules are the templates that the
// other tiers use, compiled for each instruction set.
#ifndef ORACLE_BOUNDS_SIMD_H_
#define ORACLE_BOUNDS_SIMD_H_

#include <array>
#include <cstdint>
#include <span>

#include "oracle/bounds/element_results.h"
#include "oracle/bounds/model.h"
#include "oracle/expr/indices.h"
#include "tensor/simd/instruction_sets.h"

namespace tc {

// An instruction set has its own copy of these, with the same layout.
template <typename Real>
struct Interval;
template <typename Real>
struct TermTotals;
template <typename Real>
struct FactorTotals;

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
  return std::is_same_v<Real, double> && count >= kWidestVector &&
         active_instruction_set > 0;
}

// As in Maps.
struct MapRoutines {
  void (*exactly)(const double* values, int64_t count, Interval<double>* out);
  void (*apply)(const Model&, const Node&,
                const BlocksOfArguments<Interval<double>>&,
                Interval<double>* out);
  void (*as_inputs)(const Model&, const Format*, Interval<double>*,
                    int64_t count);
  void (*as_results)(const Model&, Interval<double>*, int64_t count);
};
TC_SIMD_ROUTINES(MapRoutines)

struct RowOfFactors {
  const double* values;
  const double* radii;  // Null if all are 0.
};
// As in DotTotals.
struct DotOfRows {
  double value;
  double magnitude;
  double carried;
};

// Those of one row, a, with each of some others, b.
struct RowOfDots {
  const double* values;
  const double* magnitudes;  // Without what is carried.
  const double* carried;     // Null if all are 0.
  double a_quantum;
  double a_terms;
  const double* b_quanta;
  const double* b_terms;
};

struct LineRoutines {
  void (*add_terms)(const Interval<double>*, int64_t count, const Vanishing&,
                    TermTotals<double>*);
  void (*add_exact_terms)(std::span<const double>, const Vanishing&,
                          TermTotals<double>*);
  void (*keep_extreme)(Fn, const Interval<double>*, int64_t count,
                       Interval<double>* best);
  void (*add_factors)(const Model&, const Node& source, const Interval<double>*,
                      int64_t count, const Vanishing&, FactorTotals<double>*,
                      double* values, double* radii);
  // Of any length. Each product must be finite.
  DotOfRows (*dot)(RowOfFactors a, RowOfFactors b, int64_t length);
  // Of any count that fills a vector.
  void (*close_dots)(const Model&, const RowOfDots&, int64_t count,
                     Interval<double>* out);
};
TC_SIMD_ROUTINES(LineRoutines)

// These decide nothing. They leave the elements that need a closer look.
struct FilterRoutines {
  // Those that may be wrong or unjudged, or closer than `closest`.
  void (*not_plainly_right)(const Model&, const Interval<double>* allowed,
                            const double* got, int64_t count,
                            const Closest* closest, Leftovers&);
  // Those that may lower `least`.
  void (*promising)(const Model&, const Interval<double>* allowed,
                    int64_t count, const LeastError& least, Leftovers&);
};
TC_SIMD_ROUTINES(FilterRoutines)

}  // namespace tc

#endif  // ORACLE_BOUNDS_SIMD_H_
