#include "tensor/shape.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <numeric>

#include "base/errors.h"
#include "base/work_meter.h"

namespace tc {

int64_t SaturatingProduct(int64_t a, int64_t b) {
  constexpr int64_t kHuge = int64_t{1} << 61;
  int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) return kHuge;
  return std::min(product, kHuge);
}

int64_t ElementCount(std::span<const int64_t> shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1},
                         SaturatingProduct);
}

int64_t Volume(std::span<const int64_t> shape) {
  int64_t volume = 1;
  for (int64_t extent : shape) {
    volume = SaturatingProduct(volume, std::max<int64_t>(extent, 1));
  }
  return volume;
}

void RequireWithin(int64_t limit, const Shape& shape) {
  if (Volume(shape) <= limit) return;
  throw TooLarge(absl::StrCat("the shape [", absl::StrJoin(shape, ", "),
                              "] is past the limit of ", limit, " elements"));
}

Ints Iota(int64_t count) {
  if (count > kElementLimit)
    Expect({.bytes = static_cast<double>(count) * sizeof(int64_t)});
  Ints values(count);
  std::iota(values.begin(), values.end(), 0);
  return values;
}

Ints Pick(const Ints& values, const Ints& indices) {
  Ints picked;
  picked.reserve(indices.size());
  for (int64_t index : indices) picked.push_back(values[index]);
  return picked;
}

bool IsPermutation(const Ints& values) {
  return std::ranges::is_permutation(values, Iota(std::ssize(values)));
}

Ints InversePermutation(const Ints& permutation) {
  Ints inverse(permutation.size());
  for (size_t i = 0; i < inverse.size(); ++i) {
    inverse[permutation[i]] = static_cast<int64_t>(i);
  }
  return inverse;
}

Ints WithLast(int rank, const Ints& axes) {
  Ints order = Iota(rank);
  std::erase_if(order, [&](int64_t a) { return std::ranges::count(axes, a); });
  order.insert(order.end(), axes.begin(), axes.end());
  return order;
}

Ints DenseStrides(const Shape& shape, const Ints& order) {
  Ints strides(shape.size());
  int64_t stride = 1;
  for (size_t i = shape.size(); i-- > 0;) {
    const size_t axis = order.empty() ? i : order[i];
    strides[axis] = stride;
    stride *= std::max<int64_t>(shape[axis], 1);
  }
  return strides;
}

Ints Coordinates(const Shape& shape, int64_t flat_index) {
  Ints coordinates(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    coordinates[axis] = flat_index % shape[axis];
    flat_index /= shape[axis];
  }
  return coordinates;
}

}  // namespace tc
