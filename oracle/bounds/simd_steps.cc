// Elementwise steps, four at a time.
#include "oracle/bounds/real_factors.h"
#include "oracle/bounds/simd_intervals.h"

namespace tc::simd {
namespace {

// What Steps::Factor does to all of a node's values.
enum class AsFactor : uint8_t { kSame, kCut, kDivisor, kVaries };

AsFactor Computed(const Model& model, Cutting cutting) {
  if (cutting == Cutting::kDone || model.multiply.Holds(model.accumulate))
    return AsFactor::kSame;
  return cutting == Cutting::kDivisor ? AsFactor::kDivisor : AsFactor::kCut;
}

AsFactor FactorOf(const Model& model, const Node& source, const Value& first) {
  if (source.rounds) return Computed(model, source.cutting);
  if (model.multiply_narrows_inputs) return AsFactor::kVaries;
  if (source.inputs != 0 || model.multiply.Holds(model.accumulate))
    return AsFactor::kSame;
  if (!source.is<ConstantNode>()) return AsFactor::kVaries;
  return first.exact() && model.multiply.Round(first.value) == first.value
             ? AsFactor::kSame
             : AsFactor::kCut;
}

TC_BEGIN_SIMD

// Each member clears `done` in the lanes that it cannot vouch for.
class FourSteps {
 public:
  TC_SIMD explicit FourSteps(const Model& model)
      : epsilon_(model.accumulate.epsilon()),
        tiny_(model.tiny),
        exp_flush_loss_(model.exp_flush_loss),
        max_(std::min(model.largest_step, kF64.max)),
        unit_(Digits(model.multiply).unit()),
        least_normal_(model.tiny == 0 ? 0 : model.multiply.min_normal()),
        lost_(Cuts<double>(model, model.multiply).lost()),
        most_factor_(model.multiply_narrows_inputs ? model.multiply.max
                                                   : kF64.max),
        divide_ulps_(model.Ulps(Fn::kDivide)),
        exp_ulps_(model.Ulps(Fn::kExp)) {}

  TC_SIMD static Intervals Read(const Value* from, Mask& done) {
    const Intervals x = LoadIntervals(from);
    done &= x.ordinary();
    return x;
  }

  TC_SIMD Intervals Rounded(const Intervals& x, Reals ulps, Mask& done) const {
    const Reals relative = ulps * epsilon_;
    Intervals y = {x.value, x.low - Abs(x.low) * relative,
                   x.high + Abs(x.high) * relative};
    done &= (y.magnitude() <= max_) & (y.low <= y.high) & (relative < 1);
    const Mask underflows = Max(y.low, -y.high) < tiny_;
    if (Flags(underflows) == 0) return y;
    const Mask zero = (x.low == 0) & (x.high == 0);
    const Reals low =
        zero ? All(-0.0) : Where(y.low < 0, Min(y.low, All(-tiny_)));
    y.high = underflows ? Where(y.high > 0, Max(y.high, All(tiny_))) : y.high;
    y.low = underflows ? low : y.low;
    return y;
  }

  TC_SIMD Intervals Factor(Intervals x, AsFactor how, Mask& done) const {
    if (how == AsFactor::kSame) return x;
    done &= x.magnitude() <= most_factor_;
    if (how == AsFactor::kDivisor) {
      done &= x.low >= kF64.min_normal();
      const Reals most = 1 / x.low;
      const Reals least = 1 / x.high;
      x.low = Min(x.low, 1 / MostRounded(most));
      x.high = Max(x.high,
                   1 / Max(Masked(least, 0), 2 * least - Masked(least, unit_)));
    }
    return {x.value, x.low < 0 ? -Most(-x.low) : Least(x.low),
            x.high > 0 ? Most(x.high) : -Least(-x.high)};
  }

  TC_SIMD static Intervals Multiply(const Intervals& a, const Intervals& b) {
    const Reals p = a.low * b.low;
    const Reals q = a.low * b.high;
    const Reals r = a.high * b.low;
    const Reals s = a.high * b.high;
    return {a.value * b.value, Min(Min(p, q), Min(r, s)),
            Max(Max(p, q), Max(r, s))};
  }

  TC_SIMD Intervals Reciprocal(const Intervals& x, Mask& done) const {
    done &= (x.low > 0) | (x.high < 0);
    return Rounded({1 / x.value, 1 / x.high, 1 / x.low}, All(divide_ulps_),
                   done);
  }

