// What the layers and models are written with.
#ifndef OPS_COMMON_LAYERS_H_
#define OPS_COMMON_LAYERS_H_

#include <functional>
#include <span>
#include <vector>

#include "ops/common/arrays.h"
#include "oracle/expr/allowances.h"
#include "oracle/grad/rules.h"

namespace tc {

using Exprs = std::vector<Expr>;
using Entries = std::vector<OpDefinition::Entry>;

// An OpBuilder's definition, written as lists. Indices that point into no dim
// are left for `narrow` to limit.
Op Shaped(const char* name, Entries inputs, Entries outputs,
          std::vector<AttrSpec> attrs,
          decltype(JudgingRules::reference) reference);

// An output that a kernel writes into that input. It has no gradient.
inline OpDefinition::Entry Updating(const std::string& input,
                                    const char* dims) {
  return {.name = input + "_after",
          .dims = dims,
          .role = Role::kFrozen,
          .updates = input};
}

// Marks an op of many steps, which kernels rearrange. Where a value that is not
// finite ends up then depends on the method, so one that is not among the
// `judged` Specials leaves the results unjudged. The op has all its outputs.
Op Layer(Op op, unsigned judged, int cost = 2);

// Gives an op of sums of products the hints for as many terms as that axis has.
Op SummingAlong(Op op, size_t input, int axis);
// Sets the hints of one input.
Op Hinting(Op op, size_t input, const Hints& hints);
// Throws for a form whose attributes break a rule that their specs cannot say.
Op Requiring(Op op, const char* rule, bool (*holds)(const Attrs&));
// Outputs from this one on are i64.
Op IndicesFrom(size_t first, Op op);

// Changes a signature after it is made.
Op Refining(Op op, const std::function<void(const Form&, Signature&)>& refine);
// Limits the values of one input, ends included.
Op Within(Op op, size_t input, const std::function<Range(const Form&)>& range);

// Adds the attribute `reduction`, and applies it to the first output. A mean
// divides by count(inputs, attrs), or else by the number of elements.
Op WithReduction(
    Op op,
    const std::function<int64_t(const Inputs&, const Attrs&)>& count = {});

inline AttrSpec TextAttr(const char* name, const std::vector<Attr>& texts) {
  return {name, AttrKind::kText, texts[0], texts};
}
inline AttrSpec IntAttr(const char* name, const std::vector<Attr>& samples,
                        int64_t least, int64_t most = kElementLimit) {
  return {name, AttrKind::kInt, samples[0], samples, least, most};
}
inline AttrSpec NonNegativeAttr(const char* name,
                                const std::vector<Attr>& samples) {
  return {name, AttrKind::kReal, samples[0], samples};
}
inline AttrSpec SpatialAttr(const char* name) {
  return {name, AttrKind::kPerSpatialAxis, {}, {}, 1};
}

inline Expr Square(const Expr& x) { return Map(Fn::kSquare, {x}); }
inline Expr Abs(const Expr& x) { return Map(Fn::kAbs, {x}); }
inline Expr Exp(const Expr& x) { return Map(Fn::kExp, {x}); }
inline Expr Log(const Expr& x) { return Map(Fn::kLog, {x}); }
inline Expr Positive(const Expr& x) { return Map(Fn::kRelu, {x, 0}); }
inline Expr Clamped(const Expr& x, const Expr& low, const Expr& high) {
  return Map(Fn::kMinimum, {Map(Fn::kMaximum, {x, low}), high});
}
inline Expr Counted(int64_t number) {
  return Count(static_cast<double>(number));
}
inline Expr Over(const Expr& sum, const Expr& count) {
  return Map(Fn::kDivideByCount, {sum, count});
}
inline Expr Flattened(const Expr& x) {
  return Reshape(x, {ElementCount(x.shape())});
}
inline Shape SpatialOf(const Shape& shape) {
  return {shape.begin() + 2, shape.end()};
}
inline Shape Joined(Shape first, const Shape& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// An axis whose extent an attribute gives.
inline Axis Fixed(int64_t extent) {
  return {.dim = kUnitDim, .factor = extent, .follows = true};
}
inline Expr NotFinite(const Expr& x) { return IsZero(Map(Fn::kIsFinite, {x})); }

// cap * tanh(x / cap), with a tanh that may come from an exponential.
inline Expr SoftCapped(const Expr& x, double cap) {
  return OrFromTheOtherGate(Map(Fn::kTanh, {x / cap}), /*is_tanh=*/true) * cap;
}

// y, for a kernel that does not cut its factors to a dtype as narrow as x's.
Expr InFullPrecision(const Expr& y, const Expr& x);

// A kernel may take any of these formulas, which are equal, or the gradient of
// any.
using Way = std::function<Expr(const Exprs&)>;
Expr AnyOf(const Exprs& sources, const std::vector<Way>& ways);

// For an op that has a formula for each sequence or expert: the most that are
// drawn, and the elements that each counts as.
inline constexpr int64_t kMostSegments = 2048;
inline constexpr int64_t kCostOfSegment = 32;

// x, cut along its first axis into pieces of these extents. Their gradients are
// joined in n log n steps, where those of slices would take n^2.
Exprs Pieces(const Expr& x, std::span<const int64_t> extents);
// x[0], x[1], ...
Exprs Unstacked(const Expr& x);

// Without the axis.
Expr SumAlong(const Expr& x, int axis);
// Of rank 0.
Expr Total(const Expr& x);
// x[row, columns[row]] of x [rows, n]. kOutside gives 0.
Expr OneOfEachRow(const Expr& x, Ints columns);
// The gradient that a linear map of tensors of that shape gives for g.
Expr Adjoint(const std::function<Expr(const Expr&)>& map, const Shape& shape,
             const Expr& g);
// y, unjudged where a kernel may rightly read other elements of x than y does.
// So is all of x's gradient, if there is such a place.
Expr InDoubt(const Expr& y, const Expr& x, const Ints& doubts,
             const Shape& shape);

}  // namespace tc

#endif  // OPS_COMMON_LAYERS_H_
