#include "ops/formula/stored_ops.h"

#include <algorithm>
#include <map>
#include <memory>

#include "base/hash.h"
#include "base/work_meter.h"
#include "ops/core/definition.h"
#include "ops/core/extension.h"
#include "ops/core/validate.h"
#include "ops/formula/steps.h"
#include "oracle/expr/recorder.h"
#include "tensor/text.h"

namespace tc {

namespace {

// In the order of their enums.
const std::vector<std::string> kRoleNames = {"data", "frozen", "indices",
                                             "mask", "scale"};
const std::vector<std::string> kKindNames = {
    "flag",        "int",      "real",
    "text",        "axis",     "axes",
    "permutation", "per_axis", "per_spatial_axis",
    "list"};

template <typename Enum>
Enum Named(const char* what, const std::string& name,
           const std::vector<std::string>& names) {
  RequireKnown(what, name, names);
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

size_t HashOfValues(size_t so_far, const Tensor& x) {
  return HashTogether(
      so_far,
      std::string_view(reinterpret_cast<const char*>(x.data()), x.byte_size()));
}

struct SavedCall {
  Form form;
  size_t values;  // A hash. A formula may depend on those of integers.
  StoredFormula formula;
};
using SavedCalls = std::vector<SavedCall>;

const SavedCall& CallOf(const SavedCalls& calls, const Form& form,
                        std::optional<size_t> values = {}) {
  const SavedCall* found = nullptr;
  for (const SavedCall& call : calls) {
    const bool has_attrs =
        std::ranges::all_of(call.form.attrs, [&](const auto& entry) {
          const auto own = form.attrs.find(entry.first);
          return own != form.attrs.end() &&
                 ToText(own->second) == ToText(entry.second);
        });
    if (has_attrs && call.form.shapes == form.shapes &&
        (found == nullptr || call.values == values))
      found = &call;
  }
  if (found == nullptr)
    Fail(
        "no saved formula is for this case; give the op's definition, with "
        "--define");
  return *found;
}

Schema SchemaOf(const SavedCall& call) {
  const StoredFormula& formula = call.formula;
  Schema schema = {.operands = {}, .outputs = {}};
  std::optional<DType> data;
  for (const FormulaInput& input : formula.inputs) {
    const DType dtype = call.form.dtypes[schema.operands.size()];
    if (Is(dtype, kComplex))
      Fail(input.name, " is complex, and a formula takes only real values");
    Operand& operand = schema.operands.emplace_back(
        Operand{.name = input.name,
                .role = RoleNamed(input.role),
                .beside = !schema.operands.empty(),
                .is_destroyed = input.is_destroyed});
    if (operand.is_data() && !data) data = dtype;
    if (operand.role == Role::kFrozen && dtype != data) operand.usual = dtype;
  }
  if (!data) Fail("no input is data");
  for (const FormulaOutput& output : formula.outputs) {
    if (Is(output.dtype, kComplex))
      Fail(output.name, " is complex, and a formula gives only real values");
    Operand& operand = schema.outputs.emplace_back(
        Operand{output.name, RoleNamed(output.role)});
    if (output.dtype != data || !Is(output.dtype, kFloat))
      operand.usual = output.dtype;
    const auto input =
        std::ranges::find(formula.inputs, output.updates, &FormulaInput::name);
    if (input != formula.inputs.end())
      operand.updates = input - formula.inputs.begin();
  }
  for (const auto& [name, kind] : formula.attr_kinds)
    schema.attrs.push_back(
        {.name = name,
         .kind = Named<AttrKind>("kind of attribute", kind, kKindNames),
         .least = INT64_MIN,
         .most = INT64_MAX});
  return schema;
}

Op StoredOp(const std::string& name,
            const std::shared_ptr<const SavedCalls>& calls) {
  Op op = {.name = name, .schema = SchemaOf(calls->front()), .is_stored = true};
  op.shapes.signature = [calls](const Form& form) {
    const auto has_ranks = [&](const SavedCall& call) {
      return std::ranges::equal(call.form.shapes, form.shapes, {}, &Shape::size,
                                &Shape::size);
    };
    const auto alike = std::ranges::find_if(*calls, has_ranks);
    Signature signature;
    for (int dim = 0; const Shape& shape : form.shapes) {
      Axes axes = PlainAxes(static_cast<int>(shape.size()), dim);
      for (size_t i = 0; alike != calls->end() && i < axes.size(); ++i) {
        const std::vector<std::string>& names =
            alike->formula.inputs[signature.inputs.size()].dims;
        if (i < names.size()) axes[i].name = names[i];
      }
      dim += static_cast<int>(axes.size());
      signature.inputs.push_back(std::move(axes));
    }
    return signature;
  };
  op.shapes.draw = [](Draft&) -> Frames {
    Fail("a saved formula is only for its own case");
  };
  op.shapes.output_shapes = [calls](const Form& form) {
    std::vector<Shape> shapes;
    for (const FormulaOutput& output : CallOf(*calls, form).formula.outputs)
      shapes.push_back(output.shape);
    return shapes;
  };
  op.judging.reference = [calls](const Inputs& in, const Attrs& attrs) {
    size_t values = 0;
    for (const Expr& x : in) {
      if (TensorOf(x) != nullptr) values = HashOfValues(values, *TensorOf(x));
    }
    return BuildFormula(CallOf(*calls, FormOf(in, attrs), values).formula, in);
  };
  return op;
}

SavedCall SavedCallOf(const Case& c, const StoredFormula& formula) {
  const size_t count = formula.inputs.size();
  if (c.inputs.size() < count)
    Fail("it takes ", count, " inputs, but the case has ", c.inputs.size());
  SavedCall call = {FormOf(c), 0, formula};
  call.form.shapes.resize(count);
  call.form.dtypes.resize(count);
  for (size_t i = 0; i < count; ++i)
    call.values = HashOfValues(call.values, c.inputs[i]);
  return call;
}

bool HaveOneSchema(const StoredFormula& a, const StoredFormula& b) {
  const auto input = [](const FormulaInput& x) {
    return std::tie(x.name, x.role, x.is_destroyed);
  };
  const auto output = [](const FormulaOutput& y) {
    return std::tuple(y.name, y.role, y.updates,
                      Is(y.dtype, kFloat) ? f32 : y.dtype);
  };
  return std::ranges::equal(a.inputs, b.inputs, {}, input, input) &&
         std::ranges::equal(a.outputs, b.outputs, {}, output, output) &&
         a.attr_kinds == b.attr_kinds;
}

}  // namespace

Role RoleNamed(const std::string& name) {
  return Named<Role>("role", name, kRoleNames);
}

Recording Record(const Op& op, const Case& c) {
  const Op& root = RootOf(op);
  const Schema& schema = root.schema;
  Form form = FormOf(c);
  for (const Op* own = &op; own != &root; own = own->primal)
    form = BaseForm(*own, *own->primal, form);
  const Attrs given = form.attrs;
  NormalizeForm(root, form);
  const size_t count = form.shapes.size();
  Inputs inputs = InputsOf(c);
  inputs.erase(inputs.begin() + static_cast<ptrdiff_t>(count), inputs.end());
  Recorder recorder(inputs);
  const std::vector<Expr> results = root.judging.reference(inputs, form.attrs);

  StoredFormula formula;
  const Signature signature = root.shapes.signature(form);
  for (size_t i = 0; i < count; ++i) {
    const Operand& operand = schema.operand(i, count);
    FormulaInput& input = formula.inputs.emplace_back(
        FormulaInput{.name = schema.InputName(i, count),
                     .role = kRoleNames[static_cast<size_t>(operand.role)],
                     .is_destroyed = operand.is_destroyed});
    for (const Axis& axis : signature.inputs[i])
      input.dims.push_back(axis.follows ? "" : axis.name);
  }
  for (const AttrSpec& spec : schema.attrs) {
    if (given.contains(spec.name))
      formula.attr_kinds[spec.name] =
          kKindNames[static_cast<size_t>(spec.kind)];
  }
  const std::vector<DType> dtypes =
      OutputDTypes(root, form, FirstDataType(root, form));
  for (size_t i = 0; i < results.size(); ++i) {
    const Operand& output = schema.output(i, count);
    formula.outputs.push_back(
        {schema.OutputName(i, count), recorder.NumberOf(results[i]), dtypes[i],
         results[i].shape(), kRoleNames[static_cast<size_t>(output.role)],
         output.updates ? schema.InputName(*output.updates, count) : ""});
  }
  formula.steps = recorder.steps();
  return {std::move(formula), recorder.values()};
}

void AddFormulas(const Op& op, CaseFile& file) {
  if (!RootOf(op).is_users) return;
  const auto formula_of = [&](const Case& c,
                              bool is_invalid) -> std::optional<StoredFormula> {
    try {
      std::optional<StoredFormula> formula;
      if (!is_invalid)
        Metered(
            "writing down its formula",
            [&] { formula = Record(op, c).formula; }, MostStepsToJudge(op));
      if (formula && std::ssize(formula->steps) <= kMostFormulaSteps)
        return formula;
    } catch (const Error&) {
      return std::nullopt;  // The case is still worth saving.
    }
    return std::nullopt;
  };
  file.formula = formula_of(file.content, file.invalid.has_value());
  file.earlier_formulas.clear();
  for (const EarlierCase& one : file.before)
    file.earlier_formulas.push_back(formula_of(one.content, one.is_invalid));
}

void DefineByFormulas(const CaseFile& file) {
  if (!file.formula) return;
  const std::string name = file.content.op.substr(0, file.content.op.find('.'));
  if (IsDefinedByUser(name)) return;
  static std::map<std::string, std::shared_ptr<SavedCalls>> by_name;
  WithContext("formula", [&] {
    SavedCalls more = {SavedCallOf(file.content, *file.formula)};
    for (size_t i = 0; i < file.earlier_formulas.size(); ++i) {
      if (const auto& formula = file.earlier_formulas[i])
        more.push_back(SavedCallOf(file.before[i].content, *formula));
    }
    std::shared_ptr<SavedCalls>& calls = by_name[name];
    if (!calls || !HaveOneSchema(calls->front().formula, *file.formula)) {
      SchemaOf(more[0]);
      calls = std::make_shared<SavedCalls>();
      Redefine({.name = name,
                .make = [name, calls = calls] { return StoredOp(name, calls); },
                .is_stored = true});
    }
    for (SavedCall& call : more) {
      if (!calls->empty() &&
          !HaveOneSchema(calls->front().formula, call.formula))
        Fail("those of its cases disagree over its inputs or outputs");
      std::erase_if(*calls, [&](const SavedCall& old) {
        return old.values == call.values &&
               old.form.shapes == call.form.shapes &&
               old.form.attrs == call.form.attrs;
      });
      calls->push_back(std::move(call));
    }
  });
}

}  // namespace tc