  TC_SIMD Intervals Exponential(const Intervals& t, Mask& done) const {
    const Reals value = Exp(t.value);
    const Reals above = t.high - t.value;
    Intervals y = {value, value * (1 - (t.value - t.low)),
                   value * (1 + above + above * above)};
    if (const Mask narrow = t.high - t.low < 0.01; !Every(narrow | ~done)) {
      y.low = narrow ? y.low : Exp(t.low);
      y.high = narrow ? y.high : Exp(t.high);
    }
    y.high = Max(y.high, All(tiny_ / 2));
    if (exp_flush_loss_ > 0) {
      const Reals loss = Where(y.high >= tiny_, All(exp_flush_loss_));
      y.low = Max(y.low - loss, All(0));
      y.high += loss;
    }
    return Rounded(
        y, exp_ulps_ + 2 * Min(t.magnitude(), All(kFarthestExponent)), done);
  }

 private:
  TC_SIMD Reals Masked(Reals size, uint64_t added) const {
    return FromBits((BitsOf(size) + added) & -unit_);
  }
  TC_SIMD Reals Least(Reals size) const {
    return ((size < least_normal_) | (size == 0)) ? size - Min(size, All(lost_))
                                                  : Masked(size, 0);
  }
  TC_SIMD Reals Most(Reals size) const {
    return size < least_normal_ ? size + Min(size, All(lost_))
                                : MostRounded(size);
  }
  TC_SIMD Reals MostRounded(Reals size) const {
    return Min(Masked(size, unit_), 2 * size - Masked(size, 0));
  }

