// The figures are nanoseconds as measured on one x86-64 core, rounded up.
#include "oracle/expr/costs.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "oracle/expr/node.h"

namespace tc {
namespace {

using Numbers = Precision::Numbers;

// An operation of the x87 on a NaN or an infinity.
constexpr double kStallSteps = 150;

// Of a value with its bound.
struct Rates {
  double move;
  double addition;
  double multiplication;
  double function;
  double term;     // Of a reduction.
  double product;  // Of a dot product.
};

// MPFR skips the limbs that are 0, as most of an input's are.
Rates MultipleRates(const Precision& precision, bool of_inputs) {
  const double move = 50 + precision.bits / 64.0;
  const double product =
      of_inputs ? 1.5 * move : OperationSteps(precision.bits);
  if (precision.numbers == Numbers::kComplex) {
    return {2 * move,     16 * move, 16 * move + 8 * product,
            40 * product, 16 * move, 14 * product};
  }
  return {move,      10 * move, 10 * move + 5 * product,
          20 * move, 10 * move, (of_inputs ? 1 : 3) * (product + 2 * move)};
}

Rates RatesOf(const Precision& precision, bool of_inputs) {
  if (precision.numbers == Numbers::kIntegers) return {2, 6, 6, 6, 2, 1};
  if (precision.is_multiple()) return MultipleRates(precision, of_inputs);
  const bool complex = precision.numbers == Numbers::kComplex;
  if (precision.bits <= 53) {
    return complex ? Rates{4, 30, 30, 150, 10, 3}
                   : Rates{1.5, 6, 6, 35, 2, 0.3 + 2 * precision.non_finite};
  }
  Rates rates = complex ? Rates{8, 120, 120, 600, 30, 8}
                        : Rates{6, 50, 50, 200, 20, of_inputs ? 1.3 : 4};
  // Many computed values do not depend on the input that has them.
  const double stall = kStallSteps * precision.non_finite / (of_inputs ? 1 : 4);
  rates.term += stall;
  rates.product += (complex ? 8 : 2) * stall;
  return rates;
}

bool ReadsOnlyInputs(const Node& node) {
  return std::ranges::none_of(node.args,
                              [](const auto& arg) { return arg->rounds; });
}

double Limbs(double bits) { return bits / 64; }

double ExpSteps(double bits) { return 800 + 200 * std::pow(Limbs(bits), 1.53); }

double MapSteps(const Node& node, const Rates& rates) {
  const auto arguments = static_cast<double>(node.args.size());
  const double reading = arguments * rates.move;
  if (node.fn() == Fn::kIdentity || node.fn() == Fn::kSelect) return reading;
  if (IsLibraryFunction(node.fn()))
    return reading + rates.function * (node.args[0]->rounds ? 2 : 1);
  const bool multiplies = Has(node.fn(), FnTrait::kMultiplies);
  return reading + (multiplies ? rates.multiplication : rates.addition) *
                       std::max(arguments - 1, 1.0);
}

double FourierSteps(const Node& node, const Precision& precision) {
  const auto& blocks = node.as<TransformNode>();
  const double butterfly =
      kButterflyOperations * OperationSteps(precision.bits);
  const double root = precision.is_multiple()
                          ? FunctionSteps(Fn::kAcos, precision.bits, 0) +
                                2 * FunctionSteps(Fn::kSin, precision.bits, 0)
                          : 0;
  double steps = 0;
  for (const int64_t extent : blocks.extents) {
    const auto n = static_cast<uint64_t>(std::max<int64_t>(extent, 1));
    // Bluestein's method makes two transforms of a longer line.
    const bool direct = std::has_single_bit(n);
    const auto size = static_cast<double>(direct ? n : std::bit_ceil(2 * n));
    const double passes = size / 2 * std::log2(size) * butterfly;
    const auto length = static_cast<double>(n);
    const double plan =
        direct ? size / 2 * root : (size / 2 + length) * root + passes;
    // A plan serves a page, which holds this many values or a whole block.
    const auto served = static_cast<double>(
        std::max<int64_t>(blocks.length, std::min<int64_t>(node.size, 4096)));
    steps += (direct ? 1 : 2) * passes / length + plan / std::max(served, 1.0);
  }
  // Real arithmetic has an element for each part.
  return precision.numbers == Numbers::kComplex ? steps : steps / 2;
}

double EliminationSteps(const TransformNode& node, const Precision& precision) {
  const auto n = static_cast<double>(node.extents[0]);
  // One NaN or infinity soon fills its matrix.
  const bool stalls = precision.bits == 64 && precision.non_finite > 0;
  const double entry = 1.5 * n * kEliminationOperations *
                       (stalls ? kStallSteps : OperationSteps(precision.bits));
  return node.transform == Transform::kInverse ? entry : entry * n * n;
}

}  // namespace

double OperationSteps(int bits) {
  if (bits <= 64) return bits <= 53 ? 0.6 : 2;
  return 90 + 4.5 * std::pow(Limbs(bits), 1.4);
}

double FunctionSteps(Fn fn, int bits, double exponent) {
  const double exp = ExpSteps(bits);
  // The series of erf and erfc grow with x^2, until their tails vanish.
  const double square = std::exp2(2 * exponent);
  const double terms = square < 1.5 * bits ? square : 0;
  switch (fn) {
    using enum Fn;
    case kSin:
    case kCos:
    case kTan:
      // Reducing the argument takes as many bits of pi as it has.
      return ExpSteps(bits + std::max(exponent, 0.0));
    case kAsin:
    case kAcos:
    case kAtan:
    case kAtan2:
    case kPow:
      return 3 * exp;
    case kErf:
      return (6 + terms / 2) * exp;
    case kErfc:
      return (8 + 0.8 * terms) * exp;
    case kLgamma:
      return 22 * exp;
    case kSqrt:
    case kRsqrt:
    case kHypot:
    case kDirection:
    case kTruncateDivide:
      return 2 * OperationSteps(bits);
    default:
      return IsExact(fn) ? OperationSteps(bits) : 1.3 * exp;
  }
}

double ComplexFunctionSteps(Fn fn, int bits, double exponent) {
  if (fn == Fn::kSqrt) return 12 * OperationSteps(bits);
  // MPC rounds each part correctly, which takes more bits the further the parts
  // are from 1.
  return ExpSteps(bits) * (fn == Fn::kExp ? 4 + exponent / 32 : 8 + exponent);
}

double ElementSteps(const Node& node, const Precision& precision) {
  const Rates rates = RatesOf(precision, ReadsOnlyInputs(node));
  const auto term = [&](const LineReduction& line) {
    const bool adds = IsSum(line.reduction) || IsExtreme(line.reduction);
    return adds ? rates.term : rates.function;
  };
  const Overloaded steps = {
      [&](const TensorNode&) { return 2 * rates.move; },
      [&](const ConstantNode&) { return rates.move; },
      [&](const MapNode&) { return MapSteps(node, rates); },
      [&](const ViewNode&) { return rates.move; },
      [&](const JoinNode&) {
        // Each block looks at every argument.
        return rates.move + static_cast<double>(node.args.size()) / 128;
      },
      [&](const ReduceNode& reduce) {
        return rates.function +
               term(reduce.line) * static_cast<double>(reduce.line.length) /
                   std::max<double>(std::ssize(reduce.cuts) - 1, 1);
      },
      [&](const ScanNode& scan) { return term(scan.line) + rates.function; },
      [&](const DotsNode& dots) {
        const auto length = static_cast<double>(dots.length);
        const double packing = rates.term * length *
                               (1 / std::max<double>(dots.a_rows, 1) +
                                1 / std::max<double>(dots.b_rows, 1));
        return rates.function + packing + length * rates.product;
      },
      [&](const TransformNode&) { return 2 * rates.function; }};
  return std::visit(steps, node.kind);
}

double InnerSteps(const Node& node, const Precision& precision) {
  const int bits = precision.bits;
  if (const auto* blocks = node.if_is<TransformNode>()) {
    return IsFourier(blocks->transform) ? FourierSteps(node, precision)
                                        : EliminationSteps(*blocks, precision);
  }
  if (!precision.is_multiple() || !IsLibraryFunction(node.fn()) ||
      IsSpecial(node.fn())) {
    return 0;
  }
  if (precision.numbers == Numbers::kComplex)
    return ComplexFunctionSteps(node.fn(), bits, 0);
  // An inexact argument has two ends, besides its value.
  return FunctionSteps(node.fn(), bits, 0) * (node.args[0]->rounds ? 3 : 1);
}

double OutputSteps(const Precision& precision) {
  return RatesOf(precision, true).addition;
}

Cost TableCost(int64_t entries) {
  const auto count = static_cast<double>(entries);
  return {.steps = 12 * count, .bytes = 8 * count};
}

double NumberBytes(int bits) {
  if (bits <= 64) return bits <= 53 ? 8 : 16;
  // MPFR's own record, and a block on the heap.
  return 56 + 8 * std::ceil(Limbs(bits));
}

double ValueBytes(const Precision& precision) {
  return precision.numbers == Numbers::kIntegers
             ? 16
             : 3 * NumberBytes(precision.bits);
}

}  // namespace tc
