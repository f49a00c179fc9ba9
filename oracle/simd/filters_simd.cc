#include "oracle/bounds/least_errors.h"
#include "oracle/simd/intervals.h"

TC_BEGIN_LANES
namespace {

HWY_INLINE void LeaveWhere(Mask left, int64_t first, Leftovers& rest) {
  for (unsigned flags = FlagsOf(left); flags != 0; flags &= flags - 1)
    rest.Add(first + std::countr_zero(flags));
}

void LeaveNotPlainlyRight(const Model& model,
                          const tc::Interval<double>* allowed,
                          const double* results, int64_t count,
                          const Closest* closest, Leftovers& rest) {
  const Format format = *Info(model.output).format;
  const bool rounds_ends = model.rounds_ends;
  const Mask any_zero = !model.signed_zeros;
  const Mask any_nan = !model.leaves_nan_open && !model.copies_bits;
  for (int64_t i = 0; i < count; i += Reals::kLanes) {
    const Interval<Reals> x = IntervalAt<Reals>(Own(allowed) + i);
    const Reals got = Reals::Load(results + i);
    Mask right =
        got >= x.low && got <= x.high &&
        (got != 0 || any_zero || (ToBits(got) == ToBits(x.low) && x.high == 0));
    if (!AllLanes(right)) {
      const Reals low =
          MinOf(x.low, RoundTo(format, rounds_ends ? x.low : x.value));
      const Reals high =
          MaxOf(x.high, RoundTo(format, rounds_ends ? x.high : x.value));
      right = right ||
              (got >= low && got <= high && (got != 0 || any_zero) &&
               x.low <= x.high) ||
              (isnan(got) && isnan(x.low) && isnan(x.value) && any_nan);
    }
    if (closest != nullptr) {
      const Reals error = abs(got - x.value);
      const Reals room =
          Blend(got < x.value, x.value - x.low, x.high - x.value);
      const Reals ulp = UlpOf(format, x.value);
      const Reals bound =
          rounds_ends ? room + ulp * 0.5 : MaxOf(room, ulp * 0.5);
      right = right && !(error <= bound && (error > closest->share * bound ||
                                            error > closest->worst.ulps * ulp));
    }
    LeaveWhere(!right, i, rest);
  }
}

void LeavePromising(const Model& model, const tc::Interval<double>* allowed,
                    int64_t count, const LeastError& least, Leftovers& rest) {
  const Format format = *Info(model.output).format;
  for (int64_t i = 0; i < count; i += Reals::kLanes) {
    LeaveWhere(MayLower(format, IntervalAt<Reals>(Own(allowed) + i), least), i,
               rest);
  }
}

}  // namespace

const FilterRoutines kFilterRoutines = {LeaveNotPlainlyRight, LeavePromising};

TC_END_LANES
