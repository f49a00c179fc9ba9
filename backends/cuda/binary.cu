// Functions of two or three elements, which broadcast.
#include "backends/cuda/catalog.h"
#include "backends/cuda/map.cuh"

namespace tc::cuda {
namespace {

// clang-format off
enum BinaryFunction {
  kAdd, kSubtract, kMultiply, kDivide, kPow, kAtan2, kHypot, kLogAddExp,
  kFloorDivide, kRemainder, kFmod, kMaximum, kMinimum,
};
// clang-format on

// A comparison is the set of these for which it holds.
enum Order { kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8 };

template <typename W>
TC_HOST_DEVICE W LogAddExp(W a, W b) {
  // The gap between equal infinities would be NaN.
  const W gap = a == b ? 0 : fabs(a - b);
  return Max(a, b) + log1p(exp(-gap));
}

template <typename W>
TC_HOST_DEVICE W Remainder(W a, W b) {
  const W rest = fmod(a, b);
  if (rest == 0) return copysign(rest, b);
  return (rest < 0) == (b < 0) ? rest : rest + b;
}

template <typename W>
TC_NO_INLINE TC_HOST_DEVICE W EvaluateBinary(int function, W a, W b) {
  switch (function) {
      // clang-format off
    case kAdd: return a + b;
    case kSubtract: return a - b;
    case kMultiply: return a * b;
    case kDivide: return a / b;
    case kPow: return pow(a, b);
    case kAtan2: return atan2(a, b);
    case kHypot: return hypot(a, b);
    case kLogAddExp: return LogAddExp(a, b);
    case kFloorDivide: return floor(a / b);
    case kRemainder: return Remainder(a, b);
    case kFmod: return fmod(a, b);
    case kMaximum: return Max(a, b);
    case kMinimum: return Min(a, b);
    default: return NAN;
      // clang-format on
  }
}

template <typename T>
struct ApplyBinary {
  TC_HOST_DEVICE T operator()(T a, T b) const {
    return static_cast<T>(EvaluateBinary(function, Widen(a), Widen(b)));
  }
  int function;
};

template <typename T>
struct Compare {
  TC_HOST_DEVICE bool operator()(T left, T right) const {
    const Wide<T> a = Widen(left);
    const Wide<T> b = Widen(right);
    if (a == b) return orders & kEqual;
    return orders & (a < b ? kLess : a > b ? kGreater : kUnordered);
  }
  int orders;
};

struct Select {
  template <typename T>
  TC_HOST_DEVICE T operator()(bool condition, T a, T b) const {
    return condition ? a : b;
  }
};

struct Clamp {
  template <typename T>
  TC_HOST_DEVICE T operator()(T x, T low, T high) const {
    return static_cast<T>(Min(Max(Widen(x), Widen(low)), Widen(high)));
  }
};

void Binary(const Call& call, int function) {
  VisitFloat(In(call, 0).dtype, [&]<typename T>(T) {
    Map<T, T, T>(call, ApplyBinary<T>{function});
  });
}

void Comparison(const Call& call, int orders) {
  VisitFloat(In(call, 0).dtype,
             [&]<typename T>(T) { Map<bool, T, T>(call, Compare<T>{orders}); });
}

void Where(const Call& call, int /*code*/) {
  VisitBits(Out(call).dtype,
            [&]<typename T>(T) { Map<T, bool, T, T>(call, Select()); });
}

void Clip(const Call& call, int /*code*/) {
  VisitFloat(Out(call).dtype,
             [&]<typename T>(T) { Map<T, T, T, T>(call, Clamp()); });
}

}  // namespace

void AddBinary(Catalog& catalog) {
  catalog.Add({"add", Binary, kAdd}, {0, 0});
  catalog.Add({"subtract", Binary, kSubtract}, {0, 0});
  catalog.Add({"multiply", Binary, kMultiply}, {0, 0});
  catalog.Add({"divide", Binary, kDivide}, {0, 0});
  catalog.Add({"pow", Binary, kPow}, {4, 2});
  catalog.Add({"atan2", Binary, kAtan2}, {3, 2});
  catalog.Add({"hypot", Binary, kHypot}, {3, 2});
  catalog.Add({"logaddexp", Binary, kLogAddExp});
  catalog.Add({"floor_divide", Binary, kFloorDivide});
  catalog.Add({"remainder", Binary, kRemainder});
  catalog.Add({"fmod", Binary, kFmod});
  catalog.Add({"maximum", Binary, kMaximum});
  catalog.Add({"minimum", Binary, kMinimum});
  catalog.Add({"equal", Comparison, kEqual});
  catalog.Add({"not_equal", Comparison, kLess | kGreater | kUnordered});
  catalog.Add({"less", Comparison, kLess});
  catalog.Add({"less_equal", Comparison, kLess | kEqual});
  catalog.Add({"greater", Comparison, kGreater});
  catalog.Add({"greater_equal", Comparison, kGreater | kEqual});
  catalog.Add({"where", Where});
  catalog.Add({"clip", Clip});
}

}  // namespace tc::cuda
