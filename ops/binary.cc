// Elementwise ops of two and three inputs.
#include "ops/families.h"

namespace tc {
namespace {

constexpr double kPowBases[] = {0, 1, -1, 2, -2, 10, 0.5, 3};
constexpr double kPowExponents[] = {0,  0.5, -0.5, 1,  -1, 2,
                                    -2, 3,   -3,   63, 64, 127};
constexpr double kExpLimits[] = {0, 17, -17, 89, -89, -104, 710, -746};

Op Binary(const char* name, Fn fn, unsigned kinds, bool swapped = false) {
  return BuiltIn(OpBuilder(name)
                     .Input("a", "*")
                     .Input("b", "*")
                     .Output("y", "*")
                     .Reference([=](const Inputs& in, const Attrs&) {
                       return swapped ? Map(fn, {in[1], in[0]}) : Map(fn, in);
                     }),
                 kinds);
}

Op Selecting(Op op) {
  op.selects = true;
  return op;
}

Op Hinted(Op op, const Hints& hints) {
  op.hints = [hints](const Form&, size_t, const Format&) { return hints; };
  return op;
}

Op Comparison(const char* name, Fn fn, unsigned kinds, bool swapped = false) {
  return GivingBooleans(Binary(name, fn, kinds, swapped));
}

// The least integer divided by -1 overflows, so such a dividend is raised by 1.
bool MendOverflowingQuotients(Case& c) {
  Tensor& a = c.inputs[0];
  const Tensor& b = c.inputs[1];
  if (!Is(a.dtype(), kSigned) || !Is(b.dtype(), kSigned)) return false;
  const Signature signature = Elementwise(FormOf(c));
  const Shape shape = BindDims(signature, {a.shape(), b.shape()});
  const auto strides_of = [&](const Tensor& x) {
    Ints strides = DenseStrides(x.shape());
    for (int axis = 0; axis < x.rank(); ++axis) {
      if (x.shape()[axis] == 1) strides[axis] = 0;
    }
    strides.insert(strides.begin(), shape.size() - strides.size(), 0);
    return strides;
  };
  std::vector<bool> by_minus_one(ElementCount(shape));
  ForEachOffset(shape, strides_of(b), [&](int64_t i, int64_t at) {
    by_minus_one[i] = ReadInteger(b, at) == -1;
  });
  bool found = false;
  ForEachOffset(shape, strides_of(a), [&](int64_t i, int64_t at) {
    found |= by_minus_one[i] && ReadInteger(a, at) == Least(a.dtype());
  });
  // All of them, so that an expanded dividend stays expanded.
  for (int64_t i = 0; found && i < a.size(); ++i) {
    if (ReadInteger(a, i) == Least(a.dtype())) {
      WriteInteger(a, i, Least(a.dtype()) + 1);
    }
  }
  return found;
}

Op Division(const char* name, Fn fn) {
  Op op = Hinted(Binary(name, fn, kReals), {.safe_specials = kNans});
  op.narrow = [](const Form&, size_t input, Domain& domain) {
    if (input == 1 && Is(domain.dtype(), kIntegers)) domain.DropZero();
  };
  op.mend = MendOverflowingQuotients;
  return op;
}

Op Shift(const char* name, Fn fn) {
  Op op = Binary(name, fn, kIntegers);
  op.narrow = [](const Form& form, size_t input, Domain& domain) {
    if (input == 1) domain.KeepRange(0, 8 * Info(form.dtypes[0]).bytes - 1);
  };
  return op;
}

Op Multiply() {
  Op op = Binary("multiply", Fn::kMultiply, kNumbers);
  op.hints = [](const Form& form, size_t, const Format& accumulate) {
    return Is(form.dtypes[0], kComplex) ? Accumulating(accumulate, 1, 2)
                                        : Hints();
  };
  return op;
}

Op Divide() {
  Op op = Binary("divide", Fn::kDivide, kInexact);
  op.steer = AvoidingComplexZero(1);
  return op;
}

Op Pow() {
  Op op = Binary("pow", Fn::kPow, kNumbers);
  op.narrow = [](const Form&, size_t input, Domain& domain) {
    if (input == 1 && Is(domain.dtype(), kIntegers))
      domain.KeepRange(0, kInfinity);
  };
  op.hints = [](const Form& form, size_t input, const Format&) -> Hints {
    const DType dtype = form.dtypes[input];
    if (input == 0) {
      return {kPowBases, {Is(dtype, kFloat) ? 0 : -kInfinity, kInfinity}};
    }
    return {kPowExponents, {-70, 70}, Is(dtype, kComplex) ? 6 : kInfinity};
  };
  op.steer = AvoidingComplexZero(0);
  return op;
}

Op Where() {
  return BuiltIn(OpBuilder("where")
                     .Mask("condition", "*")
                     .Input("a", "*")
                     .Input("b", "*")
                     .Output("y", "*")
                     .Reference([](const Inputs& in, const Attrs&) {
                       return Select(in[0], in[1], in[2]);
                     }),
                 kAllKinds);
}

Op Clip() {
  return BuiltIn(OpBuilder("clip")
                     .Input("x", "*")
                     .Input("low", "*")
                     .Input("high", "*")
                     .Output("y", "*")
                     .Reference([](const Inputs& in, const Attrs&) {
                       return Map(Fn::kMinimum,
                                  {Map(Fn::kMaximum, {in[0], in[1]}), in[2]});
                     }),
                 kReals);
}

}  // namespace

std::vector<Op> BinaryOps() {
  using enum Fn;
  constexpr unsigned kOrdered = kReals | kBool;
  constexpr unsigned kBits = kIntegers | kBool;
  return {
      Binary("add", kAdd, kNumbers),
      Binary("subtract", kSubtract, kNumbers),
      Multiply(),
      Divide(),
      Pow(),
      Binary("atan2", kAtan2, kFloat),
      Binary("hypot", kHypot, kFloat),
      Hinted(Binary("logaddexp", kLogAddExp, kFloat), {kExpLimits}),
      Division("floor_divide", kFloorDivide),
      Division("remainder", kRemainder),
      Division("fmod", kFmod),
      Selecting(Binary("maximum", kMaximum, kOrdered)),
      Selecting(Binary("minimum", kMinimum, kOrdered)),
      Comparison("equal", kEqual, kAllKinds),
      Comparison("not_equal", kNotEqual, kAllKinds),
      Comparison("less", kLess, kOrdered),
      Comparison("less_equal", kLessEqual, kOrdered),
      Comparison("greater", kLess, kOrdered, /*swapped=*/true),
      Comparison("greater_equal", kLessEqual, kOrdered, /*swapped=*/true),
      Binary("bitwise_and", kAnd, kBits),
      Binary("bitwise_or", kOr, kBits),
      Binary("bitwise_xor", kXor, kBits),
      Shift("left_shift", kLeftShift),
      Shift("right_shift", kRightShift),
      Where(),
      Selecting(Clip()),
  };
}

}  // namespace tc
