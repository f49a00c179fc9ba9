// An op is a value: one record says how to draw, check and judge its cases.
#ifndef OPS_CORE_OP_H_
#define OPS_CORE_OP_H_

#include <tensorcheck/contract.h>
#include <tensorcheck/op.h>

#include <algorithm>
#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gen/recipe.h"
#include "gen/signature.h"
#include "gen/structure/structure.h"
#include "oracle/expr/expr.h"
#include "oracle/judge.h"
#include "tensor/case.h"
#include "tensor/dtype.h"

namespace tc {

enum class Role {
  kData,
  kFrozen,  // Data that gets no gradient.
  kIndices,
  kMask,
  kScale,  // Of quantised data. It is a float, whatever the data is.
};

// An input or an output.
struct Operand {
  std::string name;
  Role role = Role::kData;
  // Its rank is its own, as a scale's is, and not one that a contract limits.
  bool beside = false;
  bool repeats = false;  // All that do come the same number of times.
  std::optional<DType> usual = {};  // In place of its role's dtype.
  // Of an input: a kernel may leave anything in it. An output says so of its
  // cotangent.
  bool is_destroyed = false;
  bool stays_plain = false;  // Whatever layouts a contract allows.
  // Of an output: the input whose memory it is written into.
  std::optional<size_t> updates = {};

  bool is_data() const { return role <= Role::kFrozen; }
  bool has_gradient() const { return role == Role::kData; }
  bool is_ranked() const { return !beside && role != Role::kIndices; }
  DType UsualDType(DType data) const {
    if (usual) return *usual;
    if (is_data()) return data;
    return role == Role::kMask ? boolean : role == Role::kScale ? f32 : i64;
  }
};

// Axes are those of the first input.
enum class AttrKind {
  kFlag,
  kInt,
  kReal,
  kText,
  kAxis,
  kAxes,
  kPermutation,
  kPerAxis,
  kPerSpatialAxis,
  kList,  // Of any length.
};

struct AttrSpec {
  std::string name;
  AttrKind kind;
  // For a case file that leaves it out. For a list, it is each entry.
  std::optional<Attr> fallback = {};
  // What is drawn, simplest first. If text has any, it can be nothing else.
  std::vector<Attr> samples = {};
  // Of a number, or of a list's entries.
  int64_t least = 0;
  int64_t most = kElementLimit;
  bool adds_axis = false;  // It is an axis of an output that has one more.
  bool derived = false;    // It follows from the inputs' values.
  // What the op gained after its release. Only a contract that names it gets
  // it.
  bool opt_in = false;
  std::vector<Attr> opt_in_texts = {};
  // Users' ops that are Like this one may have its name for their own already.
  bool inherited = true;

  // How many axes it can name, for a first input of that rank.
  int Reach(int rank) const { return rank + adds_axis; }
};

struct Op;

// A case while its form is drawn.
struct Draft {
  const Op& op;
  const Contract& contract;
  Choices& choices;
  const Ints& ranks;  // That the op and the contract allow.
  Form form = {};
};

// Nothing if this try does not fit the contract.
using Frames = std::optional<std::vector<Frame>>;

// A wrong element of one output.
struct WrongElement {
  size_t output;
  Mismatch mismatch;
};

// What an op takes and gives.
struct Schema {
  unsigned all_kinds() const { return kinds | more_kinds; }
  std::vector<DType> DTypesAmong(unsigned some_kinds) const {
    std::vector<DType> dtypes = DTypesOf(some_kinds);
    std::erase_if(dtypes, [&](DType dtype) {
      return Info(dtype).is_opt_in || std::ranges::count(refused, dtype) > 0;
    });
    return dtypes;
  }
  bool variadic() const {
    return std::ranges::any_of(operands, &Operand::repeats);
  }
  // Its attributes or its shape say how many outputs it has.
  bool splits() const { return outputs[0].repeats && !variadic(); }

  // Whether a kernel may write to that input, whatever its case says.
  bool MayChange(size_t input, size_t inputs) const {
    return operand(input, inputs).is_destroyed ||
           std::ranges::count(outputs, input, &Operand::updates) > 0;
  }

  // How often an operand that repeats comes among this many inputs.
  size_t Repeats(size_t inputs) const;
  size_t InputCount(size_t repeats) const;
  const Operand& operand(size_t input, size_t inputs) const;
  const Operand& output(size_t output, size_t inputs) const;
  // "x", or "x2" for one that repeats.
  std::string InputName(size_t input, size_t inputs) const;
  std::string OutputName(size_t output, size_t inputs) const;

  unsigned kinds = kFloat;  // Of the dtypes that its data may have.
  // Further kinds of data, which `sample` draws only if it is asked to.
  unsigned more_kinds = 0;
  // Of its kinds, those that it is not for, or in which its check would pass
  // wrong results.
  std::vector<DType> refused = {};

  bool elementwise = false;
  std::vector<Operand> operands = {{"x"}};
  std::vector<Operand> outputs = {{"y"}};
  std::vector<AttrSpec> attrs = {};
  std::vector<std::string> dim_names = {};
  std::array<int, 2> ranks = {0, kMaxRank};

