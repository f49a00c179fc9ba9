#include "ops/core/op.h"

#include <absl/strings/str_split.h>

#include <algorithm>

namespace tc {
namespace {

struct Place {
  const Operand& operand;
  size_t number;  // Among its repeats.

  std::string Name() const {
    return operand.repeats ? operand.name + std::to_string(number)
                           : operand.name;
  }
};

Place PlaceAmong(const std::vector<Operand>& operands, size_t index,
                 size_t repeats) {
  for (const Operand& operand : operands) {
    const size_t count = operand.repeats ? repeats : 1;
    if (index < count) return {operand, index};
    index -= count;
  }
  return {operands.back(), index};
}

}  // namespace

Op Op::Means(std::string text, std::string_view names) && {
  listing.formula = std::move(text);
  listing.aliases = absl::StrSplit(std::string(names), ' ', absl::SkipEmpty());
  return std::move(*this);
}

size_t Schema::Repeats(size_t inputs) const {
  if (!variadic()) return 1;
  const size_t repeating = std::ranges::count_if(operands, &Operand::repeats);
  return (inputs + repeating - operands.size()) / repeating;
}

size_t Schema::InputCount(size_t repeats) const {
  return operands.size() +
         (repeats - 1) * std::ranges::count_if(operands, &Operand::repeats);
}

const Operand& Schema::operand(size_t input, size_t inputs) const {
  return PlaceAmong(operands, input, Repeats(inputs)).operand;
}

const Operand& Schema::output(size_t output, size_t inputs) const {
  return PlaceAmong(outputs, output, splits() ? SIZE_MAX : Repeats(inputs))
      .operand;
}

std::string Schema::InputName(size_t input, size_t inputs) const {
  return PlaceAmong(operands, input, Repeats(inputs)).Name();
}

std::string Schema::OutputName(size_t output, size_t inputs) const {
  return PlaceAmong(outputs, output, splits() ? SIZE_MAX : Repeats(inputs))
      .Name();
}

std::string OutputKey(size_t output) { return "out" + std::to_string(output); }

void Derive(const Op& op, Case& c) {
  if (!op.values.derive) return;
  for (const auto& [name, attr] : op.values.derive(c)) c.attrs[name] = attr;
}

Inputs InputsOf(const Case& c) {
  Inputs inputs;
  inputs.reserve(c.inputs.size());
  for (const Tensor& x : c.inputs) {
    inputs.push_back(Input(x, static_cast<int>(inputs.size())));
  }
  return inputs;
}

std::vector<Expr> ReferencesOf(const Op& op, const Case& c) {
  return op.judging.reference(InputsOf(c), c.attrs);
}

Form FormOf(const std::vector<Expr>& inputs, const Attrs& attrs) {
  Form form = {attrs};
  for (const Expr& x : inputs) {
    form.shapes.push_back(x.shape());
    form.dtypes.push_back(
        TensorOf(x) != nullptr || !Is(x.dtype(), kInexact) ? x.dtype() : f32);
  }
  return form;
}

}  // namespace tc
