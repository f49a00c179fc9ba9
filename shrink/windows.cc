// The pass that cuts a window together with its image.
#include <algorithm>

#include "shrink/edits.h"
#include "shrink/passes.h"

namespace tc {
namespace {

constexpr size_t kFirstSpatialAxis = 2;

// A window is an attribute, as a pool's is, or the second input's extents.
bool DivideAlong(Search& search, size_t axis, int64_t divisor) {
  const auto divided = [&](int64_t extent) {
    return (extent - 1) / divisor + 1;
  };
  Case candidate = search.best();
  int64_t window = 1;
  const auto is_window = [](const AttrSpec& spec) {
    return spec.name == "window" && spec.kind == AttrKind::kPerSpatialAxis;
  };
  if (std::ranges::any_of(search.op().schema.attrs, is_window)) {
    int64_t& own = std::get<Ints>(
        candidate.attrs["window"].value)[axis - kFirstSpatialAxis];
    window = std::exchange(own, divided(own));
  }
  std::vector<Dim> dims;
  for (const Dim& dim : DimsOf(search.space(), search.best())) {
    const auto is_along = [&](const Occurrence& where) {
      return where.axis == axis &&
             where.input < RootOf(search.op()).schema.operands.size();
    };
    if (dim.extent > 1 && std::ranges::any_of(dim.occurrences, is_along))
      dims.insert(dims.begin(), dim);
  }
  if (dims.size() + (window > 1) < 2) return false;
  for (const Dim& dim : dims)
    candidate =
        Shortened(search.space(), candidate, dim, 0, divided(dim.extent));
  return search.Consider(std::move(candidate));
}

}  // namespace

void HalveWindows(Search& search) {
  if (std::ranges::count(search.op().schema.attrs, AttrKind::kPerSpatialAxis,
                         &AttrSpec::kind) == 0)
    return;
  for (size_t axis = kFirstSpatialAxis;
       axis < search.best().inputs[0].shape().size(); ++axis) {
    if (DivideAlong(search, axis, INT64_MAX)) continue;
    while (DivideAlong(search, axis, 2)) {
    }
  }
}

}  // namespace tc
