// How the axes of a call's tensors hang together. One signature serves to draw
// shapes, to check them against a contract, and to shrink them in step.
#ifndef GEN_SIGNATURE_H_
#define GEN_SIGNATURE_H_

#include <tensorcheck/contract.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "gen/choices/choices.h"
#include "tensor/shape.h"

namespace tc {

// The dim of an axis whose extent is always 1.
inline constexpr int kUnitDim = -1;

struct Axis {
  int dim;                // Axes of one dim have one extent.
  std::string name = {};  // What a contract's `dims` calls it.
  int64_t least = 0;
  int64_t most = kShapeLimit;
  bool broadcasts = false;  // Its extent may be 1 instead.
  bool grouped = false;     // Its extent is the groups times the dim's.
  int64_t factor = 1;       // And this many times the dim's.
  // Attributes set its extent, of which the dim's is only an estimate.
  bool estimated = false;
  // Its tensor has the shape of another, so a contract's `dims` passes it by.
  bool follows = false;
  // If there are any, a large case has one of these where it can.
  std::span<const int64_t> typical = {};
  // Places at its end, as offsets have one. Limits on the dim leave them out.
  int64_t extra = 0;

  int64_t Multiple(int64_t groups) const {
    return grouped ? factor * groups : factor;
  }
};

using Axes = std::vector<Axis>;

// Axes with the dims first, first + 1, ...
Axes PlainAxes(int count, int first = 0, const char* name = "");
Axes operator+(Axes a, const Axes& b);

// A product of dims that the time to check a case grows with.
struct Work {
  Axes axes;
  int64_t steps_per_element;  // How many cost as much as one element does.
  int64_t factor = 1;
};

struct Signature {
  std::vector<Axes> inputs = {};
  std::vector<Axes> outputs = {};
  std::vector<Work> work = {};
  int64_t groups = 1;
  // Dims that kernels tile together. Among many, chance alone would seldom make
  // all of them long.
  Ints tiled = {};
};

// Inputs of these ranks that broadcast as in NumPy, and their one output.
Signature BroadcastSignature(const Ints& ranks);

int DimCount(const Signature& signature);

// A drawn shape. A value depends on its coordinates from the origin, by dim.
struct Frame {
  Shape shape = {};
  Ints origins = {};
  Ints dims = {};
};
Frame FrameOf(const Shape& shape);

// A frame for each input, or nothing if the contract allows none.
std::optional<std::vector<Frame>> DrawFrames(Choices& choices,
                                             const Signature& signature,
                                             const Contract& contract);

// Each dim's extent. Throws if the shapes disagree over one.
Ints BindDims(const Signature& signature, const std::vector<Shape>& shapes);
Shape ShapeOf(const Axes& axes, const Ints& dims, int64_t groups);

struct AxisOfInput {
  size_t input;
  size_t axis;
};

// The axes that a key of a contract's `dims` limits.
std::vector<AxisOfInput> AxesUnder(const Signature& signature,
                                   const std::string& key);
std::optional<int> AxisNumber(const std::string& key);

// For each dim, the least dim that the contract says it equals.
std::vector<int> TiedDims(const Signature& signature, const Contract& contract);

}  // namespace tc

#endif  // GEN_SIGNATURE_H_
