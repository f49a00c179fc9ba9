// The product of three or more factors, which a kernel may take in any order.
#ifndef ORACLE_BOUNDS_REAL_FACTORS_H_
#define ORACLE_BOUNDS_REAL_FACTORS_H_

#include <cstdint>

#include "oracle/bounds/real_steps.h"
#include "oracle/bounds/sum_bounds.h"

namespace tc {

template <typename Real>
struct ProductLimits {
  ProductLimits(const Model& model, const Node& node)
      : underflow(model.Underflow()), max(model.largest_step) {
    const auto inexact = std::ranges::count_if(node.args, [](const auto& arg) {
      const auto* constant = std::get_if<ConstantNode>(&arg->kind);
      return constant == nullptr ||
             constant->form != ConstantNode::Form::kNumber ||
             !IsPowerOfTwo(std::abs(constant->number));
    });
    const bool narrows = !model.multiply.Holds(model.accumulate);
    for (int64_t step = 1; step < inexact; ++step) {
      Widen(model.accumulate.epsilon());
      // Each partial product is a computed factor of the next.
      if (narrows && step > 1) Widen(model.multiply.epsilon());
    }
    if (narrows && model.multiply_narrows_inputs) {
      max = std::min(max, model.multiply.max);
    }
  }

  void Widen(double relative) {
    growth *= 1 + Real(relative);
    decay *= 1 - Real(relative);
  }

  Model::ProductUnderflow underflow;
  double max;
  Real growth = 1;
  Real decay = 1;
};

template <typename Real>
class ManyFactors {
 public:
  using Value = Interval<Real>;

  ManyFactors(const Model& model, const Steps<Real>& steps, const Node& node)
      : steps_(steps), node_(node), limits_(model, node) {}

  // The factors lie stride apart.
  Value operator()(const Value* factors, int64_t stride) const {
    Value product = Value::Exactly(1);
    // The most and the least that a partial product other than 0 can be.
    Real large = 1;
    Real small = 1;
    bool zero = false;
    for (const auto& source : node_.args) {
      const Value factor = steps_.Factor(*source, *factors);
      factors += stride;
      product = Steps<Real>::Multiply(product, factor);
      if (!isfinite(factor.value)) continue;
      zero |= factor.magnitude() == 0;
      large *= std::max<Real>(factor.magnitude(), 1);
      small *= std::clamp<Real>(std::max<Real>(factor.low, -factor.high), 0, 1);
    }
    if (product.unjudged()) return product;
    const bool underflows = small * limits_.decay < limits_.underflow.below;
    // The others may underflow to 0 before they meet an infinity.
    if (!(large * limits_.growth <= limits_.max) ||
        (isinf(product.value) && underflows && !std::isinf(limits_.max))) {
      return Value::Unjudged(product.value);
    }
    if (!isfinite(product.value)) return Value::Exactly(product.value);
    if (zero) return {product.value, -0.0, 0.0};
    const Real lost = underflows ? Loss(product.magnitude(), large) : Real(0);
    // Neither rounding nor underflow changes a sign.
    const auto lowered = [&](const Real& end) -> Real {
      return end < 0 ? Real(end * limits_.growth - lost)
                     : std::max<Real>(end * limits_.decay - lost, 0);
    };
    if (product.low == 0 && product.high == 0)
      return {product.value, -lost, lost};
    return {product.value, lowered(product.low), -lowered(-product.high)};
  }

 private:
  // What each step loses may meet all the large factors, but rounding to a
  // subnormal number at most doubles a value.
  Real Loss(const Real& magnitude, const Real& large) const {
    const int steps = static_cast<int>(node_.args.size()) - 1;
    return limits_.growth *
           std::min<Real>(
               large * limits_.underflow.lost * steps,
               magnitude * (PowerOfTwo(steps) - 1) + limits_.underflow.lost);
  }

  const Steps<Real>& steps_;
  const Node& node_;
  ProductLimits<Real> limits_;
};

}  // namespace tc

#endif  // ORACLE_BOUNDS_REAL_FACTORS_H_