  double epsilon_;
  double tiny_;
  double exp_flush_loss_;
  double max_;
  uint64_t unit_;
  double least_normal_;
  double lost_;
  double most_factor_;
  double divide_ulps_;
  double exp_ulps_;
};

template <Fn kFn>
void EachStep(const Model& model, std::array<AsFactor, 2> how, const Value* as,
              const Value* bs, int64_t count, Value* out, Leftovers& rest) {
  using enum Fn;
  const FourSteps steps(model);
  for (int64_t i = 0; i < count; i += kWidth) {
    Mask done = ~Mask();
    const Intervals a = FourSteps::Read(as + i, done);
    const Intervals b = FourSteps::Read(bs + i, done);
    Intervals y;
    if constexpr (kFn == kAdd) {
      y = {a.value + b.value, a.low + b.low, a.high + b.high};
    } else if constexpr (kFn == kSubtract) {
      y = {a.value - b.value, a.low - b.high, a.high - b.low};
    } else if constexpr (kFn == kExp) {
      y = steps.Exponential(a, done);
    } else if constexpr (kFn == kReciprocal) {
      y = steps.Reciprocal(a, done);
    } else {
      const Intervals second = kFn == kDivide ? steps.Reciprocal(b, done) : b;
      y = FourSteps::Multiply(steps.Factor(a, how[0], done),
                              steps.Factor(second, how[1], done));
      if (kFn == kSquare) y.low = Max(y.low, All(0));
      if (kFn == kDivide) y.value = a.value / b.value;
    }
    if (kFn != kExp && kFn != kReciprocal) y = steps.Rounded(y, All(1), done);
    StoreIntervals(out + i, y);
    LeaveOthers(done, i, rest);
  }
}

void EachProduct(const Model& model, const ProductLimits<double>& limits,
                 std::span<const AsFactor> how, const Value* args,
                 int64_t stride, Value* out, Leftovers& rest) {
  const FourSteps steps(model);
  const auto roundings = static_cast<int>(how.size()) - 1;
  const double lost = limits.underflow.lost;
  for (int64_t i = 0; i + kWidth <= stride; i += kWidth) {
    Mask done = ~Mask();
    Mask zero = {};
    Intervals y = {All(1), All(1), All(1)};
    Reals large = All(1);
    Reals small = All(1);
    for (size_t k = 0; k < how.size(); ++k) {
      const Intervals x = steps.Factor(
          FourSteps::Read(args + k * stride + i, done), how[k], done);
      y = FourSteps::Multiply(y, x);
      zero |= x.magnitude() == 0;
      large *= Max(x.magnitude(), All(1));
      small *= Min(Max(Max(x.low, -x.high), All(0)), All(1));
    }
    done &= large * limits.growth <= std::min(limits.max, kF64.max);
    const Reals loss =
        Where((small * limits.decay < limits.underflow.below) & ~zero,
              limits.growth *
                  Min(large * lost * roundings,
                      y.magnitude() * (PowerOfTwo(roundings) - 1) + lost));
    const Mask vanished = zero | ((y.low == 0) & (y.high == 0));
    const Reals low = y.low < 0 ? y.low * limits.growth - loss
                                : Max(y.low * limits.decay - loss, All(0));
    const Reals high = y.high > 0 ? y.high * limits.growth + loss
                                  : -Max(-y.high * limits.decay - loss, All(0));
    StoreIntervals(out + i,
                   {y.value, vanished ? -loss : low, vanished ? loss : high});
    LeaveOthers(done, i, rest);
  }
}

// count is a multiple of kWidth.
void EachOnlyStep(const Model& model, Fn fn, const Value* a, const Value* b,
                  int64_t count, Value* out) {
  const Model::LastUlps ulps = model.UlpsOfLastStep(fn);
  const Grid last(model.last_step);
  const Grid before(model.accumulate);
  const double tiny = model.accumulate.min_normal();
  const double flushed = model.FlushedCorrection(fn);
  std::array<double, kBlock> values;
  const bool in_simd = fn == Fn::kExp || IsAddition(fn) ||
                       fn == Fn::kMultiply || fn == Fn::kSquare ||
                       fn == Fn::kDivide;
  for (int64_t i = 0; !in_simd && i < count; ++i)
    values[i] = ValueOf(fn, a[i].value, b[i].value);
  for (int64_t i = 0; i < count; i += kWidth) {
    const Reals p = LoadIntervals(a + i).value;
    const Reals q = LoadIntervals(b + i).value;
    const Reals y = !in_simd              ? Load(&values[i])
                    : fn == Fn::kExp      ? Exp(p)
                    : fn == Fn::kAdd      ? p + q
                    : fn == Fn::kSubtract ? p - q
                    : fn == Fn::kDivide   ? p / q
                                          : p * q;
    const Reals error = ulps.own * last.Ulp(y) +
                        ulps.of_accumulate * before.Ulp(y) +
                        Where(Abs(y) >= tiny, All(flushed));
    StoreIntervals(out + i, {y, y - error, y + error});
  }
}

TC_END_SIMD

}  // namespace

void Step(const Model& model, const Node& node, const Value* args,
          int64_t count, Value* out, Leftovers& rest) {
  using enum Fn;
  std::array<AsFactor, 16> how = {};
  const size_t arity = node.args.size();
  if (arity > how.size() || node.is_of_places) return rest.AddRange(0, count);
  for (size_t k = 0; k < arity; ++k)
    how[k] = FactorOf(model, *node.args[k], args[k * count]);
  const Fn fn = node.fn();
  if (fn == kSquare) how[1] = how[0];
  if (fn == kDivide || fn == kDivideByCount) {
    how[1] = Computed(model, CuttingOfInverse(*node.args[1]));
    if (node.as<MapNode>().is_uncut) how = {};
  }
  const bool multiplies =
      fn == kMultiply || fn == kSquare || fn == kDivide || fn == kDivideByCount;
  if (multiplies && std::ranges::count(how, AsFactor::kVaries) > 0)
    return rest.AddRange(0, count);
  const int64_t whole = count - count % kWidth;
  const auto run = [&](auto each) {
    each(model, {how[0], how[1]}, args, args + (arity - 1) * count, whole, out,
         rest);
    rest.AddRange(whole, count);
  };
  if (arity > 2) {
    const ProductLimits<double> limits(model, node);
    if (limits.tries_orders) return rest.AddRange(0, count);
    EachProduct(model, limits, std::span(how).first(arity), args, count, out,
                rest);
    return rest.AddRange(whole, count);
  }
  switch (fn) {
      // clang-format off
    case kAdd:        return run(EachStep<kAdd>);
    case kSubtract:   return run(EachStep<kSubtract>);
    case kMultiply:   return run(EachStep<kMultiply>);
    case kSquare:     return run(EachStep<kSquare>);
    case kDivideByCount:
    case kDivide:     return run(EachStep<kDivide>);
    case kReciprocal: return run(EachStep<kReciprocal>);
    case kExp:        return run(EachStep<kExp>);
    default:          return rest.AddRange(0, count);
      // clang-format on
  }
}

void OnlyStep(const Model& model, Fn fn, const Value* a, const Value* b,
              int64_t count, Value* out, Leftovers& rest) {
  using enum Fn;
  const bool has_inner_steps =
      IsActivation(fn) || fn == kLogAddExp || fn == kFloorDivide ||
      fn == kTruncateDivide || fn == kRemainder ||
      (model.multiply_narrows_inputs && (fn == kMultiply || fn == kSquare));
  const int64_t whole = has_inner_steps ? 0 : count - count % kWidth;
  EachOnlyStep(model, fn, a, b, whole, out);
  rest.AddRange(whole, count);
}

}  // namespace tc::simd
