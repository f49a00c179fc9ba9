// What <tensorcheck/op.h> declares.
#include <tensorcheck/op.h>

#include "ops/core/definition.h"
#include "ops/core/validate.h"

namespace tc {

const Expr& Inputs::operator[](size_t input) const {
  if (input >= size()) Fail("there is no input ", input, " among ", size());
  return at(input);
}

Expr Apply(const std::string& name, const std::vector<Expr>& inputs,
           const Attrs& attrs) {
  const Op& op = RequireOp(name);
  return WithContext(op.name, [&] {
    if (!(op.schema.kinds & kFloat)) Fail("it takes no floats");
    // As a step of a reference, data is real whatever it was stored as.
    Form form = FormOf(inputs, attrs);
    for (size_t i = 0;
         inputs.size() >= op.schema.operands.size() && i < inputs.size(); ++i) {
      const Operand& operand = op.schema.operand(i, inputs.size());
      if (operand.role != Role::kIndices)
        form.dtypes[i] = operand.UsualDType(f32);
    }
    NormalizeForm(op, form);
    OutputShapes(op, form);
    Expr y = op.judging.reference(Inputs(inputs.begin(), inputs.end()),
                                  form.attrs)[0];
    if (op.primal != nullptr || !op.schema.named_dtype) return y;
    // A cast rounds only as its output is stored, and here it is not.
    const DType target = op.schema.named_dtype(form.attrs);
    return Is(target, kInexact) ? RoundedTo(y, target) : y;
  });
}

std::vector<Tensor> Evaluate(const std::string& op, std::vector<Tensor> inputs,
                             const Attrs& attrs) {
  Case c = {op, attrs, std::move(inputs)};
  return ExactOutputs(NormalizeUnjudged(c), c);
}

OpBuilder::OpBuilder(const std::string& name)
    : definition_(std::make_shared<OpDefinition>(OpDefinition{name})) {}

OpDefinition& OpBuilder::Own() {
  if (definition_.use_count() > 1)
    definition_ = std::make_shared<OpDefinition>(*definition_);
  return *definition_;
}

OpBuilder& OpBuilder::Like(const std::string& op) {
  Own().like = op;
  return *this;
}

OpBuilder& OpBuilder::Input(const std::string& name, const std::string& dims) {
  Own().inputs.push_back({name, dims});
  return *this;
}

OpBuilder& OpBuilder::Frozen(const std::string& name, const std::string& dims) {
  Own().inputs.push_back({name, dims, Role::kFrozen});
  return *this;
}

OpBuilder& OpBuilder::Mask(const std::string& name, const std::string& dims) {
  Own().inputs.push_back({name, dims, Role::kMask});
  return *this;
}

OpBuilder& OpBuilder::Indices(const std::string& name, const std::string& dims,
                              const std::string& into) {
  Own().inputs.push_back({name, dims, Role::kIndices, into});
  return *this;
}

OpBuilder& OpBuilder::Output(const std::string& name, const std::string& dims) {
  Own().outputs.push_back({name, dims});
  return *this;
}

OpBuilder& OpBuilder::Attribute(const std::string& name,
                                std::vector<Attr> values) {
  Own().attrs.emplace_back(name, std::move(values));
  return *this;
}

OpBuilder& OpBuilder::Reference(
    std::function<Expr(const Inputs&, const Attrs&)> one) {
  Own().reference = [one = std::move(one)](const Inputs& in,
                                           const Attrs& attrs) {
    return std::vector{one(in, attrs)};
  };
  return *this;
}

OpBuilder& OpBuilder::Reference(
    std::function<std::vector<Expr>(const Inputs&, const Attrs&)> each) {
  Own().reference = std::move(each);
  return *this;
}

}  // namespace tc
