// What <tensorcheck/op.h> declares, but for Apply.
#include <tensorcheck/op.h>

#include "ops/core/definition.h"
#include "ops/core/validate.h"

namespace tc {
namespace {

OpDefinition::Entry StructuredEntry(Structure::Kind kind,
                                    const std::string& name,
                                    const std::string& dims,
                                    const std::string& into) {
  return {.name = name,
          .dims = dims,
          .role = Role::kIndices,
          .into = into,
          .dtype = i32,
          .structure = kind};
}

}  // namespace

const Expr& Inputs::operator[](size_t input) const {
  if (input >= size()) Fail("there is no input ", input, " among ", size());
  return at(input);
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

OpBuilder& OpBuilder::Frozen(const std::string& name, const std::string& dims,
                             DType dtype) {
  Own().inputs.push_back(
      {.name = name, .dims = dims, .role = Role::kFrozen, .dtype = dtype});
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

OpBuilder& OpBuilder::Offsets(const std::string& name, const std::string& dims,
                              const std::string& into) {
  Own().inputs.push_back(
      StructuredEntry(Structure::Kind::kOffsets, name, dims, into));
  return *this;
}

OpBuilder& OpBuilder::Lengths(const std::string& name, const std::string& dims,
                              const std::string& most) {
  Own().inputs.push_back(
      StructuredEntry(Structure::Kind::kLengths, name, dims, most));
  return *this;
}

OpBuilder& OpBuilder::DistinctIndices(const std::string& name,
                                      const std::string& dims,
                                      const std::string& into) {
  Own().inputs.push_back(
      StructuredEntry(Structure::Kind::kDistinct, name, dims, into));
  return *this;
}

OpBuilder& OpBuilder::Experts(const std::string& name, const std::string& dims,
                              const std::string& into) {
  Own().inputs.push_back(
      StructuredEntry(Structure::Kind::kExperts, name, dims, into));
  return *this;
}

OpBuilder& OpBuilder::PageTable(const std::string& name,
                                const std::string& dims,
                                const std::string& lengths,
                                std::vector<std::string> pools) {
  OpDefinition::Entry& entry = Own().inputs.emplace_back(
      StructuredEntry(Structure::Kind::kPageTable, name, dims, ""));
  entry.lengths = lengths;
  entry.pools = std::move(pools);
  return *this;
}

OpBuilder& OpBuilder::Output(const std::string& name, const std::string& dims) {
  Own().outputs.push_back({name, dims});
  return *this;
}

OpBuilder& OpBuilder::Output(const std::string& name, const std::string& dims,
                             DType dtype) {
  Own().outputs.push_back({.name = name, .dims = dims, .dtype = dtype});
  return *this;
}

OpBuilder& OpBuilder::Updates(const std::string& input) {
  OpDefinition& own = Own();
  const auto found =
      std::ranges::find(own.inputs, input, &OpDefinition::Entry::name);
  // A name that is wrong is an error once the op is built.
  own.outputs.push_back({.name = input + "_after",
                         .dims = found == own.inputs.end() ? "" : found->dims,
                         .updates = input});
  return *this;
}

OpBuilder& OpBuilder::Destroys(const std::string& input) {
  Own().destroyed.push_back(input);
  return *this;
}

OpBuilder& OpBuilder::Within(const std::string& input, double low,
                             double high) {
  Own().ranges[input] = {low, high};
  return *this;
}

OpBuilder& OpBuilder::HardPoints(const std::string& input,
                                 std::vector<double> points) {
  Own().hard_points[input] = std::move(points);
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
