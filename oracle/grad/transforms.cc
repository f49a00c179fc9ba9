#include "oracle/grad/transforms.h"

#include "oracle/expr/node.h"
#include "oracle/grad/rules.h"

namespace tc {
namespace {

Expr OfBlocks(Transform transform, const Expr& x, Ints extents, int64_t length,
              Shape shape) {
  return Finish({.kind = TransformNode{transform, std::move(extents), length},
                 .size = ElementCount(shape),
                 .args = {x.node()},
                 .rounds = true,
                 .only_moves = false,
                 .elementwise = false},
                shape);
}

Transform Direction(bool inverse) {
  return inverse ? Transform::kInverseFourier : Transform::kFourier;
}

}  // namespace

Expr FourierTransform(const Expr& x, int axes, bool inverse) {
  const Ints extents(x.shape().end() - axes, x.shape().end());
  return OfBlocks(Direction(inverse), x, extents, ElementCount(extents),
                  x.shape());
}

Expr FourierTransformOfParts(const Expr& parts, bool inverse) {
  const int64_t n = parts.dim(-2);
  return WithRule(
      OfBlocks(Direction(inverse), parts, {n}, 2 * n, parts.shape()), {parts},
      [inverse](const Expr&, const Expr& g) {
        return std::vector{FourierTransformOfParts(g, !inverse)};
      });
}

Expr MatrixInverse(const Expr& a) {
  const int64_t n = a.dim(-1);
  return WithRule(OfBlocks(Transform::kInverse, a, {n}, n * n, a.shape()), {a},
                  [](const Expr& y, const Expr& g) {
                    // -X' G X', from either end.
                    const Expr saved = Map(Fn::kStored, {y});
                    const Expr turned = SwapLastTwo(saved);
                    const Expr left = Dots(Dots(turned, SwapLastTwo(g)), saved);
                    const Expr right = Dots(turned, Dots(saved, g));
                    return std::vector{-Either(left, right)};
                  });
}

Expr Determinant(const Expr& a) {
  const int64_t n = a.dim(-1);
  const Shape batch(a.shape().begin(), a.shape().end() - 2);
  return WithRule(
      OfBlocks(Transform::kDeterminant, a, {n}, n * n, batch), {a},
      [a](const Expr& y, const Expr& g) {
        Shape shape = y.shape();
        shape.insert(shape.end(), {1, 1});
        return std::vector{Reshape(g * Map(Fn::kStored, {y}), shape) *
                           SwapLastTwo(MatrixInverse(a))};
      });
}

}  // namespace tc
