// A packed tensor as lines along one axis.
#ifndef OPS_COMMON_LINES_H_
#define OPS_COMMON_LINES_H_

#include <cstdint>
#include <span>

#include "tensor/shape.h"

namespace tc {

struct Lines {
  Lines(std::span<const int64_t> shape, int64_t axis)
      : length(shape[axis]),
        stride(ElementCount(shape.subspan(axis + 1))),
        count(ElementCount(shape.first(axis)) * stride) {}

  // The flat index of a line's first element.
  int64_t Start(int64_t line) const {
    return line / stride * length * stride + line % stride;
  }

  int64_t length;
  int64_t stride;
  int64_t count;
};

}  // namespace tc

#endif  // OPS_COMMON_LINES_H_
