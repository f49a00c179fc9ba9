// What the elementwise families are written with.
#ifndef OPS_COMMON_ELEMENTWISE_H_
#define OPS_COMMON_ELEMENTWISE_H_

#include <vector>

#include "ops/core/parts.h"

namespace tc {

// Where exp overflows, turns subnormal and vanishes in f16, f32 and f64; where
// it falls below an ulp of 1; and where its argument reduction turns.
inline constexpr double kExpPoints[] = {0,
                                        0.34657359,
                                        -0.34657359,
                                        0.69314718,
                                        1,
                                        -1,
                                        11.089866,
                                        -9.704,
                                        -16.6355,
                                        16.6355,
                                        20,
                                        -20,
                                        36.7368,
                                        -36.7368,
                                        44.36,
                                        -44.36,
                                        88.722839,
                                        -88.722839,
                                        -87.33654,
                                        -103.2789,
                                        354.89,
                                        709.782712893384,
                                        -709.782712893384,
                                        -708.3964,
                                        -744.44};
// Where erf reaches 1, and erfc vanishes, in each format.
inline constexpr double kErfPoints[] = {0,    0.84375, 1,     -1,   2,
                                        3.1,  3.92,    -3.92, 5.92, -5.92,
                                        9.19, 10.05,   26.54, 27.2};

inline constexpr double kSeluAlpha = 1.6732632423543772848;
inline constexpr double kSeluScale = 1.0507009873554804934;

inline constexpr Range kPositive = {0, kInfinity};
inline constexpr Range kUnitRange = {-1, 1};
inline constexpr Range kExpRange = {-750, 750};

// Several inputs broadcast.
Op Pointwise(const char* name, const std::vector<const char*>& inputs,
             unsigned kinds, const Formula& formula,
             std::vector<AttrSpec> attrs = {});

// One for each input.
Op Hinted(Op op, const std::vector<Hints>& hints);

// These take integers too, if they are for floats.
Op Unary(const char* name, Fn fn, unsigned kinds, const Hints& hints = {});
Op Binary(const char* name, Fn fn, unsigned kinds);

// y lies along x's axes from `axis` on, and is repeated along the others. The
// formula gets it in a shape that broadcasts.
Op Aligned(const char* name, const char* y,
           Expr (*formula)(const Expr& x, const Expr& y));

inline Expr Conjugate(const Expr& x) {
  return IsComplex(x) ? Map(Fn::kConjugate, {x}) : x;
}

}  // namespace tc

#endif  // OPS_COMMON_ELEMENTWISE_H_
