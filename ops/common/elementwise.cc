#include "ops/common/elementwise.h"

#include "gen/attrs.h"

namespace tc {
namespace {

Op OfFunction(const char* name, const std::vector<const char*>& inputs, Fn fn,
              unsigned kinds) {
  Op op = Pointwise(name, inputs, kinds, [fn](const Inputs& in, const Attrs&) {
    return Map(fn, in);
  });
  return (kinds & kIntegers) != 0 ? op : FloatOfIntegers(std::move(op));
}

}  // namespace

Op Pointwise(const char* name, const std::vector<const char*>& inputs,
             unsigned kinds, const Formula& formula,
             std::vector<AttrSpec> attrs) {
  const char* dims = inputs.size() > 1 ? "*" : "...";
  OpBuilder builder(name);
  for (const char* input : inputs) builder.Input(input, dims);
  Op op = BuiltIn(builder.Output("y", dims).Reference(formula), kinds);
  op.schema.attrs = std::move(attrs);
  return op;
}

Op Hinted(Op op, const std::vector<Hints>& hints) {
  op.values.hints = [hints](const Form& form, size_t input, const Format&) {
    Hints own = hints[input];
    // The real axis's limits mean nothing in the plane.
    if (Is(form.dtypes[input], kComplex)) own.likely = Hints().likely;
    return own;
  };
  return op;
}

Op Unary(const char* name, Fn fn, unsigned kinds, const Hints& hints) {
  return Hinted(OfFunction(name, {"x"}, fn, kinds), {hints});
}

Op Binary(const char* name, Fn fn, unsigned kinds) {
  return OfFunction(name, {"a", "b"}, fn, kinds);
}

Op Aligned(const char* name, const char* y,
           Expr (*formula)(const Expr&, const Expr&)) {
  const auto signature = [](const Form& form) {
    const int axis = static_cast<int>(form.attrs.Int("axis"));
    const Axes x = PlainAxes(form.rank());
    return Signature{
        {x, PlainAxes(std::min(form.rank(1), form.rank() - axis), axis)}, {x}};
  };
  const auto reference = [formula](const Inputs& in, const Attrs& attrs) {
    Shape shape = in[1].shape();
    shape.resize(in[0].rank() - attrs.Int("axis"), 1);
    return formula(in[0], Broadcast(Reshape(in[1], shape), in[0].shape()));
  };
  const auto draw = [signature](Draft& draft) -> Frames {
    const int rank = DrawRank(draft.choices, draft.ranks);
    draft.form.shapes = {Shape(rank, 1)};
    if (!DrawAttrs(draft)) return std::nullopt;
    const auto own = draft.choices.Draw(
        rank - draft.form.attrs.Int("axis"),
        [](Random& random) { return random.Weighted({15, 55, 20, 10}); });
    draft.form.shapes.emplace_back(own, 1);
    return DrawFrames(draft.choices, signature(draft.form), draft.contract);
  };
  return {.name = name,
          .schema = {.operands = {{"x"}, {y, Role::kData, /*beside=*/true}},
                     .attrs = {{"axis", AttrKind::kAxis, 1}},
                     .ranks = {1, kMaxRank}},
          .shapes = {.signature = signature, .draw = draw},
          .judging = {.reference = Single(reference)}};
}

}  // namespace tc
