// What convolutions and pools are written with. An op has the extents that its
// windows slide over in its attribute `size`, or else in its first input. It
// has their own in `window`, or else last in its second input.
#ifndef OPS_NN_PATCHES_H_
#define OPS_NN_PATCHES_H_

#include <functional>
#include <vector>

#include "gen/windows.h"
#include "ops/common/layers.h"
#include "tensor/windows.h"

namespace tc {

using Windows = std::vector<WindowAxis>;

Windows WindowsOf(const Form& form);
inline Windows WindowsIn(const Inputs& in, const Attrs& attrs) {
  return WindowsOf(FormOf(in, attrs));
}
int64_t TapCount(const Windows& windows);
// How many there are along each axis. Throws if the attributes do not fit.
Shape PositionsOf(const Form& form, bool each_holds_input);
// Throws unless an input's spatial extents are those.
void RequirePositions(const Form& form, size_t input, bool each_holds_input);

// [n, c, spatial...] as [n, c, positions..., taps...].
Expr Patches(const Expr& x, const Windows& windows, double padding);
// The same as [n, c, positions, taps].
Expr FlatPatches(const Expr& x, const Windows& windows, double padding);

// Sets the attributes that follow from the shapes: the pads, groups and size.
void AdaptWindows(Form& form, int64_t groups);

// Makes an op's inputs from the x, and perhaps w, that were drawn.
using Arrangement =
    std::function<std::vector<Frame>(Draft&, const DrawnWindows&)>;

// An op of one input, with strides and pads before its other attributes.
Op Windowed(const char* name, gen::WindowKind kind, const Formula& formula,
            const std::vector<AttrSpec>& more, const Arrangement& arrange = {});
Frames DrawWindowed(Draft& draft, gen::WindowKind kind,
                    const Arrangement& arrange);

// The frame of the drawn output, with the nearest extents that the contract
// allows to a first input.
Frame OutputAsFirstInput(const Draft& draft, const Shape& output);
// Axes for the positions of windows over x, which attributes set.
Axes PositionAxes(int count);

inline AttrSpec DilationsAttr() {
  return {"dilations", AttrKind::kPerSpatialAxis, 1, {}, 1};
}

}  // namespace tc

#endif  // OPS_NN_PATCHES_H_
