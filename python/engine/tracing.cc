// What a tracer asks of the engine, and the ops that it defines.
#include <nanobind/stl/tuple.h>

#include <algorithm>

#include "base/work_meter.h"
#include "corpus/formula_json.h"
#include "ops/formula/indexing.h"
#include "ops/formula/steps.h"
#include "ops/formula/traced_op.h"
#include "python/engine/bindings.h"

namespace tc::python {
namespace {

// Its dtype, its shape, its values in row-major order, and its strides.
using PackedTensor = std::tuple<std::string, Shape, nb::bytes, Ints>;

Tensor Unpacked(const PackedTensor& packed) {
  const auto& [dtype, shape, bytes, strides] = packed;
  const DType own = ParseDType(dtype);
  Tensor tensor(own, shape,
                static_cast<int64_t>(bytes.size()) / Info(own).bytes);
  std::copy_n(static_cast<const std::byte*>(bytes.data()), tensor.byte_size(),
              tensor.data());
  tensor.layout().strides = strides;
  return tensor;
}

std::vector<Tensor> UnpackedAll(const std::vector<PackedTensor>& packed) {
  std::vector<Tensor> tensors;
  tensors.reserve(packed.size());
  for (const PackedTensor& one : packed) tensors.push_back(Unpacked(one));
  return tensors;
}

nb::bytes BytesOf(const Tensor& tensor) {
  return nb::bytes(tensor.data(), tensor.byte_size());
}

// The function gives a formula and the limits of indices, or else its refusal.
Trace Ask(nb::handle function, const Form& form,
          const std::vector<const Tensor*>& read) {
  nb::list inputs;
  for (size_t i = 0; i < read.size(); ++i) {
    inputs.append(nb::make_tuple(
        Name(form.dtypes[i]), ToTuple(form.shapes[i]),
        read[i] != nullptr ? nb::object(BytesOf(*read[i])) : nb::none()));
  }
  nb::object answer;
  try {
    answer = function(nb::tuple(inputs));
  } catch (const nb::python_error& error) {
    throw std::runtime_error(
        absl::StrCat("the tracer is gone: ", nb::str(error.value()).c_str()));
  }
  if (nb::isinstance<nb::str>(answer)) Fail(nb::cast<std::string>(answer));
  return {AsFormula(ParseJson(nb::cast<std::string>(answer[0]))),
          nb::cast<Ints>(answer[1])};
}

// The values of a formula's first output, in its dtype.
nb::bytes Values(const std::string& text,
                 const std::vector<PackedTensor>& packed) {
  const StoredFormula formula = AsFormula(ParseJson(text));
  const Case c = {.inputs = UnpackedAll(packed)};
  const DType dtype = formula.outputs[0].dtype;
  return BytesOf(QuickResult(
      AsRealIfNeeded(BuildFormula(formula, InputsOf(c))[0]), dtype));
}

}  // namespace

void BindTracing(nb::module_& module) {
  module.def("shapes_of_step",
             [](const std::string& op, const std::vector<Shape>& args,
                const nb::dict& attrs) {
               nb::list shapes;
               for (const Shape& shape : ShapesOfStep(op, args, ToAttrs(attrs)))
                 shapes.append(ToTuple(shape));
               return shapes;
             });
  module.def("values_of_formula", Values);
  module.def("define_traced", [](const std::string& description,
                                 const std::vector<PackedTensor>& examples,
                                 nb::handle function) {
    // It is never released, since the catalogue outlives the interpreter.
    function.inc_ref();
    Redefine(TracedDefinition(
        ParseJson(description), UnpackedAll(examples),
        [function](const Form& form, const std::vector<const Tensor*>& read) {
          return Ask(function, form, read);
        }));
  });
}

}  // namespace tc::python
