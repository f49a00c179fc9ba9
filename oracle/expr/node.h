// What an expression is made of.
#ifndef ORACLE_EXPR_NODE_H_
#define ORACLE_EXPR_NODE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "oracle/expr/expr.h"
#include "tensor/format.h"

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
  kTransform,  // Of whole blocks, whose extents are its cuts.
};

enum class Transform : uint8_t {
  kFourier,
  kInverseFourier,
  kInverse,
  kDeterminant,
};

// A view's flat index is split into a coordinate for each of these, and the
// offsets that they give are added up.
struct ViewAxis {
  int64_t extent;
  int64_t stride;
  Ints offsets = {};          // If there are any, these replace the stride.
  int64_t source_extent = 0;  // Of the axis that the offsets pick from.
};

// So far below 0 that a sum of offsets with it stays negative.
inline constexpr int64_t kOutsideOffset = -(int64_t{1} << 56);

// How a primitive that is built of others is differentiated.
struct Rule {
  std::vector<Expr> sources;
  // From the primitive's value and its cotangent, one for each source.
  std::function<std::vector<Expr>(const Expr& y, const Expr& g)> pull_back;
  Shape shape;
  bool is_softmax_of_rows = false;
};

enum class Regime : uint8_t {
  kValue,
  // Of an elementwise op, which is judged even where a step of it overflows.
  kWhole,
  kActivation,     // The same, and a subnormal result may be flushed.
  kRearrangeable,  // Kernels move factors across its sums.
  kGradient,       // The same.
  // Of an op of one step, which is judged even where a step of it overflows.
  kSlope,
};

struct Node {
  NodeKind kind;
  int64_t size;
  std::vector<std::shared_ptr<const Node>> args = {};

  const Tensor* tensor = nullptr;
  std::shared_ptr<const Tensor> literal = {};
  int input_index = -1;
  double constant = 0;  // Also what a view reads outside its argument,
  // and what a special function adds to its parameter.
  bool held = true;  // Whether a kernel holds, and so may round, that number.
  // A constant whose fn is kRsqrt is 1 / sqrt(constant), or with this flag
  // 1 / sqrt(constant * pi), to the precision of each tier.
  bool times_pi = false;
  Fn fn = Fn::kIdentity;
  const Format* format = nullptr;
  std::vector<ViewAxis> view = {};

  // Reductions, scans and dots work on lines of this length.
  int64_t length = 0;
  Reduction reduction = Reduction::kSum;
  // A reduction's line is cut into segments at these, from 0 to length.
  Ints cuts = {};
  Transform transform = Transform::kFourier;
  bool exclusive = false;
  int64_t a_rows = 0;  // In each batch of a kDots.
  int64_t b_rows = 0;

  // A sum whose terms a further sum takes over, or a view of one.
  bool open_sum = false;
  bool joins_sums = false;  // It is such a further sum.
  bool sealed = false;      // No other node takes over its terms or factors.
  bool kept = false;        // Its values are worth storing.
  // It is kept, and computed before all else, so that a long recurrence takes
  // little stack.
  bool staged = false;
  std::shared_ptr<const Rule> rule = {};
  Regime regime = Regime::kValue;  // Only a root's counts, with its constant.

  // Of the whole expression up to here.
  int depth = 0;  // Since the last stage.
  int stages = 0;
  bool rounds = false;
  bool only_moves = true;
  bool elementwise = true;
  uint32_t input_dtypes = 0;  // A bit for each DType.
  uint32_t inputs = 0;        // A bit for each input index, up to 31.
};

// Works out what a node takes from its arguments.
Expr Finish(Node node, Shape shape);

inline Expr Flat(const std::shared_ptr<const Node>& node) {
  return {node, {node->size}};
}

}  // namespace tc

#endif  // ORACLE_EXPR_NODE_H_
