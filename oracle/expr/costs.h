// How many of a WorkMeter's steps each primitive takes, and how much memory.
#ifndef ORACLE_EXPR_COSTS_H_
#define ORACLE_EXPR_COSTS_H_

#include <cstdint>

#include "base/work_meter.h"
#include "oracle/expr/function.h"

namespace tc {

struct Node;

// What a tier computes with.
struct Precision {
  enum class Numbers : uint8_t { kIntegers, kReal, kComplex };

  // Past long double's, it is MPFR.
  bool is_multiple() const { return bits > 64; }

  Numbers numbers;
  int bits;
  // The share of NaNs and infinities, on which the fast tiers are slow.
  double non_finite = 0;
};

// A sum, a product or a quotient of real numbers.
double OperationSteps(int bits);
// A function of MPFR, at about 2^exponent.
double FunctionSteps(Fn fn, int bits, double exponent);
// A function of MPC, whose arguments' parts are from 2^-exponent to 2^exponent.
double ComplexFunctionSteps(Fn fn, int bits, double exponent);

// One element of a node, from its arguments' values. That leaves out the steps
// that are spent where they happen: those of MPFR's and MPC's functions, of
// special functions, and of transforms.
double ElementSteps(const Node& node, const Precision& precision);
// What ElementSteps leaves out, at ordinary values and for no special function.
double InnerSteps(const Node& node, const Precision& precision);
// Comparing an element with its bound, or storing it.
double OutputSteps(const Precision& precision);

// The operations in a Fourier transform's butterfly, and in each entry of an
// elimination's row.
inline constexpr double kButterflyOperations = 10;
inline constexpr double kEliminationOperations = 2;

// Of a real number, and of a value with its bound.
double NumberBytes(int bits);
double ValueBytes(const Precision& precision);

// Building a reference: a node, and a table of indices or values.
inline constexpr Cost kNodeCost = {.steps = 1500, .bytes = 600};
Cost TableCost(int64_t entries);

}  // namespace tc

#endif  // ORACLE_EXPR_COSTS_H_
