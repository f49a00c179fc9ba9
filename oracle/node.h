// What an expression is made of.
#ifndef ORACLE_NODE_H_
#define ORACLE_NODE_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "oracle/expr.h"

namespace tc {

enum class NodeKind : uint8_t {
  kTensor,
  kConstant,
  kMap,
  kView,
  kJoin,  // Its arguments' elements, one after the other.
  kReduce,
  kScan,
  kDots,
};

// A view's flat index is split into a coordinate for each of these, and the
// offsets that they give are added up.
struct ViewAxis {
  int64_t extent;
  int64_t stride;
  Ints offsets = {};  // If there are any, these replace the stride.
};

// So far below 0 that a sum of offsets with it stays negative.
inline constexpr int64_t kOutsideOffset = -(int64_t{1} << 56);

struct Node {
  NodeKind kind;
  int64_t size;
  std::vector<std::shared_ptr<const Node>> args = {};

  const Tensor* tensor = nullptr;
  std::shared_ptr<const Tensor> literal = {};
  int input_index = -1;
  double constant = 0;  // Also what a view reads outside its argument.
  bool held = true;  // Whether a kernel holds, and so may round, that number.
  Fn fn = Fn::kIdentity;
  std::vector<ViewAxis> view = {};

  // Reductions, scans and dots work on lines of this length.
  int64_t length = 0;
  Reduction reduction = Reduction::kSum;
  // A reduction's line is cut into segments at these, from 0 to length.
  Ints cuts = {};
  bool exclusive = false;
  int64_t a_rows = 0;  // In each batch of a kDots.
  int64_t b_rows = 0;

  // Of the whole expression up to here.
  bool rounds = false;
  bool only_moves = true;
  bool elementwise = true;
  uint32_t input_dtypes = 0;  // A bit for each DType.
  uint32_t inputs = 0;        // A bit for each input index, up to 31.
};

}  // namespace tc

#endif  // ORACLE_NODE_H_
