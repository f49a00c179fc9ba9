// The product of three or more factors, which a kernel may take in any order.
#ifndef ORACLE_BOUNDS_REAL_FACTORS_H_
#define ORACLE_BOUNDS_REAL_FACTORS_H_

#include <array>
#include <cstdint>

#include "oracle/bounds/real_steps.h"
#include "oracle/bounds/sum_bounds.h"
#include "oracle/expr/indices.h"

TC_BEGIN_LANES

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
    least_[set] = factor.least_magnitude();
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
    MaskOf<Real> is_plain = true;
    for (unsigned set = 1; set < all; set *= 2) {
      is_plain =
          is_plain && least_[set] > kFarthest && most_[set] < 1 / kFarthest;
      least *= least_[set];
      most *= most_[set];
    }
    double decay = 1;
    double growth = 1;
    for (int cuts = 2; cuts < count_; ++cuts) {
      decay *= 1 - epsilon_;
      growth *= 1 + epsilon_ / 2;
    }
    if (!AnyLane(is_plain)) return {decay, growth};
    for (unsigned set = 3; set <= all; ++set) {
      if ((set & (set - 1)) != 0) Join(set, set != all);
    }
    return {Where<Real>(is_plain, least_[all] / least, decay),
            Where<Real>(is_plain, most_[all] / most, growth)};
  }

 private:
  // No partial product of such factors leaves a double's range.
  static constexpr double kFarthest = 0x1p-250;

  void Join(unsigned set, bool is_cut) {
    Real least = kInfinity;
    Real most = 0;
    for (unsigned part = (set - 1) & set; part > (set ^ part);
         part = (part - 1) & set) {
      least = MinOf<Real>(least, least_[part] * least_[set ^ part]);
      most = MaxOf<Real>(most, most_[part] * most_[set ^ part]);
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
  std::array<Real, 1 << kMostInOrders> least_;
  std::array<Real, 1 << kMostInOrders> most_;
};

template <typename Real>
struct ProductLimits {
  ProductLimits(const Model& model, const Node& node)
      : underflow(model.Underflow()),
        max(model.largest_step),
        growth(1),
        decay(1) {
    int64_t inexact = 0;
    for (const auto& arg : node.args) inexact += !OnlyScales(*arg);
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
  Real growth;
  Real decay;
};

template <typename Real>
class ManyFactors {
 public:
  using Value = Interval<Real>;

  ManyFactors(const Model& model, const Steps<Real>& steps, const Node& node)
      : steps_(steps), node_(node), limits_(model, node), orders_(model) {}

  TC_FLATTEN_VECTORS Value operator()(
      const BlocksOfArguments<StoredInterval<Real>>& factors, int64_t i) {
    orders_.Clear();
    Value product = Value::Exactly(1);
    // The most and the least that a partial product other than 0 can be.
    Real large = 1;
    Real small = 1;
    MaskOf<Real> zero = false;
    for (size_t k = 0; const auto& source : node_.args) {
      const Value factor =
          steps_.Factor(*source, IntervalAt<Real>(factors.at(k++, i)));
      product = Steps<Real>::Multiply(product, factor);
      if (limits_.tries_orders && !OnlyScales(*source)) orders_.Add(factor);
      const auto is_finite = isfinite(factor.value);
      zero = zero || (is_finite && factor.magnitude() == 0);
      large *= Where<Real>(is_finite, MaxOf<Real>(factor.magnitude(), 1), 1);
      small *= Where<Real>(is_finite,
                           Clamped<Real>(factor.least_magnitude(), 0, 1), 1);
    }
    ReturnsInterval<Real> returns;
    const auto underflows = small * limits_.decay < limits_.underflow.below;
    // The others may underflow to 0 before they meet an infinity.
    TC_RETURN_WHERE(
        returns,
        product.unjudged() || !(large * limits_.growth <= limits_.max) ||
            (isinf(product.value) && underflows && !std::isinf(limits_.max)),
        Value::Unjudged(product.value))
    TC_RETURN_WHERE(returns, !isfinite(product.value),
                    Value::Exactly(product.value))
    TC_RETURN_WHERE(returns, zero, {product.value, -0.0, 0.0})
    Real lost = 0;
    if (returns.Meets(underflows))
      lost = Where<Real>(underflows, Loss(product.magnitude(), large), 0);
    TC_RETURN_WHERE(returns, product.is_zero(), {product.value, -lost, lost})
    Change change = {limits_.decay, limits_.growth};
    if (limits_.tries_orders) {
      const Change of_cuts = orders_.Result();
      change.decay *= of_cuts.decay;
      change.growth *= of_cuts.growth;
    }
    return returns.Otherwise({product.value, Lowered(product.low, change, lost),
                              -Lowered(-product.high, change, lost)});
  }

 private:
  using Change = typename ProductOrders<Real>::Change;

  // Neither rounding nor underflow changes a sign.
  TC_INLINE static Real Lowered(const Real& end, const Change& change,
                                const Real& lost) {
    return Where<Real>(end < 0, end * change.growth - lost,
                       MaxOf<Real>(end * change.decay - lost, 0));
  }

  // What each step loses may meet all the large factors, but rounding to a
  // subnormal number at most doubles a value.
  Real Loss(const Real& magnitude, const Real& large) const {
    const int steps = static_cast<int>(node_.args.size()) - 1;
    return limits_.growth * MinOf<Real>(large * limits_.underflow.lost * steps,
                                        magnitude * (PowerOfTwo(steps) - 1) +
                                            limits_.underflow.lost);
  }

  const Steps<Real>& steps_;
  const Node& node_;
  ProductLimits<Real> limits_;
  ProductOrders<Real> orders_;
};

TC_END_LANES

#endif  // ORACLE_BOUNDS_REAL_FACTORS_H_
