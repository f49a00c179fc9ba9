// The product of three or more factors, which a kernel may take in any order.
#ifndef ORACLE_BOUNDS_REAL_FACTORS_H_
#define ORACLE_BOUNDS_REAL_FACTORS_H_

#include <array>
#include <cstdint>

#include "oracle/bounds/real_steps.h"
#include "oracle/bounds/sum_bounds.h"

namespace tc {

inline constexpr int kMostInOrders = 4;

inline bool OnlyScales(const Node& factor) {
  const auto* constant = factor.if_is<ConstantNode>();
  return constant != nullptr && constant->form == ConstantNode::Form::kNumber &&
         IsPowerOfTwo(std::abs(constant->number));
}

// How far the cuts of partial products can move a product, in any order.
template <typename Real>
class ProductOrders {
 public:
  explicit ProductOrders(const Model& model)
      : digits_(model.multiply),
        step_(model.accumulate.epsilon()),
        epsilon_(model.multiply.epsilon()) {}

  void Clear() { count_ = 0; }
  void Add(const Interval<Real>& factor) {
    const unsigned set = 1u << count_++;
    least_[set] = std::max<Real>(factor.low, -factor.high);
    most_[set] = factor.magnitude();
  }

  struct Change {
    Real decay;
    Real growth;
  };
  Change Result() {
    const unsigned all = (1u << count_) - 1;
    Real least = 1;
    Real most = 1;
    bool is_plain = true;
    for (unsigned set = 1; set < all; set *= 2) {
      is_plain &= least_[set] > kFarthest && most_[set] < 1 / kFarthest;
      least *= least_[set];
      most *= most_[set];
    }
    if (!is_plain) {
      return {std::pow(1 - epsilon_, count_ - 2),
              std::pow(1 + epsilon_ / 2, count_ - 2)};
    }
    for (unsigned set = 3; set <= all; ++set) {
      if (!std::has_single_bit(set)) Join(set, set != all);
    }
    return {least_[all] / least, most_[all] / most};
  }

 private:
  // No partial product of such factors leaves a double's range.
  static constexpr double kFarthest = 0x1p-250;

  void Join(unsigned set, bool is_cut) {
    Real least = kInfinity;
    Real most = 0;
    for (unsigned part = (set - 1) & set; part > (set ^ part);
         part = (part - 1) & set) {
      least = std::min<Real>(least, least_[part] * least_[set ^ part]);
      most = std::max<Real>(most, most_[part] * most_[set ^ part]);
    }
    // To truncate in accumulate first changes nothing.
    least_[set] = is_cut ? digits_.Least(least) : least;
    most_[set] = is_cut ? digits_.Most(Real(most * (1 + step_))) : most;
  }

  Digits digits_;
  double step_;
  double epsilon_;
  int count_ = 0;
  // Of the magnitude of the product of each set of factors.
  std::array<Real, 1 << kMostInOrders> least_ = {};
  std::array<Real, 1 << kMostInOrders> most_ = {};
};

template <typename Real>
struct ProductLimits {
  ProductLimits(const Model& model, const Node& node)
      : underflow(model.Underflow()), max(model.largest_step) {
    const auto inexact = std::ranges::count_if(
        node.args, [](const auto& arg) { return !OnlyScales(*arg); });
    const bool narrows = !model.multiply.Holds(model.accumulate);
    // A gradient's longer products are too often regrouped to follow.
    tries_orders = narrows && inexact > 2 &&
                   inexact <= (model.is_gradient ? 3 : kMostInOrders);
    for (int64_t step = 1; step < inexact; ++step) {
      growth *= 1 + Real(model.accumulate.epsilon());
      decay *= 1 - Real(model.accumulate.epsilon());
      // Each partial product is a computed factor of the next. Only rounding to
      // nearest makes it larger.
      if (narrows && step > 1 && !tries_orders) {
        growth *= 1 + Real(model.multiply.epsilon() / 2);
        decay *= 1 - Real(model.multiply.epsilon());
      }
    }
    if (narrows && model.multiply_narrows_inputs) {
      max = std::min(max, model.multiply.max);
    }
  }

  // Its partial products are cut as they are, in each order.
  bool tries_orders;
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
      : steps_(steps), node_(node), limits_(model, node), orders_(model) {}

  // The factors lie stride apart.
  Value operator()(const Value* factors, int64_t stride) {
    orders_.Clear();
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
      if (limits_.tries_orders && !OnlyScales(*source)) orders_.Add(factor);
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
    Real decay = limits_.decay;
    Real growth = limits_.growth;
    if (limits_.tries_orders) {
      const auto change = orders_.Result();
      decay *= change.decay;
      growth *= change.growth;
    }
    // Neither rounding nor underflow changes a sign.
    const auto lowered = [&](const Real& end) -> Real {
      return end < 0 ? Real(end * growth - lost)
                     : std::max<Real>(end * decay - lost, 0);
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
  ProductOrders<Real> orders_;
};

}  // namespace tc

#endif  // ORACLE_BOUNDS_REAL_FACTORS_H_
