#include "oracle/indices.h"

namespace tc {
namespace {

int64_t OffsetAt(const ViewAxis& axis, int64_t coordinate) {
  return axis.offsets.empty() ? coordinate * axis.stride
                              : axis.offsets[coordinate];
}

}  // namespace

bool MapThroughView(const std::vector<ViewAxis>& view, const Indices& indices,
                    int64_t* sources) {
  const ViewAxis& inner = view.back();
  // Neighbours mostly share a row, which saves the divisions.
  int64_t row_start = -inner.extent;
  int64_t row_offset = 0;
  int64_t signs = 0;
  for (int64_t i = 0; i < indices.count; ++i) {
    const int64_t index = indices[i];
    if (index < row_start || index >= row_start + inner.extent) {
      int64_t rest = index / inner.extent;
      row_start = rest * inner.extent;
      row_offset = 0;
      for (size_t axis = view.size() - 1; axis-- > 1;) {
        row_offset += OffsetAt(view[axis], rest % view[axis].extent);
        rest /= view[axis].extent;
      }
      if (view.size() > 1) row_offset += OffsetAt(view[0], rest);
    }
    sources[i] = row_offset + OffsetAt(inner, index - row_start);
    signs |= sources[i];
  }
  return signs >= 0;
}

}  // namespace tc
