#include "ops/formula/steps.h"

#include <algorithm>

#include "ops/common/layers.h"
#include "ops/core/validate.h"
#include "ops/formula/indexing.h"
#include "ops/formula/own_steps.h"
#include "ops/formula/ranking.h"
#include "oracle/expr/node.h"
#include "oracle/expr/recorder.h"
#include "oracle/grad/compounds.h"
#include "tensor/text.h"

namespace tc {

namespace {

std::vector<Shape> ShapesOfAll(const Exprs& args) {
  std::vector<Shape> shapes;
  shapes.reserve(args.size());
  for (const Expr& arg : args) shapes.push_back(arg.shape());
  return shapes;
}

std::vector<Shape> ShapesOfOwn(const OwnStep& step,
                               const std::vector<Shape>& args,
                               const Attrs& attrs) {
  if (args.size() != step.args)
    Fail("it takes ", step.args, " inputs, but got ", args.size());
  std::vector<Shape> shapes = step.shapes(args, attrs);
  RequireWithin(kShapeLimit, shapes[0]);
  return shapes;
}

// As a step, data is real whatever it was stored as, unless the op takes no
// floats.
Form FormAsStep(const Op& op, const std::vector<Shape>& shapes,
                const Attrs& attrs) {
  const unsigned kinds = op.schema.kinds;
  const DType data = kinds & kFloat ? f32 : kinds & kIntegers ? i64 : boolean;
  if ((kinds & ~kComplex) == 0) Fail("it takes only complex values");
  Form form = {attrs, shapes, std::vector(shapes.size(), data)};
  for (size_t i = 0;
       shapes.size() >= op.schema.operands.size() && i < shapes.size(); ++i)
    form.dtypes[i] = op.schema.operand(i, shapes.size()).UsualDType(data);
  NormalizeForm(op, form);
  for (const DType dtype : OutputDTypes(op, form, data)) {
    if (Is(dtype, kComplex)) Fail("it gives complex values");
  }
  return form;
}

const Op& BuiltInNamed(const std::string& name) {
  const Op* op = FindBuiltIn(name);
  if (op == nullptr) Fail(UnknownName("op", name, OpNames()));
  return *op;
}

// A flash kernel rounds the weights before they are normalised, and a framework
// after.
std::optional<Expr> AverageOfRoundedWeights(const Expr& a, const Expr& b) {
  const Node* node = a.node().get();
  std::vector<MapNode> roundings;
  for (; node->fn() == Fn::kRoundedTo && !node->rule;
       node = node->args[0].get())
    roundings.insert(roundings.begin(), node->as<MapNode>());
  if (roundings.empty() || !node->rule || !node->rule->is_softmax_of_rows ||
      node->rule->shape.back() != a.dim(-1))
    return std::nullopt;
  const Ints last = {a.rank() - 1};
  const Way at_once = [=](const Exprs& in) {
    return MatrixProduct(Softmax(in[0], last), in[1]);
  };
  const Way in_steps = [=](const Exprs& in) {
    Expr weights = Softmax(in[0], last);
    for (const MapNode& map : roundings) {
      Node rounded = *RoundedTo(weights, f64).node();
      rounded.kind = map;
      weights = Finish(std::move(rounded), weights.shape());
    }
    return MatrixProduct(weights, in[1]);
  };
  return AnyOf({Reshape(node->rule->sources[0], a.shape()), b},
               {at_once, in_steps});
}

// Those ops whose own references would look at an input's values.
std::optional<Exprs> OfComputedValues(const std::string& op, const Exprs& in,
                                      const Attrs& attrs) {
  const Expr& x = in[0];
  const int axis = attrs.contains("axis") ? static_cast<int>(attrs.Int("axis"))
                                          : x.rank() - 1;
  if (op == "cast") return Exprs{CastTo(x, ParseDType(attrs.Text("to")))};
  if (op == "take") return Exprs{TakeSlices(x, in[1], axis)};
  if (op == "sort")
    return Exprs{
        InOrder(x, {axis, x.dim(axis), attrs.Flag("descending"), false})
            .values};
  if (op == "top_k") {
    const auto [values, indices] =
        InOrder(x, {axis, attrs.Int("k"), true, false});
    return Exprs{values, indices};
  }
  if (op == "argmax" || op == "argmin") {
    // A NaN is the greatest, and it wins either.
    const bool negates = op == "argmin" && Is(x.dtype(), kFloat);
    return Exprs{Squeezed(
        InOrder(negates ? -x : x, {axis, 1, op == "argmax" || negates, true})
            .indices,
        attrs)};
  }
  if (op == "matmul" && !attrs.Flag("transpose_a")) {
    if (auto y = AverageOfRoundedWeights(
            x, attrs.Flag("transpose_b") ? SwapLastTwo(in[1]) : in[1]))
      return Exprs{*y};
  }
  return std::nullopt;
}

// Whether some second arguments leave it without a value, among integers.
bool IsPartial(const std::string& op, const Exprs& in) {
  const bool shifts = op == "left_shift" || op == "right_shift";
  if (!shifts && op != "floor_divide" && op != "truncate_divide" &&
      op != "remainder" && op != "fmod" && op != "mixed_mod" &&
      op != "quotient")
    return false;
  const auto* constant = in[1].node()->if_is<ConstantNode>();
  return constant == nullptr ||
         (shifts ? !(constant->number >= 0 && constant->number < 64)
                 : constant->number == 0);
}

bool IsWholeOrNumber(const Expr& x) {
  const auto* constant = x.node()->if_is<ConstantNode>();
  return constant != nullptr ? std::fmod(constant->number, 1) == 0
                             : !Is(x.dtype(), kInexact);
}

Exprs OfCatalogue(const Op& op, Exprs in, const Attrs& given) {
  const Form form = FormAsStep(op, ShapesOfAll(in), given);
  OutputShapes(op, form);
  if (!op.is_users) {
    if (auto results = OfComputedValues(op.name, in, form.attrs))
      return *results;
    const bool are_whole = std::ranges::all_of(in, IsWholeOrNumber);
    if (!(op.schema.kinds & kFloat) && !are_whole) Fail("it takes no floats");
    // Only real arithmetic can leave a value unjudged.
    if (are_whole && IsPartial(op.name, in)) in[1] = AsReal(CastTo(in[1], i64));
  }
  std::optional<Expr> doubt;
  for (size_t i = 0; !RootOf(op).is_users && i < in.size(); ++i) {
    if (op.schema.operand(i, in.size()).role != Role::kIndices) continue;
    if (!Is(in[i].dtype(), kIntegers)) Fail("its indices must be integers");
    if (const std::optional<Expr> own = DoubtOf(in[i])) {
      const Expr any =
          Reshape(Reduce(Reduction::kMax,
                         Concat({Flattened(*own), Constant(0, {1})}, 0), {0}),
                  {});
      doubt = doubt ? Map(Fn::kMaximum, {*doubt, any}) : any;
    }
    Tensor values = ValuesOf(in[i]);
    if (!Narrowed(op, form, i, Domain(values.dtype())).ContainsAll(values))
      Fail("a value of ", op.schema.InputName(i, in.size()),
           " is out of range");
    in[i] = Literal(std::move(values));
  }
  Exprs results =
      op.judging.reference(Inputs(in.begin(), in.end()), form.attrs);
  for (Expr& y : results) {
    if (doubt) y = UnjudgedWhere(y, *doubt);
  }
  return results;
}

Exprs Noted(const FormulaStep& step, const Exprs& args,
            const std::function<Exprs()>& build) {
  Recorder* recorder = Recorder::Active();
  return recorder != nullptr ? recorder->NoteAll(step, args, build) : build();
}

bool IsSameCall(const FormulaStep& a, const FormulaStep& b) {
  return !a.op.empty() && a.op == b.op && a.args == b.args &&
         a.attrs == b.attrs;
}

}  // namespace

std::vector<Shape> ShapesOfStep(const std::string& op,
                                const std::vector<Shape>& args,
                                const Attrs& attrs) {
  return WithContext(op, [&] {
    if (const OwnStep* own = FindOwnStep(op))
      return ShapesOfOwn(*own, args, attrs);
    const Op& found = BuiltInNamed(op);
    return OutputShapes(found, FormAsStep(found, args, attrs));
  });
}

std::vector<Expr> TakeStep(const FormulaStep& step,
                           const std::vector<Expr>& args) {
  return Noted(step, args, [&]() -> Exprs {
    if (step.number) return {Constant(*step.number)};
    if (step.tensor) return {Literal(*step.tensor)};
    return WithContext(step.op, [&] {
      const OwnStep* own = FindOwnStep(step.op);
      if (own == nullptr)
        return OfCatalogue(BuiltInNamed(step.op), args, step.attrs);
      ShapesOfOwn(*own, ShapesOfAll(args), step.attrs);
      return own->build(args, step.attrs);
    });
  });
}

std::vector<Expr> BuildFormula(const StoredFormula& formula,
                               const std::vector<Expr>& inputs) {
  Exprs values = inputs;
  Exprs results;
  const FormulaStep* last = nullptr;
  for (const FormulaStep& step : formula.steps) {
    if (last == nullptr || !IsSameCall(*last, step)) {
      Exprs args;
      args.reserve(step.args.size());
      for (const int64_t arg : step.args) args.push_back(values[arg]);
      results = TakeStep(step, args);
    }
    if (step.output >= std::ssize(results))
      Fail(step.op, " has no output ", step.output);
    values.push_back(results[step.output]);
    last = &step;
  }
  Exprs outputs;
  outputs.reserve(formula.outputs.size());
  for (const FormulaOutput& output : formula.outputs)
    outputs.push_back(values[output.value]);
  return outputs;
}

std::vector<Expr> ApplyAll(const std::string& name,
                           const std::vector<Expr>& inputs,
                           const Attrs& attrs) {
  const Op* op = FindOwnStep(name) != nullptr ? FindOp(name) : &RequireOp(name);
  // A user's op is written down as its own steps.
  if (op != nullptr && RootOf(*op).is_users)
    return WithContext(op->name,
                       [&] { return OfCatalogue(*op, inputs, attrs); });
  return TakeStep({.op = op != nullptr ? op->name : name, .attrs = attrs},
                  inputs);
}

Expr Apply(const std::string& name, const std::vector<Expr>& inputs,
           const Attrs& attrs) {
  return ApplyAll(name, inputs, attrs)[0];
}

}  // namespace tc
