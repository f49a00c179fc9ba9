#include "oracle/sample.h"

#include <algorithm>
#include <cmath>

namespace tc {

namespace {

// Tiles of this side are all met, where time allows. No kernel has smaller ones
// but in its innermost loop, which runs in every tile.
constexpr int64_t kFinestStep = 8;
constexpr int64_t kMostAlongAnAxis = 1 << 22;

Ints CoordinatesAlong(int64_t extent, int64_t step, size_t axis,
                      const std::vector<Landmark>& landmarks) {
  if (step == 1) return Iota(extent);
  Ints coordinates = {0, extent - 1};
  // Odd multiples go through every place in a block, and out of step with other
  // axes.
  const auto turn = static_cast<int64_t>(step * 0.618 + 2 * axis) | 1;
  for (int64_t block = 0; block * step < extent; ++block) {
    const int64_t place = (block + block / step + 1) % step * turn % step;
    coordinates.push_back(block * step + place % (extent - block * step));
  }
  if (extent / step >= 16) coordinates.push_back(extent - 2);
  // Counters and chunks end at these.
  for (int64_t power = 128; extent / step >= 64 && power < extent; power *= 2)
    coordinates.insert(coordinates.end(), {power - 1, power});
  for (const Landmark& landmark : landmarks) {
    if (landmark.extent == extent) coordinates.push_back(landmark.coordinate);
  }
  std::ranges::sort(coordinates);
  coordinates.erase(std::unique(coordinates.begin(), coordinates.end()),
                    coordinates.end());
  return coordinates;
}

}  // namespace

Ints StepsFor(const Shape& shape, double share) {
  Ints steps(shape.size(), 1);
  Ints rows = Iota(std::ssize(shape));
  std::erase_if(rows, [&](int64_t axis) { return shape[axis] < 2; });
  if (rows.empty()) return steps;
  const int64_t last = rows.back();
  const auto worth_thinning = [&](int64_t axis) {
    const double count =
        static_cast<double>(shape[axis]) / static_cast<double>(steps[axis]);
    if (count < 3) return 0.0;
    // Each batch or head is a tile of its own, and so is a block that is long.
    const double reluctance = shape[axis] <= 64 ? 8 : steps[axis] >= 64 ? 4 : 1;
    return count / reluctance / (axis == last ? 1e9 : 1);
  };
  for (int halvings = 0; std::ldexp(share, halvings) < 1; ++halvings) {
    const int64_t axis = std::ranges::max(rows, {}, worth_thinning);
    if (worth_thinning(axis) == 0) break;
    steps[axis] *= 2;
  }
  // This may save nothing, but in a matrix product it saves the most.
  constexpr int64_t kLongestWholeRow = 256;
  if (shape[last] > kLongestWholeRow)
    steps[last] = std::max(steps[last],
                           std::min(std::ranges::max(steps), 2 * kFinestStep));
  for (const int64_t axis : rows) {
    while (shape[axis] / steps[axis] > kMostAlongAnAxis) steps[axis] *= 2;
  }
  return steps;
}

Ints FinerSteps(Ints steps, double times) {
  for (int left = std::min(std::ilogb(std::max(times, 1.0)), 64);
       left > 0 && !steps.empty(); --left) {
    int64_t& longest = *std::ranges::max_element(steps);
    if (longest > kFinestStep) longest /= 2;
  }
  return steps;
}

Sample::Sample(const Shape& shape, const Ints& steps,
               const std::vector<Landmark>& landmarks)
    : strides_(DenseStrides(shape)),
      next_(shape.size()),
      takes_whole_rows_(!shape.empty() && steps.back() == 1 &&
                        shape.back() >= kBlock / 8) {
  for (size_t axis = 0; axis < shape.size(); ++axis)
    coordinates_.push_back(
        CoordinatesAlong(shape[axis], steps[axis], axis, landmarks));
  is_done_ = ElementCount(shape) == 0;
}

Indices Sample::NextBlock() {
  int64_t count = 0;
  for (bool row_ends = false;
       !is_done_ && count < kBlock && !(row_ends && takes_whole_rows_);) {
    int64_t& index = block_[count++] = 0;
    for (size_t axis = 0; axis < next_.size(); ++axis)
      index += coordinates_[axis][next_[axis]] * strides_[axis];
    size_t axis = next_.size();
    for (; axis > 0 && ++next_[axis - 1] == std::ssize(coordinates_[axis - 1]);
         --axis)
      next_[axis - 1] = 0;
    row_ends = axis < next_.size();
    is_done_ = axis == 0;
  }
  return takes_whole_rows_ ? Indices::Range(block_[0], count)
                           : Indices::Listed(block_.data(), count);
}

}  // namespace tc
