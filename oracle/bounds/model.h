// The arithmetic that a contract lets a kernel use for one expression.
#ifndef ORACLE_BOUNDS_MODEL_H_
#define ORACLE_BOUNDS_MODEL_H_

#include <tensorcheck/contract.h>

#include <cstdint>
#include <optional>
#include <vector>

#include "oracle/expr/expr.h"
#include "tensor/dtype.h"

namespace tc {

// One way to take the inputs of an op of one step. A result is right if it is
// right under any of them, which an interval could not say: the logarithm of a
// subnormal that may be flushed is finite or -inf, and nothing between.
struct Reading {
  uint32_t flushed_inputs = 0;
  bool flushes_to_plus_zero = false;
  bool crosses_branch_cut = false;
  // What integers are converted to, on their way into a function of floats.
  std::optional<Format> integers_as = {};
  // The result at a pole that has no one limit.
  std::optional<double> at_pole = {};
};

struct Vanishing {
  double value;
  double magnitude;  // Of its interval.
};

struct Model {
  Model(const Expr& expr, DType output_dtype, const Contract& contract);

  double Ulps(Fn fn) const {
    return IsExact(fn) ? 0 : ulps.value_or(Info(fn).ulps);
  }

  // What the only step of an op may be off by, in ulps of `last_step` and, if
  // that is the narrower, of `accumulate`.
  struct LastUlps {
    double own;
    double of_accumulate;
  };
  // The defaults are those of a library in accumulate. Its result is then
  // rounded to the output, as a function in that format would be within 2 ulps.
  LastUlps UlpsOfLastStep(Fn fn) const {
    const double all = Ulps(fn);
    if (accumulate.precision <= last_step.precision) return {all, 0};
    return {ulps ? all : std::min(all, 2.0), all};
  }
  // A function ends by adding a small correction, as a Newton step does, and
  // that may be flushed though the result is not.
  double FlushedCorrection(Fn fn) const {
    if (fn == Fn::kExp || fn == Fn::kSigmoid) return exp_flush_loss;
    return flush && Info(fn).ulps > 0.5 ? accumulate.min_normal() : 0;
  }

  // A term that is this small is not counted among those of a sum.
  Vanishing VanishingIn(Reduction sum) const;

  // A partial product is an intermediate result, and a factor of the next.
  struct ProductUnderflow {
    double below;
    double lost;
  };
  ProductUnderflow Underflow() const;

  // A transform or a factorisation is a library's function, and works in
  // `accumulate` unless the contract names a `multiply`.
  double BlockEpsilon() const;
  double BlockLoss() const;

  const Node* root;
  DType output;
  // kFloat, kComplex, or kSigned for any integers.
  Kind numbers;
  // Whether double has too few bits to spare for the fast tier.
  bool needs_long_double;
  // Elementwise, and nothing is rounded but the result.
  bool one_step;
  // Or a special function. Its steps may flush a subnormal result.
  bool is_activation;
  // After several steps in a wider format, the result is rounded once more.
  bool rounds_ends;
  // Data only moves, within one dtype, so the fast tier is exact.
  bool copies_bits;

  // Its zeros have no sign.
  bool is_gradient;
  // Where its exact value is NaN it is not defined.
  bool leaves_nan_open;

  Format accumulate;
  // An elementwise step or a sum that can pass these is unjudged.
  double largest_step;
  double largest_sum;
  // An intermediate result below this may be lost.
  double tiny;
  // What a result may lose to underflow, beyond what its own steps do.
  double further_loss = 0;
  // A result that is not exact may be off by at least this share of itself.
  double least_share = 0;
  // Of dot products of fp8, if it is narrower than accumulate.
  const Format* fp8_sums = nullptr;
  Format narrowest_input;
  Format multiply;
  bool multiply_narrows_inputs;
  // What a one-step result is rounded to: the output's format, or accumulate
  // where a kernel may compute in that and then widen.
  Format last_step;
  std::optional<double> ulps;
  std::optional<MaxError> max_error;
  bool flush;
  // What flushing can cost an exponential that is itself normal. XNNPACK's is
  // s + (s * t) * p, for a power of two s and a p of up to 1.2, and s * t may
  // be subnormal.
  double exp_flush_loss = 0;
  bool signed_zeros;
  // The first is the inputs as they are.
  std::vector<Reading> readings;
};

}  // namespace tc

#endif  // ORACLE_BOUNDS_MODEL_H_
