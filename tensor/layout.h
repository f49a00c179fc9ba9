// What a layout amounts to, and how it follows a change of shape.
#ifndef TENSOR_LAYOUT_H_
#define TENSOR_LAYOUT_H_

#include <tensorcheck/tensor.h>

#include <cstdint>

#include "tensor/shape.h"

namespace tc {

inline constexpr int64_t kAlignment = 256;

// Bits, one for each word of a contract's `layouts`, in its order.
enum LayoutKind : unsigned {
  kStrided = 1,
  kExpanded = 2,
  kReversed = 4,
  kStridedOutput = 8,
  kUnaligned = 16,
  kInPlace = 32,
  kPadded = 64,  // KindsOf calls these two strided.
  kPaddedOutput = 128,
  kOverlapping = 256,  // No contract allows it.
};

Ints StridesOf(const Shape& shape, const Layout& layout, const Ints& order);

// The offsets from element (0, ..., 0) that a tensor's elements lie within.
struct Reach {
  int64_t span() const { return end - begin; }

  int64_t begin = 0;
  int64_t end = 0;
};
Reach ReachOf(const Shape& shape, const Ints& strides);

// The kinds that a contract must allow for an input to lie this way.
unsigned KindsOf(const Shape& shape, DType dtype, const Layout& layout,
                 const Ints& order);

// Whether its only gaps are at the ends of rows, or of matrices and so on.
bool IsPadded(const Shape& shape, const Ints& strides, const Ints& order);

// Whether its gaps are too wide to be given memory.
bool IsSpreadOut(const Shape& shape, const Ints& strides);

// The layout that is to `to` what layout is to `from`: the same order of axes,
// gaps, directions and expansions. The shapes have one rank. One that is spread
// out reaches as far as before.
Layout Reshaped(const Layout& layout, const Shape& from, const Shape& to);

// Makes the values equal along each axis of stride 0, by copying the first.
void RepeatAlongExpandedAxes(Tensor& tensor);

}  // namespace tc

#endif  // TENSOR_LAYOUT_H_
