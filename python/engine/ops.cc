// The catalogue, and the expressions that ops are defined with.
#include <absl/strings/str_split.h>
#include <nanobind/operators.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>

#include "base/json.h"
#include "ops/core/definition.h"
#include "ops/formula/steps.h"
#include "ops/space/space.h"
#include "python/engine/bindings.h"
#include "tensor/contract.h"
#include "tensor/json.h"

namespace tc::python {
namespace {

// Its name, its role, its dims, and the dim that indices point into or else its
// own dtype. A page table has the names of its lengths and its pools there.
using Entry = std::tuple<std::string, std::string, std::string, std::string>;

Expr ToExpr(nb::handle value) {
  Expr expr = 0;
  if (!nb::try_cast(value, expr))
    Fail("expected an expression or a number, but got ",
         nb::type_name(value.type()).c_str());
  return expr;
}

std::vector<Expr> ToExprs(nb::handle values) {
  std::vector<Expr> exprs;
  for (const nb::handle value : values) exprs.push_back(ToExpr(value));
  return exprs;
}

void Define(const std::string& name, const std::string& like,
            const std::vector<Entry>& operands, const nb::dict& attrs,
            const std::map<std::string, std::pair<double, double>>& ranges,
            const std::map<std::string, std::vector<double>>& hard_points,
            nb::handle reference) {
  OpBuilder op(name);
  for (const auto& [input, ends] : ranges)
    op.Within(input, ends.first, ends.second);
  for (const auto& [input, points] : hard_points) op.HardPoints(input, points);
  if (!like.empty()) op.Like(like);
  for (const auto& [operand, role, dims, into] : operands) {
    if (role == "data") op.Input(operand, dims);
    if (role == "frozen")
      into.empty() ? op.Frozen(operand, dims)
                   : op.Frozen(operand, dims, ParseDType(into));
    if (role == "mask") op.Mask(operand, dims);
    if (role == "indices") op.Indices(operand, dims, into);
    if (role == "offsets") op.Offsets(operand, dims, into);
    if (role == "lengths") op.Lengths(operand, dims, into);
    if (role == "distinctindices") op.DistinctIndices(operand, dims, into);
    if (role == "experts") op.Experts(operand, dims, into);
    if (role == "pagetable") {
      const std::vector<std::string> names = absl::StrSplit(into, ' ');
      op.PageTable(operand, dims, names[0], {names.begin() + 1, names.end()});
    }
    if (role == "output")
      into.empty() ? op.Output(operand, dims)
                   : op.Output(operand, dims, ParseDType(into));
    if (role == "updates") op.Updates(operand);
    if (role == "destroys") op.Destroys(operand);
  }
  for (const auto [attr, values] : attrs) {
    std::vector<Attr> samples;
    for (const nb::handle value : values) samples.push_back(ToAttr(value));
    op.Attribute(nb::cast<std::string>(attr), samples);
  }
  // It is never released, since the catalogue outlives the interpreter.
  reference.inc_ref();
  op.Reference(
      [reference](const Inputs& in, const Attrs& given) -> std::vector<Expr> {
        try {
          return ToExprs(reference(std::vector<Expr>(in), ToDict(given)));
        } catch (const nb::python_error& error) {
          Fail(nb::type_name(error.type()).c_str(), ": ",
               nb::str(error.value()).c_str());
        }
      });
  Redefine(op.definition());
  RequireOp(name);
}

// Each with whether it has a gradient. An op that splits has that many parts.
nb::tuple Operands(const std::string& name, size_t count, size_t parts) {
  const Op& op = RequireOp(name);
  nb::list inputs;
  nb::list outputs;
  for (size_t i = 0; i < count; ++i)
    inputs.append(nb::make_tuple(op.schema.InputName(i, count),
                                 op.schema.operand(i, count).has_gradient()));
  size_t results = 0;
  for (const Operand& y : op.schema.outputs)
    results += op.schema.splits() ? parts
               : y.repeats        ? op.schema.Repeats(count)
                                  : 1;
  for (size_t i = 0; i < results; ++i)
    outputs.append(nb::make_tuple(op.schema.OutputName(i, count),
                                  op.schema.output(i, count).has_gradient()));
  return nb::make_tuple(inputs, outputs);
}

void BindExpr(nb::module_& module) {
  nb::class_<Expr>(module, "Expr")
      .def(nb::init_implicit<double>())
      .def_prop_ro("shape", [](const Expr& x) { return ToTuple(x.shape()); })
      .def_prop_ro("dtype", [](const Expr& x) { return Name(x.dtype()); })
      .def(nb::self + nb::self)
      .def(nb::self - nb::self)  // NOLINT(misc-redundant-expression)
      .def(nb::self * nb::self)
      .def(nb::self / nb::self)  // NOLINT(misc-redundant-expression)
      .def(double() + nb::self)
      .def(double() - nb::self)
      .def(double() * nb::self)
      .def(double() / nb::self)
      .def(-nb::self)
      .def(
          "__matmul__",
          [](const Expr& a, const Expr& b) { return Apply("matmul", {a, b}); },
          nb::is_operator())
      .def("__bool__",
           [](const Expr&) -> bool {
             Fail("a reference cannot look at values; apply \"where\"");
           })
      .def("reshape", Reshape, nb::arg("shape"))
      .def("slice", Slice, nb::arg("axis"), nb::arg("begin"), nb::arg("end"),
           nb::arg("step") = 1)
      .def(
          "rounded_to",
          [](const Expr& x, const std::string& dtype) {
            return RoundedTo(x, ParseDType(dtype));
          },
          nb::arg("dtype"));
  nb::implicitly_convertible<int64_t, Expr>();
  module.def("positions", Positions, nb::arg("count"));
  module.def("built_in", [](const std::string& op, const nb::args& inputs,
                            const nb::kwargs& attrs) {
    return TakeStep({.op = op, .attrs = ToAttrs(attrs)}, ToExprs(inputs));
  });
  module.def("apply", [](const std::string& op, const nb::args& inputs,
                         const nb::kwargs& attrs) {
    return ApplyAll(op, ToExprs(inputs), ToAttrs(attrs));
  });
}

}  // namespace

Attr ToAttr(nb::handle value) {
  if (nb::isinstance<nb::bool_>(value)) return nb::cast<bool>(value);
  if (nb::isinstance<nb::float_>(value)) return nb::cast<double>(value);
  if (nb::isinstance<nb::str>(value)) return nb::cast<std::string>(value);
  if (int64_t number = 0; nb::try_cast(value, number)) return number;
  if (Ints list; nb::try_cast(value, list)) return list;
  Fail("an attribute cannot be ", nb::repr(value).c_str());
}

Attrs ToAttrs(const nb::dict& given) {
  Attrs attrs;
  for (const auto [name, value] : given)
    attrs[nb::cast<std::string>(name)] = ToAttr(value);
  return attrs;
}

nb::dict ToDict(const Attrs& attrs) {
  nb::dict dict;
  for (const auto& [name, attr] : attrs) {
    const auto* list = std::get_if<Ints>(&attr.value);
    dict[name.c_str()] =
        list != nullptr
            ? ToTuple(*list)
            : std::visit([](const auto& value) { return nb::cast(value); },
                         attr.value);
  }
  return dict;
}

void BindOps(nb::module_& module) {
  BindExpr(module);
  module.def("define", Define);
  module.def("operands", Operands);
  module.def("attributes", [](const std::string& name) {
    nb::dict kinds;
    for (const AttrSpec& spec : RequireOp(name).schema.attrs) {
      kinds[spec.name.c_str()] = spec.derived  ? "derived"
                                 : spec.opt_in ? "opt-in"
                                               : "plain";
    }
    return kinds;
  });
  module.def("updated_inputs", [](const std::string& name) {
    std::vector<std::optional<size_t>> inputs;
    for (const Operand& output : RequireOp(name).schema.outputs)
      inputs.push_back(output.updates);
    return inputs;
  });
  module.def("least_inputs", [](const std::string& name) {
    return RequireOp(name).schema.InputCount(1);
  });
  module.def("primal_inputs", [](const std::string& name, size_t count) {
    const Op& op = RequireOp(name);
    return op.primal->schema.InputCount(op.schema.Repeats(count));
  });
  module.def("check_contract",
             [](const std::string& name, const std::string& contract) {
               const CaseSpace space(RequireOp(name), ParseContract(contract));
             });
}

}  // namespace tc::python
