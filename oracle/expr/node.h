// What an expression is made of.
#ifndef ORACLE_EXPR_NODE_H_
#define ORACLE_EXPR_NODE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <variant>
#include <vector>
#include "oracle/expr/expr.h"
#include "tensor/dtype.h"

namespace tc {

enum class Transform : uint8_t {
  kFourier,
  kInverseFourier,
  kInverse,
  kDeterminant,
};

constexpr bool IsFourier(Transform transform) {
  return transform == Transform::kFourier ||
         transform == Transform::kInverseFourier;
}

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

constexpr bool IsGradient(Regime regime) {
  return regime == Regime::kGradient || regime == Regime::kSlope;
}

struct TensorNode {
  const Tensor* tensor;
  std::shared_ptr<const Tensor> literal = {};  // Owns it, unless a case does.
  int input_index = -1;
};

struct ConstantNode {
  // A root is taken to the precision of each tier.
  enum class Form : uint8_t { kNumber, kInverseRoot, kInverseRootOfPiTimes };

  double number;
  Form form = Form::kNumber;
  bool held = true;  // Whether a kernel holds, and so may round, the number.
};

// Of the places that order some values. Any that come within their errors of
// that order are right.
struct Ranking {
  Expr source;
  Expr values;  // In order.
  int axis;
};

struct MapNode {
  Fn fn = Fn::kIdentity;
  const Format* format = nullptr;  // Of kNextAfter and kRoundedTo.
  int added_order = 0;    // What a special function adds to its parameter.
  bool is_alias = false;  // TensorOf sees through it.
  bool is_uncut = false;  // A quotient whose factors stay in `accumulate`.
  bool kept = false;      // Its values are worth storing.
  // It is kept, and computed before all else, so that a long recurrence takes
  // little stack.
  bool staged = false;
  // Of a kRoundedTo: a step in that format takes it, and so does that step's
  // gradient.
  bool is_operand = false;
  std::optional<DType> dtype = {};  // Of a cast.
  std::shared_ptr<const Ranking> ranking = {};
};

struct ViewNode {
  std::vector<ViewAxis> axes;
  double fill = 0;  // What it reads outside its argument.
};

// Its arguments' elements, one after the other.
struct JoinNode {};

// What a reduction or a scan does to each line of its argument.
struct LineReduction {
  Reduction reduction;
  int64_t length;
};

struct ReduceNode {
  LineReduction line;
  Ints cuts;  // A line is cut into segments at these, from 0 to its length.
};

struct ScanNode {
  LineReduction line;
  bool exclusive;
};

// Each batch has the dot product of every row of a with every row of b.
struct DotsNode {
  int64_t length;
  int64_t a_rows;
  int64_t b_rows;
};

// Works on whole blocks.
struct TransformNode {
  Transform transform;
  Ints extents;
  int64_t length;  // The elements of its argument that a block takes.
};

// What a kernel may do to a node's value as it takes it for a factor.
enum class Cutting : uint8_t {
  kOnce,     // It rounds or truncates it to `multiply`.
  kDivisor,  // It may also round the value's inverse, and divide by that.
  kDone,     // The node's own bound has that cut.
};

// For std::visit, which fails to compile if a kind is left out.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

struct Node {
  template <typename Kind>
  bool is() const {
    return std::holds_alternative<Kind>(kind);
  }
  template <typename Kind>
  const Kind& as() const {
    return std::get<Kind>(kind);
  }
  // Null if it is of another kind.
  template <typename Kind>
  const Kind* if_is() const {
    return std::get_if<Kind>(&kind);
  }

  // kIdentity unless it is a map.
  Fn fn() const { return is<MapNode>() ? as<MapNode>().fn : Fn::kIdentity; }
  bool reduces_by(Reduction reduction) const {
    return is<ReduceNode>() && as<ReduceNode>().line.reduction == reduction;
  }

  bool is_whole() const { return is_integer || holds_integers; }

  std::variant<TensorNode, ConstantNode, MapNode, ViewNode, JoinNode,
               ReduceNode, ScanNode, DotsNode, TransformNode>
      kind;
  int64_t size;
  std::vector<std::shared_ptr<const Node>> args = {};

  DType dtype = f32;

  // A sum whose terms a further sum takes over, or a view of one.
  bool open_sum = false;
  bool is_long_sum = false;  // It is open, and some of it is a whole line.
  bool joins_sums = false;   // It is such a further sum.
  bool sealed = false;       // No other node takes over its terms or factors.
  std::shared_ptr<const Rule> rule = {};
  Cutting cutting = Cutting::kOnce;
  // It is worked out from integers alone, and so exactly.
  bool is_integer = false;
  // A kernel holds it as integers, so no step rounds it. But it comes from
  // floats, whose errors may leave it a choice of several.
  bool holds_integers = false;
  // From integers, masks and constants. Kernels do that as it is written, while
  // they may take a formula on floats in another form.
  bool is_of_places = false;

  // Only a root's count.
  Regime regime = Regime::kValue;
  double underflow_reach = 0;  // How much a loss to underflow may be magnified.
  Ints output_ends = {};       // Where each ends, if it joins several outputs.

  // Of the whole expression up to here.
  int depth = 0;  // Since the last stage.
  int stages = 0;
  // The most views of computed values on one path, since a node that is kept.
  int views_in_a_row = 0;
  int64_t longest_line = 0;  // Of a reduction, a scan or a dot product.
  bool rounds = false;
  bool has_computed_factors = false;
  bool has_running_mean = false;
  bool has_held_constant = false;  // Other than 0.
  bool has_f16_steps = false;  // Of a gradient: a framework takes some in f16.
  bool only_moves = true;
  bool elementwise = true;
  DTypeSet input_dtypes = {};
  uint32_t inputs = 0;  // A bit for each input index, up to 31.
};

inline Cutting CuttingOfInverse(const Node& divisor) {
  return divisor.cutting == Cutting::kDone ? Cutting::kDone : Cutting::kDivisor;
}

Expr WithRanking(const Expr& places, Ranking ranking);

// Works out what a node takes from its arguments.
Expr Finish(Node node, Shape shape);

inline Expr Flat(const std::shared_ptr<const Node>& node) {
  return {node, {node->size}};
}

}  // namespace tc

#endif  // ORACLE_EXPR_NODE_H_
