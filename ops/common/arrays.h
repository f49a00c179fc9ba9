// What the families that move and index data are written with.
#ifndef OPS_COMMON_ARRAYS_H_
#define OPS_COMMON_ARRAYS_H_

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "ops/core/parts.h"

namespace tc {

// An op of one input of any dtype. Its output's shape is whatever its formula
// gives, which throws if the attributes do not fit.
Op Moving(const char* name, std::vector<AttrSpec> attrs, const Formula& formula,
          std::array<int, 2> ranks = {0, kMaxRank});
// The same, of any number of inputs of one shape.
Op OfMany(const char* name, std::vector<AttrSpec> attrs, const Formula& formula,
          std::array<int, 2> ranks = {0, kMaxRank});
// An output for each of any number of inputs.
Op OneForEach(const char* name, Signature (*signature)(const Form&),
              std::vector<Expr> (*reference)(const Inputs&, const Attrs&));
// Inputs of any shapes.
Signature Unrelated(const Form& form);
// Takes the shapes of its outputs from its reference.
Op ShapedByReference(Op op);

// After the rest, draws the attributes that depend on the first input's shape.
// draw returns false if this try does not fit the contract.
Op Drawing(Op op, const std::function<bool(Draft&, const Shape&)>& draw);

// For a draft whose inputs have their ranks.
Frames DrawAttrsAndFrames(Draft& draft);
Frames DrawBroadcasting(Draft& draft, int count);
size_t DrawInputCount(Choices& choices);
// Extents that no input has, within the contract's size.
std::optional<Shape> DrawOwnExtents(Draft& draft, const Axes& axes);

// These set an attribute, to one that the contract lists if it lists any.
int64_t DrawInt(Draft& draft, const char* name, int64_t own);
const Ints& DrawInts(Draft& draft, const char* name, const Ints& own);
// Whole numbers, from 0, that add up to total.
Ints DrawParts(Choices& choices, int64_t total, int64_t count);
// Changes the last entries so that they add up to total.
void FitParts(Ints& parts, int64_t total);

// Throws if a tensor cannot be that large.
Shape Limited(Shape shape);

template <typename T>
std::vector<T> Replacing(std::vector<T> items, int64_t at,
                         const std::vector<T>& by) {
  items.insert(items.erase(items.begin() + at), by.begin(), by.end());
  return items;
}
Shape WithUnitAxis(Shape shape, int64_t axis);
Expr Stacked(const std::vector<Expr>& parts, int64_t axis);

// Throws unless x is an input of integers as it came.
Ints IntegersOf(const Expr& x);
// Throws unless they are from least to below extent.
Ints IndicesOf(const Expr& x, int64_t extent, int64_t least = 0);
// Throws unless the offsets rise from 0 to total.
Ints LengthsOfSegments(const Expr& offsets, int64_t total);
Expr IntegerLiteral(const Ints& values, const Shape& shape, DType dtype = i64);
// The greatest finite value of a dtype, or for a sign of -1 the least.
Expr Limit(DType dtype, int sign);

}  // namespace tc

#endif  // OPS_COMMON_ARRAYS_H_
