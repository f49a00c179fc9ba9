// Arithmetic on shapes and strides.
#ifndef TENSOR_SHAPE_H_
#define TENSOR_SHAPE_H_

#include <tensorcheck/tensor.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace tc {

using Ints = std::vector<int64_t>;

inline constexpr int kMaxRank = 8;
// The inputs of a case store no more values. Past that, their values repeat.
inline constexpr int64_t kElementLimit = int64_t{1} << 26;
// No tensor has more elements, or reaches over more.
inline constexpr int64_t kShapeLimit = int64_t{1} << 34;

// These stop at 2^61, so that absurd shapes compare as large.
int64_t SaturatingProduct(int64_t a, int64_t b);
int64_t ElementCount(std::span<const int64_t> shape);
// Counts an extent of 0 as 1, as `max_elements` does.
int64_t Volume(std::span<const int64_t> shape);

// Throws TooLarge if the volume is past the limit.
void RequireWithin(int64_t limit, const Shape& shape);

// 0, 1, ..., count - 1.
Ints Iota(int64_t count);
// values[indices[0]], values[indices[1]], ...
Ints Pick(const Ints& values, const Ints& indices);
bool IsPermutation(const Ints& values);
Ints InversePermutation(const Ints& permutation);
// The permutation that moves axes to the end.
Ints WithLast(int rank, const Ints& axes);

// order lists the axes from outermost to innermost; empty is row-major.
Ints DenseStrides(const Shape& shape, const Ints& order = {});

Ints Coordinates(const Shape& shape, int64_t flat_index);

// Calls visit(flat index, offset, length, step) for each row, in order.
template <typename Visit>
void ForEachRow(const Shape& shape, const Ints& strides, Visit visit) {
  // Axes that continue each other in memory make one longer row. No count of
  // elements has room for more axes that are longer than 1.
  std::array<int64_t, 64> extents;
  std::array<int64_t, 64> steps;
  std::array<int64_t, 64> at;
  size_t rank = 0;
  if (std::ranges::count(shape, 0) > 0) return;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    if (rank > 0 && steps[rank - 1] == strides[axis] * shape[axis]) {
      extents[rank - 1] *= shape[axis];
    } else {
      at[rank] = 0;
      extents[rank++] = shape[axis];
    }
    steps[rank - 1] = strides[axis];
  }
  const int64_t length = rank == 0 ? 1 : extents[--rank];
  const int64_t step = length == 1 ? 0 : steps[rank];
  for (int64_t flat = 0, offset = 0;; flat += length) {
    visit(flat, offset, length, step);
    size_t axis = rank;
    for (; axis > 0 && ++at[axis - 1] == extents[axis - 1]; --axis) {
      at[axis - 1] = 0;
      offset -= (extents[axis - 1] - 1) * steps[axis - 1];
    }
    if (axis == 0) return;
    offset += steps[axis - 1];
  }
}

// Calls visit(flat index, offset) for each element, in row-major order.
template <typename Visit>
void ForEachOffset(const Shape& shape, const Ints& strides, Visit visit) {
  ForEachRow(shape, strides,
             [&](int64_t flat, int64_t offset, int64_t length, int64_t step) {
               for (int64_t i = 0; i < length; ++i)
                 visit(flat + i, offset + i * step);
             });
}

}  // namespace tc

#endif  // TENSOR_SHAPE_H_
