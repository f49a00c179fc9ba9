#include "ops/core/gradients.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "ops/core/extension.h"
#include "ops/core/validate.h"
#include "oracle/expr/allowances.h"
#include "oracle/grad/gradient.h"
#include "oracle/grad/rules.h"
#include "oracle/grad/scaling_inputs.h"
#include "tensor/text.h"

namespace tc {
namespace {

std::vector<Operand> GradientsOf(const std::vector<Operand>& operands) {
  std::vector<Operand> gradients;
  for (const Operand& operand : operands) {
    if (operand.has_gradient())
      gradients.push_back({.name = "d" + operand.name,
                           .beside = true,
                           .repeats = operand.repeats,
                           .usual = operand.usual,
                           .is_destroyed = operand.is_destroyed,
                           .stays_plain = operand.stays_plain});
  }
  return gradients;
}

// Of one item for each input or each output of op, those that have gradients.
template <typename T>
std::vector<T> OfVaryingInputs(const Op& op, const std::vector<T>& items) {
  std::vector<T> kept;
  for (size_t i = 0; i < items.size(); ++i) {
    if (op.schema.operand(i, items.size()).has_gradient())
      kept.push_back(items[i]);
  }
  return kept;
}

template <typename T>
std::vector<T> OfDataOutputs(const Op& op, size_t inputs,
                             const std::vector<T>& items) {
  std::vector<T> kept;
  for (size_t i = 0; i < items.size(); ++i) {
    if (op.schema.output(i, inputs).has_gradient()) kept.push_back(items[i]);
  }
  return kept;
}

std::vector<Shape> CotangentShapes(const Op& primal, const Form& form) {
  return OfDataOutputs(primal, form.shapes.size(), OutputShapes(primal, form));
}

std::vector<Axes> CotangentAxes(const Op& primal, const Form& form,
                                const Signature& signature) {
  std::vector<Axes> all =
      OfDataOutputs(primal, form.shapes.size(), signature.outputs);
  for (Axes& axes : all) {
    for (Axis& axis : axes) axis.follows = true;
  }
  return all;
}

bool IsFinite(const Expr& input) {
  const Tensor* tensor = TensorOf(input);
  return tensor == nullptr || AllFinite(*tensor);
}

// Of kLateFactors. The cotangents come from input `first` on.
double ReachOfLateFactors(const Op& primal, const Inputs& in, size_t first,
                          const std::vector<Expr>& gradients) {
  // There all factors are in one product, whose bound has every order.
  if (primal.schema.elementwise || !Grants(Allowance::kLateFactors)) return 1;
  if (primal.primal != nullptr)
    first = primal.primal->schema.InputCount(primal.schema.Repeats(first));
  const uint32_t scaling = ScalingInputs(gradients);
  double reach = 1;
  for (size_t input = 0; input < in.size(); ++input) {
    const Tensor* x = TensorOf(in[input]);
    if (x == nullptr ||
        (input < first && (in[input].node()->inputs & scaling) == 0))
      continue;
    double greatest = 1;
    WithReader(*x, [&](auto read) {
      for (int64_t part = 0; part < PartCount(*x); ++part)
        greatest = std::max(greatest, std::abs(read(part)));
    });
    reach *= greatest;
  }
  return reach;
}

std::vector<Expr> Differentiated(const Op& primal, size_t count,
                                 const Inputs& in, const Attrs& attrs) {
  Inputs own;
  for (size_t i = 0; i < count; ++i) own.push_back(Distinct(in[i]));
  std::vector<Expr> gradients = Gradients(
      OfDataOutputs(primal, count, primal.judging.reference(own, attrs)),
      {in.begin() + static_cast<ptrdiff_t>(count), in.end()},
      OfVaryingInputs<Expr>(primal, own));
  const double reach = ReachOfLateFactors(primal, in, count, gradients);
  for (Expr& gradient : gradients) {
    gradient =
        AsGradient(UnjudgedAtNonFinite(gradient, in, primal.schema.elementwise),
                   primal.schema.elementwise, reach);
  }
  return gradients;
}

Hints GradientHints(const Op& primal, Hints hints, bool of_cotangent,
                    const Form& form, const Format& accumulate) {
  hints.safe_specials = 0;
  hints.in_exponents |= std::exchange(hints.masked_by_minus_infinity, false);
  hints.stays_dense = primal.schema.elementwise && !of_cotangent;
  if (!of_cotangent) return hints;
  hints.in_exponents = hints.scales_scores = false;
  hints.summed_axis.reset();
  if (!primal.schema.elementwise)
    hints.safe_magnitude = std::pow(accumulate.max, 0.2);
  int64_t longest = 1;
  for (const Shape& shape : form.shapes) {
    for (int64_t extent : shape) longest = std::max(longest, extent);
  }
  hints.in_long_sums = std::pow(longest, 2) * accumulate.epsilon() > 1;
  return hints;
}

}  // namespace

Expr UnjudgedAtNonFinite(const Expr& gradient, const Inputs& in,
                         bool elementwise) {
  if (std::ranges::all_of(in, IsFinite)) return gradient;
  Expr spoilt = elementwise ? 0 : 1;
  for (size_t i = 0; elementwise && i < in.size(); ++i) {
    spoilt = Map(Fn::kMaximum,
                 {spoilt, Map(Fn::kEqual, {Map(Fn::kIsFinite, {in[i]}), 0})});
  }
  const int added = spoilt.rank() - gradient.rank();
  Ints repeated;
  for (int axis = 0; elementwise && axis < spoilt.rank(); ++axis) {
    if (axis < added || gradient.dim(axis - added) == 1)
      repeated.push_back(axis);
  }
  if (elementwise) {
    spoilt = Reshape(
        Map(Fn::kMaximum, {Reduce(Reduction::kMax, spoilt, repeated), 0}),
        gradient.shape());
  }
  return Map(Fn::kUnjudgedWhere, {gradient, spoilt});
}

bool IsDifferentiable(const Op& op) {
  return (op.schema.kinds & kFloat) != 0 &&
         std::ranges::any_of(op.schema.outputs, &Operand::has_gradient) &&
         std::ranges::any_of(op.schema.operands, &Operand::has_gradient);
}

Op GradientOf(const Op& primal) {
  Op op = Extended(
      primal, GradientsOf(primal.schema.outputs),
      [&](const Form& form, const Signature& signature) {
        return CotangentAxes(primal, form, signature);
      },
      [&](const Form& form) { return CotangentShapes(primal, form); });
  op.name += ".vjp";
  for (const std::string& alias : primal.listing.aliases)
    op.listing.aliases.push_back(alias + ".vjp");
  op.schema.outputs = GradientsOf(primal.schema.operands);
  op.primal = &primal;
  op.is_stored = primal.is_stored;
  op.values.examples = primal.values.examples;
  for (const Operand& output : primal.schema.outputs) {
    if (output.updates) op.schema.operands[*output.updates].is_destroyed = true;
  }
  op.schema.refused = primal.schema.refused;
  op.judging.cost =
      std::max(primal.judging.cost, primal.judging.cost_of_gradients);
  op.listing.family = primal.listing.family;
  op.listing.formula = "the gradient of `" + primal.name + "`";
  op.schema.named_dtype = primal.schema.named_dtype;
  op.judging.algorithms = primal.judging.algorithms;
  const auto shell = std::make_shared<const Op>(op);
  const auto count_in = [shell](size_t inputs) {
    return shell->primal->schema.InputCount(shell->schema.Repeats(inputs));
  };
  op.shapes.signature = [shell, count_in](const Form& form) {
    Signature signature = shell->shapes.signature(form);
    std::vector<Axes> own = signature.inputs;
    own.resize(count_in(own.size()));
    signature.outputs = OfVaryingInputs(*shell->primal, own);
    return signature;
  };
  op.shapes.output_shapes = [shell, &primal](const Form& form) {
    const Form own = BaseForm(*shell, primal, form);
    size_t input = own.shapes.size();
    const std::vector<Shape> cotangents = CotangentShapes(primal, own);
    if (input + cotangents.size() != form.shapes.size()) {
      Fail("it takes ", cotangents.size(), " cotangents, but got ",
           form.shapes.size() - input);
    }
    for (const Shape& shape : cotangents) {
      if (form.shapes[input] != shape) {
        Fail(shell->schema.InputName(input, form.shapes.size()),
             " has the shape ", ToText(form.shapes[input]),
             ", but must have its output's, ", ToText(shape));
      }
      ++input;
    }
    return OfVaryingInputs(primal, own.shapes);
  };
  op.schema.output_dtypes = [shell, &primal](const Form& form, DType) {
    if (primal.schema.named_dtype) {
      const DType wanted = primal.schema.named_dtype(form.attrs);
      if (!Is(wanted, kFloat))
        Fail("an output of ", Name(wanted), " has no cotangent");
      if (form.dtypes[1] != wanted)
        Fail(shell->schema.operands[1].name, " must be ", Name(wanted));
    }
    return OfVaryingInputs(primal, BaseForm(*shell, primal, form).dtypes);
  };
  op.judging.reference = [count_in, &primal](const Inputs& in,
                                             const Attrs& attrs) {
    return Differentiated(primal, count_in(in.size()), in, attrs);
  };
  op.values.hints = [shell, count_in](const Form& form, size_t input,
                                      const Format& accumulate) {
    // A cotangent is one more factor, which the primal's must leave room for.
    Format narrower = accumulate;
    narrower.max = std::pow(accumulate.max, 0.65);
    return GradientHints(
        *shell->primal, shell->values.hints(form, input, narrower),
        input >= count_in(form.shapes.size()), form, accumulate);
  };
  return op;
}

void FitCotangentShapes(const Op& op, Form& form) {
  if (op.primal == nullptr) {
    CheckInputs(op, form);
    if (op.shapes.fit) op.shapes.fit(form);
    return;
  }
  Form own = BaseForm(op, *op.primal, form);
  FitCotangentShapes(*op.primal, own);
  const std::vector<Shape> cotangents = CotangentShapes(*op.primal, own);
  form.shapes = std::move(own.shapes);
  form.shapes.insert(form.shapes.end(), cotangents.begin(), cotangents.end());
  form.dtypes.resize(form.shapes.size(), form.dtypes.back());
}

}  // namespace tc
