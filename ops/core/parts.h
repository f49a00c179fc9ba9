// The parts that ops are commonly put together from.
#ifndef OPS_CORE_PARTS_H_
#define OPS_CORE_PARTS_H_

#include <vector>

#include "ops/core/definition.h"
#include "ops/core/op.h"

namespace tc {

using Formula = std::function<Expr(const Inputs&, const Attrs&)>;

// A reference of one output.
template <typename Function>
auto Single(const Function& function) {
  return [function](const Inputs& in, const Attrs& attrs) {
    return std::vector<Expr>{function(in, attrs)};
  };
}

// For a reference that looks at values. Throws unless x is an input as it came.
const Tensor& Given(const Expr& x);

inline AttrSpec FlagAttr(const char* name) {
  return {name, AttrKind::kFlag, false, {false, true}};
}
// Of an attribute that an op gains. A user's op that is Like it may have that
// name already.
inline AttrSpec OptIn(AttrSpec spec) {
  spec.opt_in = true;
  spec.inherited = false;
  return spec;
}
inline AttrSpec AxisAttr() { return {"axis", AttrKind::kAxis}; }

// The first sample is its default.
inline AttrSpec RealAttr(const char* name, const std::vector<Attr>& samples) {
  return {name, AttrKind::kReal, samples[0], samples, INT64_MIN};
}
inline AttrSpec NewAxisAttr() {
  return {.name = "axis", .kind = AttrKind::kAxis, .adds_axis = true};
}
inline AttrSpec ListAttr(const char* name, int64_t least = 0) {
  return {.name = name, .kind = AttrKind::kList, .least = least};
}
inline AttrSpec DerivedAttr(const char* name) {
  return {.name = name, .kind = AttrKind::kInt, .fallback = 0, .derived = true};
}

// Inputs that broadcast, and one output of their common shape.
Signature Elementwise(const Form& form);

// Any number of inputs of one shape. It leaves out the outputs.
Signature SameShapes(const Form& form);

// The attributes named keepdims and axes or axis say what is reduced.
Signature Reducing(const Form& form);
Ints ReducedAxes(const Attrs& attrs);
// Drops the reduced axes, which have extent 1, unless keepdims is set.
Expr Squeezed(const Expr& reduced, const Attrs& attrs);

// For a sum of this many terms, each a product of `degree` inputs.
Hints Accumulating(const Format& accumulate, double terms, int degree);

// For a reduction of this many terms.
Hints HintsOf(Reduction reduction, double terms, DType dtype,
              const Format& accumulate);

// For the squared deviations of this many terms.
Hints OfDeviations(const Format& accumulate, double terms);

Op GivingBooleans(Op op);
Op GivingReals(Op op);
// Its output has that dtype whatever its data's, and no gradient.
Op Giving(DType dtype, Op op);
// It takes integers too, and gives f32 for them.
Op FloatOfIntegers(Op op);
Op Probed(Op op);

// Steers one complex input off 0, where its op is unjudged.
decltype(ValueRules::steer) AvoidingComplexZero(size_t input);

// The steps of the default way to draw, for ops that add to it.
bool DrawAttrs(Draft& draft);
Frames DrawRegular(Draft& draft);

}  // namespace tc

#endif  // OPS_CORE_PARTS_H_
