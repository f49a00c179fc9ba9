// Elementwise ops of two and three inputs.
#include "ops/common/elementwise.h"
#include "ops/core/families.h"

namespace tc {
namespace {

constexpr double kPowBases[] = {0, 1, -1, 2, -2, 10, 0.5, 3};
constexpr double kPowExponents[] = {0,  0.5, -0.5, 1,  -1, 2,
                                    -2, 3,   -3,   63, 64, 127};
constexpr double kExpLimits[] = {0, 17, -17, 89, -89, -104, 710, -746};

Op OfPair(const char* name, unsigned kinds, const Formula& formula) {
  return Pointwise(name, {"a", "b"}, kinds, formula);
}

Op Selecting(Op op) {
  op.judging.selects = true;
  return op;
}

Op Comparison(const char* name, Fn fn, unsigned kinds, bool swapped = false) {
  return GivingBooleans(
      OfPair(name, kinds, [=](const Inputs& in, const Attrs&) {
        return swapped ? Map(fn, {in[1], in[0]}) : Map(fn, in);
      }));
}

// The least integer divided by -1 overflows, so such a dividend is raised by 1.
bool RepairOverflowingQuotients(Case& c) {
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

Op Division(const char* name, Fn of_integers, Fn of_others,
            unsigned kinds = kReals) {
  const auto reference = [=](const Inputs& in, const Attrs& attrs) {
    const Form form = FormOf(in, attrs);
    return Map(Is(form.dtypes[0], kIntegers) && Is(form.dtypes[1], kIntegers)
                   ? of_integers
                   : of_others,
               in);
  };
  Op op = Hinted(OfPair(name, kinds, reference),
                 std::vector<Hints>(2, {.safe_specials = kNans}));
  if ((kinds & kComplex) != 0) op.values.steer = AvoidingComplexZero(1);
  op.values.narrow = [](const Form&, size_t input, Domain& domain) {
    if (input == 1 && Is(domain.dtype(), kIntegers)) domain.DropZero();
  };
  op.values.repair = RepairOverflowingQuotients;
  return op;
}

Op Logical(const char* name, Fn fn) {
  return OfPair(name, kBool,
                [fn](const Inputs& in, const Attrs&) { return Map(fn, in); });
}

Op Shift(const char* name, Fn fn) {
  Op op = Binary(name, fn, kIntegers);
  op.values.narrow = [](const Form& form, size_t input, Domain& domain) {
    if (input == 1) domain.KeepRange(0, Width(form.dtypes[0]) - 1);
  };
  return op;
}

Op Multiply() {
  Op op = Binary("multiply", Fn::kMultiply, kNumbers);
  op.values.hints = [](const Form& form, size_t, const Format& accumulate) {
    return Is(form.dtypes[0], kComplex) ? Accumulating(accumulate, 1, 2)
                                        : Hints();
  };
  return op;
}

Op Divide(const char* name) {
  Op op = OfPair(name, kInexact, [](const Inputs& in, const Attrs&) {
    return Map(Fn::kDivide, in);
  });
  op.values.steer = AvoidingComplexZero(1);
  return op;
}

Expr Next(const Inputs& in, const Attrs& attrs) {
  const DType dtype = FormOf(in, attrs).dtypes[0];
  return NextAfter(in[0], in[1], Is(dtype, kFloat) ? dtype : f32);
}

Op FromParts() {
  Op op = Pointwise(
      "complex", {"real", "imag"}, kFloat,
      [](const Inputs& in, const Attrs&) { return Map(Fn::kFromParts, in); });
  op.schema.outputs[0].role = Role::kFrozen;
  op.schema.output_dtypes = [](const Form&, DType data) {
    return std::vector{data == f64 ? c128 : c64};
  };
  return op;
}

Op Pow() {
  Op op = Binary("pow", Fn::kPow, kNumbers);
  op.values.narrow = [](const Form&, size_t input, Domain& domain) {
    if (input == 1 && Is(domain.dtype(), kIntegers))
      domain.KeepRange(0, kInfinity);
  };
  op.values.hints = [](const Form& form, size_t input, const Format&) -> Hints {
    const DType dtype = form.dtypes[input];
    if (input == 0) {
      return {kPowBases, {Is(dtype, kFloat) ? 0 : -kInfinity, kInfinity}};
    }
    return {kPowExponents, {-70, 70}, Is(dtype, kComplex) ? 6 : kInfinity};
  };
  op.values.steer = AvoidingComplexZero(0);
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

Expr Clipped(const Inputs& in, const Attrs&) {
  // At full size, so that a broadcast input's gradient is one sum, in any
  // order.
  const Expr x = Broadcast(
      in[0], BroadcastShape({in[0].shape(), in[1].shape(), in[2].shape()}));
  return Map(Fn::kMinimum, {Map(Fn::kMaximum, {x, in[1]}), in[2]});
}

}  // namespace

std::vector<Op> BinaryOps() {
  using enum Fn;
  constexpr unsigned kOrdered = kReals | kBool;
  constexpr unsigned kBits = kIntegers | kBool;
  return {
      Binary("add", kAdd, kNumbers)
          .Means("", "tf:Add tf.math:add megengine:add chainer:add"),
      Binary("subtract", kSubtract, kNumbers)
          .Means("", "tf:Sub tf.math:subtract megengine:sub chainer:sub"),
      Multiply().Means("",
                       "tf:Mul tf.math:multiply tf.math:scalar_mul "
                       "megengine:mul chainer:mul"),
      Divide("divide").Means("", "tf:RealDiv chainer:div"),
      FloatOfIntegers(Divide("true_divide"))
          .Means("`divide`, which takes integers as floats",
                 "tf.math:divide tf.math:truediv megengine:div"),
      Division("quotient", kTruncateDivide, kDivide, kNumbers)
          .Means("C's `a / b`, which truncates only integers", "tf:Div"),
      Division("floor_divide", kFloorDivide, kFloorDivide)
          .Means("`floor(a / b)`",
                 "tf:FloorDiv tf.math:floordiv megengine:floor_div "
                 "chainer:floordiv"),
      Division("truncate_divide", kTruncateDivide, kTruncateDivide)
          .Means("`trunc(a / b)`", "tf:TruncateDiv"),
      Division("remainder", kRemainder, kRemainder)
          .Means("it has b's sign", "tf:FloorMod tf.math:floormod tf.math:mod"),
      Division("fmod", kFmod, kFmod)
          .Means("it has a's sign", "tf:Mod tf:TruncateMod chainer:fmod"),
      Division("mixed_mod", kRemainder, kFmod)
          .Means("`remainder` of integers, and `fmod` of floats",
                 "megengine:mod"),
      Pow().Means("", "tf:Pow tf.math:pow megengine:pow chainer:pow"),
      Binary("atan2", kAtan2, kFloat)
          .Means("the angle of the point (b, a)",
                 "tf:Atan2 tf.math:atan2 megengine:atan2 chainer:arctan2"),
      Binary("hypot", kHypot, kFloat).Means("`sqrt(a*a + b*b)`"),
      Hinted(Binary("logaddexp", kLogAddExp, kFloat),
             {{kExpLimits}, {kExpLimits}})
          .Means("`log(exp(a) + exp(b))`", "megengine:logaddexp"),
      OfPair("nextafter", kFloat, Next)
          .Means("the next value of a's dtype, toward b", "tf.math:nextafter"),
      FromParts().Means("c128 from f64, and else c64", "tf:Complex"),
      Selecting(Binary("maximum", kMaximum, kOrdered))
          .Means(
              "NaN if either is; of -0 and +0, either",
              "tf:Maximum tf.math:maximum megengine:maximum chainer:maximum"),
      Selecting(Binary("minimum", kMinimum, kOrdered))
          .Means(
              "as `maximum`",
              "tf:Minimum tf.math:minimum megengine:minimum chainer:minimum"),
      Comparison("equal", kEqual, kAllKinds)
          .Means("bool", "tf:Equal tf.math:equal megengine:equal"),
      Comparison("not_equal", kNotEqual, kAllKinds)
          .Means("bool", "tf:NotEqual tf.math:not_equal megengine:not_equal"),
      Comparison("less", kLess, kOrdered)
          .Means("bool", "tf:Less tf.math:less megengine:less"),
      Comparison("less_equal", kLessEqual, kOrdered)
          .Means("bool",
                 "tf:LessEqual tf.math:less_equal megengine:less_equal"),
      Comparison("greater", kLess, kOrdered, /*swapped=*/true)
          .Means("bool", "tf:Greater tf.math:greater megengine:greater"),
      Comparison("greater_equal", kLessEqual, kOrdered, /*swapped=*/true)
          .Means(
              "bool",
              "tf:GreaterEqual tf.math:greater_equal megengine:greater_equal"),
      Binary("bitwise_and", kAnd, kBits).Means("", "tf:BitwiseAnd"),
      Binary("bitwise_or", kOr, kBits).Means("", "tf:BitwiseOr"),
      Binary("bitwise_xor", kXor, kBits),
      Logical("logical_and", kAnd)
          .Means("", "tf:LogicalAnd tf.math:logical_and megengine:logical_and"),
      Logical("logical_or", kOr)
          .Means("", "tf:LogicalOr tf.math:logical_or megengine:logical_or"),
      Logical("logical_xor", kXor)
          .Means("", "tf.math:logical_xor megengine:logical_xor"),
      Shift("left_shift", kLeftShift).Means("", "megengine:left_shift"),
      Shift("right_shift", kRightShift)
          .Means("arithmetic, for a signed dtype", "megengine:right_shift"),
      Where().Means("a where the bool condition holds, and else b",
                    "tf:Select chainer:where"),
      Selecting(Pointwise("clip", {"x", "low", "high"}, kReals, Clipped))
          .Means("`minimum(maximum(x, low), high)`",
                 "megengine:clip chainer:clip"),
  };
}

}  // namespace tc
