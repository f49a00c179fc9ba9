#include "oracle/expr/indices.h"

namespace tc {
namespace {

int64_t OffsetAt(const ViewAxis& axis, int64_t coordinate) {
  return axis.offsets.empty() ? coordinate * axis.stride
                              : axis.offsets[coordinate];
}

int64_t OffsetOfRow(const std::vector<ViewAxis>& view, int64_t row) {
  int64_t offset = 0;
  for (size_t axis = view.size() - 1; axis-- > 1;) {
    offset += OffsetAt(view[axis], row % view[axis].extent);
    row /= view[axis].extent;
  }
  return view.size() > 1 ? offset + OffsetAt(view[0], row) : 0;
}

const ViewAxis& AxisOfRows(const std::vector<ViewAxis>& view) {
  static const ViewAxis kOneRow = {1, 0};
  return view.size() > 1 ? view[view.size() - 2] : kOneRow;
}

bool MapRange(const std::vector<ViewAxis>& view, int64_t begin, int64_t count,
              int64_t* sources) {
  const ViewAxis& inner = view.back();
  const ViewAxis& next = AxisOfRows(view);
  const int64_t width = inner.extent;
  const int64_t stride = inner.stride;
  const int64_t* offsets =
      inner.offsets.empty() ? nullptr : inner.offsets.data();
  int64_t row = begin / width;
  int64_t column = begin % width;
  int64_t signs = 0;
  // Only a new plane takes divisions.
  while (count > 0) {
    int64_t line = row % next.extent;
    const int64_t plane = OffsetOfRow(view, row) - OffsetAt(next, line);
    for (; count > 0 && line < next.extent; ++line, ++row, column = 0) {
      const int64_t first = plane + OffsetAt(next, line);
      const int64_t end = std::min(width, column + count);
      count -= end - column;
      for (; column < end; ++column)
        signs |= * sources++ =
            first + (offsets ? offsets[column] : column * stride);
    }
  }
  return signs >= 0;
}

}  // namespace

std::optional<Indices> RunThroughView(const std::vector<ViewAxis>& view,
                                      const Indices& indices) {
  const ViewAxis& inner = view.back();
  if (indices.list != nullptr || indices.count == 0 ||
      indices.count > inner.extent || !inner.offsets.empty() ||
      (inner.stride != 0 && inner.stride != 1)) {
    return std::nullopt;
  }
  const int64_t column = indices.begin % inner.extent;
  const int64_t first =
      OffsetOfRow(view, indices.begin / inner.extent) + column * inner.stride;
  if (column + indices.count > inner.extent || first < 0) return std::nullopt;
  return Indices::Range(first, inner.stride == 0 ? 1 : indices.count);
}

bool MapThroughView(const std::vector<ViewAxis>& view, const Indices& indices,
                    int64_t* sources) {
  if (indices.count == 0) return true;
  if (indices.list == nullptr)
    return MapRange(view, indices.begin, indices.count, sources);
  const ViewAxis& inner = view.back();
  const int64_t width = inner.extent;
  const ViewAxis& next = AxisOfRows(view);
  // Neighbours mostly share a row or go down a column, which saves the
  // divisions.
  int64_t row_start = -width;
  int64_t row_offset = 0;
  int64_t line = next.extent;
  int64_t signs = 0;
  for (const int64_t index : std::span(indices.list, indices.count)) {
    const int64_t ahead = index - row_start;
    if (ahead >= width && ahead < 2 * width && line + 1 < next.extent) {
      row_start += width;
      row_offset -= OffsetAt(next, line);
      row_offset += OffsetAt(next, ++line);
    } else if (ahead < 0 || ahead >= width) {
      row_start = index - index % width;
      row_offset = OffsetOfRow(view, index / width);
      line = index / width % next.extent;
    }
    signs |= * sources++ = row_offset + OffsetAt(inner, index - row_start);
  }
  return signs >= 0;
}

}  // namespace tc
