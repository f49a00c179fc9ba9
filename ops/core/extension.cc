#include "ops/core/extension.h"

#include "ops/core/parts.h"

namespace tc {
namespace {

// An axis keeps the origin of its dim, so that its values stay put as that dim
// is cut.
Frame FrameAmong(const std::vector<Frame>& others, const Axes& axes,
                 Shape shape) {
  Frame frame = {std::move(shape)};
  for (const Axis& axis : axes) {
    int64_t origin = 0;
    for (const Frame& other : others) {
      const auto found = std::ranges::find(other.dims, axis.dim);
      if (found != other.dims.end())
        origin = other.origins[found - other.dims.begin()];
    }
    frame.origins.push_back(origin);
    frame.dims.push_back(axis.dim);
  }
  return frame;
}

}  // namespace

Form BaseForm(const Op& op, const Op& base, Form form) {
  const size_t count =
      base.schema.InputCount(op.schema.Repeats(form.shapes.size()));
  form.shapes.resize(count);
  form.dtypes.resize(count, f32);
  return form;
}

Op Extended(
    const Op& base, const std::vector<Operand>& more,
    const std::function<std::vector<Axes>(const Form&, const Signature&)>& axes,
    const std::function<std::vector<Shape>(const Form&)>& shapes) {
  Op op = {.name = base.name,
           .schema = {.elementwise = base.schema.elementwise,
                      .operands = base.schema.operands,
                      .outputs = base.schema.outputs,
                      .attrs = base.schema.attrs,
                      .dim_names = base.schema.dim_names,
                      .ranks = base.schema.ranks},
           .values = {.rule = base.values.rule,
                      .steer = base.values.steer,
                      .probed = true,
                      .least_probed = base.values.least_probed,
                      .structures = base.values.structures},
           .judging = {.cost = base.judging.cost,
                       .cost_of_gradients = base.judging.cost_of_gradients}};
  op.schema.operands.insert(op.schema.operands.end(), more.begin(), more.end());
  const auto own = [shell = op, &base](const Form& form) {
    return BaseForm(shell, base, form);
  };
  op.shapes.signature = [=, &base](const Form& form) {
    const Form part = own(form);
    Signature signature = base.shapes.signature(part);
    for (Axes& added : axes(part, signature))
      signature.inputs.push_back(std::move(added));
    // Where base says nothing of its outputs' axes, they are as they come.
    for (size_t i = signature.inputs.size(); i < form.shapes.size(); ++i) {
      signature.inputs.emplace_back(
          form.rank(i),
          Axis{.dim = kUnitDim, .estimated = true, .follows = true});
    }
    return signature;
  };
  op.shapes.draw = [=, &base](Draft& draft) -> Frames {
    Draft inner = {base, draft.contract, draft.choices, draft.ranks};
    Frames frames =
        base.shapes.draw ? base.shapes.draw(inner) : DrawRegular(inner);
    if (!frames) return frames;
    Form& form = inner.form;
    form.shapes.clear();
    for (const Frame& frame : *frames) form.shapes.push_back(frame.shape);
    std::vector<Shape> added;
    try {
      added = shapes(form);
    } catch (const Error&) {
      return std::nullopt;
    }
    const std::vector<Axes> added_axes =
        axes(form, base.shapes.signature(form));
    for (size_t i = 0; i < added.size(); ++i) {
      frames->push_back(added_axes.empty()
                            ? FrameOf(added[i])
                            : FrameAmong(*frames, added_axes[i], added[i]));
    }
    draft.form.attrs = form.attrs;
    return frames;
  };
  if (base.shapes.output_shapes) {
    op.shapes.output_shapes = [=, &base](const Form& form) {
      return base.shapes.output_shapes(own(form));
    };
  }
  if (base.shapes.adapt) {
    op.shapes.adapt = [=, &base](Form& form, int64_t groups) {
      Form part = own(form);
      base.shapes.adapt(part, groups);
      form.attrs = part.attrs;
    };
  }
  if (base.values.narrow) {
    op.values.narrow = [=, &base](const Form& form, size_t input,
                                  Domain& domain) {
      const Form part = own(form);
      if (input < part.shapes.size()) base.values.narrow(part, input, domain);
    };
  }
  if (!base.values.rule.empty()) {
    const auto part_of = [own](const Case& c) {
      const auto count = std::ssize(own(FormOf(c)).shapes);
      return Case{c.op, c.attrs, {c.inputs.begin(), c.inputs.begin() + count}};
    };
    op.values.repair = [part_of, &base](Case& c) {
      Case part = part_of(c);
      if (!base.values.repair(part)) return false;
      std::ranges::move(part.inputs, c.inputs.begin());
      return true;
    };
    if (base.values.derive)
      op.values.derive = [part_of, &base](const Case& c) {
        return base.values.derive(part_of(c));
      };
  }
  op.values.hints = [=, &base](const Form& form, size_t input,
                               const Format& accumulate) {
    const Form part = own(form);
    return base.values.hints && input < part.shapes.size()
               ? base.values.hints(part, input, accumulate)
               : Hints();
  };
  return op;
}

}  // namespace tc
