#include "backends/eigen/axes.h"

#include <algorithm>
#include <functional>
#include <numeric>

namespace tc::eigen {

int64_t Product(Extents extents) {
  return std::accumulate(extents.begin(), extents.end(), int64_t{1},
                         std::multiplies<>());
}

Lines LinesAlong(Extents shape, int64_t axis) {
  return {.outer = Product(shape.first(axis)),
          .length = shape[axis],
          .inner = Product(shape.subspan(axis + 1))};
}

ReductionShape::ReductionShape(Extents shape, Extents axes) {
  for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
    Append({shape[axis], std::ranges::find(axes, axis) != axes.end()});
  }
}

ReductionShape::ReductionShape(const Lines& lines) {
  Append({lines.outer, false});
  Append({lines.length, true});
  Append({lines.inner, false});
}

void ReductionShape::Append(Axis axis) {
  if (axis.extent == 1) return;
  if (!axes_.empty() && axes_.back().reduced == axis.reduced) {
    axes_.back().extent *= axis.extent;
  } else {
    axes_.push_back(axis);
  }
}

bool ReductionShape::IsLines() const {
  return std::ranges::count(axes_, true, &Axis::reduced) <= 1;
}

Lines ReductionShape::AsLines() const {
  Lines lines = {.outer = 1, .length = 1, .inner = 1};
  bool past_reduced = false;
  for (const Axis& axis : axes_) {
    if (axis.reduced) {
      lines.length = axis.extent;
      past_reduced = true;
    } else {
      (past_reduced ? lines.inner : lines.outer) = axis.extent;
    }
  }
  return lines;
}

ReductionShape::Padded ReductionShape::AsPadded() const {
  std::vector<Axis> axes = axes_;
  for (const bool reduced : {false, true}) {
    const int64_t present = std::ranges::count(axes, reduced, &Axis::reduced);
    axes.insert(axes.begin(), kMaxRank / 2 - present, Axis{1, reduced});
  }
  Padded padded = {};
  int reduced_count = 0;
  int kept_count = 0;
  for (int axis = 0; axis < kMaxRank; ++axis) {
    padded.extents[axis] = axes[axis].extent;
    if (axes[axis].reduced) {
      padded.reduced_axes[reduced_count++] = axis;
    } else {
      padded.kept_extents[kept_count++] = axes[axis].extent;
    }
  }
  return padded;
}

}  // namespace tc::eigen
