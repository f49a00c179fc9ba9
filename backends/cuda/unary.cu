// Functions of one element.
#include "backends/cuda/catalog.h"
#include "backends/cuda/map.cuh"

namespace tc::cuda {
namespace {

// clang-format off
enum UnaryFunction {
  kAbs, kNegative, kSign, kFloor, kCeil, kTrunc, kRound,
  kSquare, kSqrt, kRsqrt, kReciprocal, kExp, kExpm1, kLog, kLog1p,
  kSin, kCos, kTan, kAsin, kAcos, kAtan,
  kSinh, kCosh, kTanh, kAsinh, kAcosh, kAtanh, kErf, kErfc,
  kRelu, kSigmoid, kLogSigmoid, kSoftplus, kSilu, kGelu,
};
// clang-format on

enum Class { kNan, kInfinite, kFinite };

// Both raise e only to negative powers, which cannot overflow.
template <typename W>
TC_HOST_DEVICE W Sigmoid(W x) {
  const W small = exp(-fabs(x));
  return (x < 0 ? small : 1) / (1 + small);
}
template <typename W>
TC_HOST_DEVICE W Softplus(W x) {
  return Max(x, W{0}) + log1p(exp(-fabs(x)));
}

template <typename W>
TC_NO_INLINE TC_HOST_DEVICE W EvaluateUnary(int function, W x) {
  switch (function) {
      // clang-format off
    case kAbs: return fabs(x);
    case kNegative: return -x;
    case kSign: return x > 0 ? 1 : x < 0 ? -1 : x;
    case kFloor: return floor(x);
    case kCeil: return ceil(x);
    case kTrunc: return trunc(x);
    case kRound: return rint(x);
    case kSquare: return x * x;
    case kSqrt: return sqrt(x);
    case kRsqrt: return rsqrt(x);
    case kReciprocal: return 1 / x;
    case kExp: return exp(x);
    case kExpm1: return expm1(x);
    case kLog: return log(x);
    case kLog1p: return log1p(x);
    case kSin: return sin(x);
    case kCos: return cos(x);
    case kTan: return tan(x);
    case kAsin: return asin(x);
    case kAcos: return acos(x);
    case kAtan: return atan(x);
    case kSinh: return sinh(x);
    case kCosh: return cosh(x);
    case kTanh: return tanh(x);
    case kAsinh: return asinh(x);
    case kAcosh: return acosh(x);
    case kAtanh: return atanh(x);
    case kErf: return erf(x);
    case kErfc: return erfc(x);
    case kRelu: return Max(x, W{0});
    case kSigmoid: return Sigmoid(x);
    case kLogSigmoid: return -Softplus(-x);
    case kSoftplus: return Softplus(x);
    case kSilu: return x * Sigmoid(x);
    case kGelu: return x / 2 * (1 + erf(x * static_cast<W>(M_SQRT1_2)));
    default: return NAN;
      // clang-format on
  }
}

template <typename T>
struct ApplyUnary {
  TC_HOST_DEVICE T operator()(T x) const {
    return static_cast<T>(EvaluateUnary(function, Widen(x)));
  }
  int function;
};

template <typename T>
struct Classify {
  TC_HOST_DEVICE bool operator()(T x) const {
    const Wide<T> wide = Widen(x);
    return wanted == (isnan(wide) ? kNan : isinf(wide) ? kInfinite : kFinite);
  }
  int wanted;
};

void Unary(const Call& call, int function) {
  VisitFloat(In(call, 0).dtype,
             [&]<typename T>(T) { Map<T, T>(call, ApplyUnary<T>{function}); });
}

void Predicate(const Call& call, int wanted) {
  VisitFloat(In(call, 0).dtype,
             [&]<typename T>(T) { Map<bool, T>(call, Classify<T>{wanted}); });
}

}  // namespace

void AddUnary(Catalog& catalog) {
  catalog.Add({"abs", Unary, kAbs});
  catalog.Add({"negative", Unary, kNegative});
  catalog.Add({"sign", Unary, kSign});
  catalog.Add({"floor", Unary, kFloor});
  catalog.Add({"ceil", Unary, kCeil});
  catalog.Add({"trunc", Unary, kTrunc});
  catalog.Add({"round", Unary, kRound});
  catalog.Add({"square", Unary, kSquare}, {0, 0});
  catalog.Add({"sqrt", Unary, kSqrt}, {0, 0});
  catalog.Add({"rsqrt", Unary, kRsqrt}, {2, 1});
  catalog.Add({"reciprocal", Unary, kReciprocal}, {0, 0});
  catalog.Add({"exp", Unary, kExp}, {2, 1});
  catalog.Add({"expm1", Unary, kExpm1}, {1, 1});
  catalog.Add({"log", Unary, kLog}, {1, 1});
  catalog.Add({"log1p", Unary, kLog1p}, {1, 1});
  catalog.Add({"sin", Unary, kSin}, {2, 2});
  catalog.Add({"cos", Unary, kCos}, {2, 2});
  catalog.Add({"tan", Unary, kTan}, {4, 2});
  catalog.Add({"asin", Unary, kAsin}, {2, 2});
  catalog.Add({"acos", Unary, kAcos}, {2, 2});
  catalog.Add({"atan", Unary, kAtan}, {2, 2});
  catalog.Add({"sinh", Unary, kSinh}, {3, 2});
  catalog.Add({"cosh", Unary, kCosh}, {2, 1});
  catalog.Add({"tanh", Unary, kTanh}, {2, 1});
  catalog.Add({"asinh", Unary, kAsinh}, {3, 3});
  catalog.Add({"acosh", Unary, kAcosh}, {4, 3});
  catalog.Add({"atanh", Unary, kAtanh}, {3, 2});
  catalog.Add({"erf", Unary, kErf}, {2, 2});
  catalog.Add({"erfc", Unary, kErfc}, {4, 5});
  catalog.Add({"relu", Unary, kRelu});
  catalog.Add({"sigmoid", Unary, kSigmoid});
  catalog.Add({"log_sigmoid", Unary, kLogSigmoid});
  catalog.Add({"softplus", Unary, kSoftplus});
  catalog.Add({"silu", Unary, kSilu});
  catalog.Add({"gelu", Unary, kGelu});
  catalog.Add({"isnan", Predicate, kNan});
  catalog.Add({"isinf", Predicate, kInfinite});
  catalog.Add({"isfinite", Predicate, kFinite});
}

}  // namespace tc::cuda
