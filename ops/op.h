// An op is a value: one record says how to draw, check and judge its cases.
#ifndef OPS_OP_H_
#define OPS_OP_H_

#include <tensorcheck/contract.h>

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gen/recipe.h"
#include "gen/signature.h"
#include "oracle/expr.h"
#include "oracle/judge.h"
#include "tensor/case.h"

namespace tc {

enum class Role {
  kMain,  // Data whose rank a contract limits.
  kSide,  // Other data, such as a scale.
  kIndices,
  kMask,
};

struct Operand {
  const char* name;
  Role role = Role::kMain;

  bool is_data() const { return role <= Role::kSide; }
  bool is_ranked() const { return role == Role::kMain || role == Role::kMask; }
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
};

struct AttrSpec {
  const char* name;
  AttrKind kind;
  // For a case file that leaves it out. For a list, it is each entry.
  std::optional<Attr> fallback = {};
  // What is drawn, simplest first. Text can be nothing else.
  std::vector<Attr> samples = {};
  // Of a number, or of a list's entries.
  int64_t least = 0;
  int64_t most = kElementLimit;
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

struct Op {
  std::string name;
  std::vector<std::string> aliases = {};
  unsigned kinds = kFloat;  // Of the dtypes that its data may have.
  bool elementwise = false;
  std::vector<Operand> operands = {{"x"}};
  bool variadic = false;  // Its one operand repeats.
  std::vector<const char*> outputs = {"y"};
  std::vector<AttrSpec> attrs = {};
  std::vector<std::string> dim_names = {};
  std::array<int, 2> ranks = {0, kMaxRank};

  // May look only at ranks and attributes, and at an extent that sets groups.
  std::function<Signature(const Form&)> signature = {};
  // One expression for each output.
  std::function<std::vector<Expr>(const Case&)> reference = {};

  // The rest are optional.

  // By default: ranks, then each attribute by its kind, then the signature.
  std::function<Frames(Draft&)> draw = {};
  // By default the signature's. Throws if attributes do not fit the shapes.
  std::function<std::vector<Shape>(const Form&)> output_shapes = {};
  // By default the data's, which is the argument.
  std::function<std::vector<DType>(const Form&, DType)> output_dtypes = {};
  // Sets the attributes that follow from shapes, after those have changed.
  std::function<void(Form&, int64_t groups)> adapt = {};

  // Rules out the values of an input that the op is not defined for.
  std::function<void(const Form&, size_t input, Domain&)> narrow = {};
  // Changes combinations of values that it is not defined for, and says if
  // there were any.
  std::function<bool(Case&)> mend = {};
  std::function<Hints(const Form&, size_t input, const Format& accumulate)>
      hints = {};
  // Changes values that would leave much of a large case unjudged.
  std::function<void(Case&, const std::vector<Domain>&)> steer = {};

  // For an op with many right answers, in place of comparing with reference.
  std::function<std::optional<WrongElement>(const Case&, const Contract&,
                                            const std::vector<Tensor>& outputs)>
      check = {};

  const Operand& operand(size_t input) const {
    return operands[variadic ? 0 : input];
  }
};

// Sorted by name.
const std::vector<Op>& Catalogue();
// By name or alias. Null if there is none.
const Op* FindOp(const std::string& name);
const Op& RequireOp(const std::string& name);
std::vector<std::string> OpNames();

// "out0", "out1", ...: what a contract's `tensors` calls an output.
std::string OutputKey(size_t output);

}  // namespace tc

#endif  // OPS_OP_H_