  // By default the data's, which is the argument.
  std::function<std::vector<DType>(const Form&, DType)> output_dtypes = {};
  // For an op whose attributes name the dtype of its output.
  std::function<DType(const Attrs&)> named_dtype = {};
};

// How its shapes and attributes are drawn and checked. Only the signature is
// required.
struct ShapeRules {
  // May look only at ranks and attributes, and at an extent that sets groups.
  // With output_shapes, it may leave out the outputs.
  std::function<Signature(const Form&)> signature = {};
  // By default: ranks, then each attribute by its kind, then the signature.
  std::function<Frames(Draft&)> draw = {};
  // By default the signature's. Throws if attributes do not fit the shapes.
  std::function<std::vector<Shape>(const Form&)> output_shapes = {};
  // Sets the attributes that follow from shapes, after those have changed.
  std::function<void(Form&, int64_t groups)> adapt = {};
  // Sets the shapes of the inputs that follow from the others'.
  std::function<void(Form&)> fit = {};
};

// Which values it is defined for, and which test it best. All are optional.
struct ValueRules {
  // Rules out the values of an input that the op is not defined for.
  std::function<void(const Form&, size_t input, Domain&)> narrow = {};
  // Changes combinations of values that it is not defined for, and says if
  // there were any.
  std::function<bool(Case&)> repair = {};
  // What repair sees to, if that concerns a whole input, which it may not
  // manage.
  std::string rule = {};
  // The derived attributes. With these, shapes depend on values.
  std::function<Attrs(const Case&)> derive = {};
  std::function<Hints(const Form&, size_t input, const Format& accumulate)>
      hints = {};
  // Changes values that would leave much of a large case unjudged.
  std::function<void(Case&, const std::vector<Domain>&)> steer = {};
  // Its hints are rough, so the oracle is asked whether a case would be judged.
  bool probed = false;
  // Smaller cases are not asked about, so that extreme values are still run.
  int64_t least_probed = 32;
  std::vector<Structure> structures = {};  // AddStructures sets them.
  // The inputs that it was traced with. They are a run's first case, and a
  // kernel is free to decline any other shapes.
  std::shared_ptr<const std::vector<Tensor>> examples = {};
};

// What its right results are. Only the reference is required.
struct JudgingRules {
  // One expression for each output.
  std::function<std::vector<Expr>(const Inputs&, const Attrs&)> reference = {};
  // For an op with many right answers, in place of comparing with reference.
  std::function<std::optional<WrongElement>(const Case&, const Contract&,
                                            const std::vector<Tensor>& outputs)>
      check = {};
  // For an op in which a kernel may choose, and whose other results follow from
  // its choice: the reference, with each right choice in these outputs taken.
  std::function<std::vector<Expr>(const Inputs&, const Attrs&,
                                  const std::vector<Tensor>& outputs)>
      reference_given = {};

  // Each output element is one of the inputs', and any of equals will do.
  bool selects = false;
  // The output, but infinite where there was nothing to select from.
  std::function<Expr(const Inputs&, const Attrs&)> selection = {};
  // It is the gradient of its selection, and its last input the cotangent.
  bool spreads = false;
  // What a contract's `algorithm` may be, besides direct.
  std::vector<std::string> algorithms = {};

  // How many times the usual an element takes to judge. Cases are that much
  // smaller.
  int cost = 1;
  int cost_of_gradients = 1;
};

// How the catalogue shows it.
struct OpListing {
  std::string family = {};
  std::string formula = {};  // In Markdown.
  std::vector<std::string> aliases = {};
};

struct Op {
  // Sets the formula, and the aliases, which spaces separate.
  Op Means(std::string text, std::string_view names = {}) &&;

  std::string name;
  Schema schema = {};
  ShapeRules shapes = {};
  ValueRules values = {};
  JudgingRules judging = {};
  OpListing listing = {};
  const Op* primal = nullptr;  // The op that it is the gradient of.
  bool is_users = false;
  // It has only the formulas of some saved cases, so it draws none.
  bool is_stored = false;
};

// The op that it is a gradient of, to any order, or else itself.
inline const Op& RootOf(const Op& op) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): ops are kept.
  return op.primal != nullptr ? RootOf(*op.primal) : op;
}

// The input whose memory an output is written into.
inline std::optional<size_t> InputUnder(const Op& op, const Case& c,
                                        size_t output) {
  if (c.in_place && output == 0) return 0;
  return op.schema.output(output, c.inputs.size()).updates;
}

// Users' ops and then the built-in ones, each followed by its gradients.
std::vector<const Op*> Catalogue();
// By name or alias. Null if there is none.
const Op* FindOp(const std::string& name);
const Op& RequireOp(const std::string& name);
const Op* FindBuiltIn(const std::string& name);
// By name or alias. Throws, with the nearest name, for a glob that matches
// none.
std::vector<const Op*> SelectOps(const std::vector<std::string>& globs);
std::vector<std::string> OpNames();

// Sets a case's derived attributes.
void Derive(const Op& op, Case& c);

// The case must outlive the expressions.
Inputs InputsOf(const Case& c);
std::vector<Expr> ReferencesOf(const Op& op, const Case& c);
// A float that is computed counts as f32.
Form FormOf(const std::vector<Expr>& inputs, const Attrs& attrs);

// "out0", "out1", ...: what a contract's `tensors` calls an output.
std::string OutputKey(size_t output);

}  // namespace tc

#endif  // OPS_CORE_OP_H_
