// Which elements of a large output are judged. A sample is a grid: along each
// axis it takes one coordinate of every block, and the edges. So it meets every
// tile, and its elements share the rows and columns that they are computed
// from.
#ifndef ORACLE_SAMPLE_H_
#define ORACLE_SAMPLE_H_

#include <array>
#include <vector>

#include "oracle/expr/indices.h"
#include "tensor/shape.h"

namespace tc {

// A coordinate worth having, along any axis of that extent.
struct Landmark {
  int64_t extent;
  int64_t coordinate;
};

// The lengths of the blocks, for about a share of the work of the whole. Work
// is taken to go by rows, as it does in attention or a softmax.
Ints StepsFor(const Shape& shape, double share);

// Shorter ones, for at most that many times the elements.
Ints FinerSteps(Ints steps, double times);

class Sample {
 public:
  // It depends on nothing else, so a replay meets the same elements.
  Sample(const Shape& shape, const Ints& steps,
         const std::vector<Landmark>& landmarks);

  // In order. It has no index once there are no more, and lasts until the next.
  Indices NextBlock();

 private:
  std::vector<Ints> coordinates_;
  Ints strides_;
  Ints next_;  // A place among the coordinates of each axis.
  bool is_done_ = false;
  bool takes_whole_rows_;
  std::array<int64_t, kBlock> block_ = {};
};

}  // namespace tc

#endif  // ORACLE_SAMPLE_H_
