// Loading, adding up and comparing, four values at a time.
#include "oracle/bounds/simd_intervals.h"

namespace tc::simd {
namespace {

TC_BEGIN_SIMD

void Widen(const std::byte* floats, int64_t count, Value* out) {
  int64_t i = 0;
  for (; i + kWidth <= count; i += kWidth) {
    const auto x = __builtin_convertvector(Load<Floats>(floats + 4 * i), Reals);
    StoreIntervals(out + i, {x, x, x});
  }
  for (; i < count; ++i) out[i] = Value::Exactly(Load<float>(floats + 4 * i));
}

void PassEachPlainlyRight(const Model& model, Block allowed,
                          const double* results, const Closest* closest,
                          Leftovers& rest) {
  const Format& format = *Info(model.output).format;
  const Grid grid(format);
  const bool rounds_ends = model.rounds_ends;
  const Mask any_zero = model.signed_zeros ? Mask() : ~Mask();
  const Mask any_nan =
      model.is_gradient || model.copies_bits ? Mask() : ~Mask();
  for (int64_t i = 0; i < std::ssize(allowed); i += kWidth) {
    const Intervals x = LoadIntervals(&allowed[i]);
    const Reals got = Load(results + i);
    Mask right = (got >= x.low) & (got <= x.high) &
                 ((got != 0) | any_zero |
                  ((BitsOf(got) == BitsOf(x.low)) & (x.high == 0)));
    if (!Every(right)) {
      const Reals low = Min(x.low, grid.Round(rounds_ends ? x.low : x.value));
      const Reals high =
          Max(x.high, grid.Round(rounds_ends ? x.high : x.value));
      right |= (got >= low) & (got <= high) & ((got != 0) | any_zero) &
               (x.low <= x.high);
      // NOLINTNEXTLINE(misc-redundant-expression): it finds the NaNs.
      right |= (got != got) & (x.low != x.low) & (x.value != x.value) & any_nan;
    }
    if (closest != nullptr) {
      const Reals error = Abs(got - x.value);
      const Reals room = got < x.value ? x.value - x.low : x.high - x.value;
      const Reals ulp = grid.Ulp(x.value);
      const Reals bound = rounds_ends ? room + ulp * 0.5 : Max(room, ulp * 0.5);
      right &= ~((error <= bound) & ((error > closest->share * bound) |
                                     (error > closest->worst.ulps * ulp)));
    }
    LeaveOthers(right, i, rest);
  }
}

// The greatest power of two that divides each, or for 0 infinity.
TC_SIMD Reals LowestBits(Reals x) {
  const Reals size = Abs(x);
  const Words bits = BitsOf(size);
  const Reals lowest =
      (bits & ~kExponentBits) == 0 ? size : size - FromBits(bits & (bits - 1));
  return x == 0 ? All(kInfinity) : lowest;
}

TC_SIMD double Least(Reals x) { return std::min({x[0], x[1], x[2], x[3]}); }

Totals AddUp(Block terms, const Vanishing& vanishing) {
  Mask finite = ~Mask();
  Mask exact = ~Mask();
  Mask minus_count = {};
  Words signs = ~Words();
  Reals total = {};
  Reals positive = {};
  Reals negative = {};
  Reals below = {};
  Reals above = {};
  Reals vanished = {};
  Reals quantum = All(kInfinity);
  Reals least = All(kInfinity);
  Reals largest = {};
  for (int64_t i = 0; i < std::ssize(terms); i += kWidth) {
    const Intervals x = LoadIntervals(&terms[i]);
    finite &= x.ordinary();
    exact &= x.low == x.high;
    const Reals size = Abs(x.value);
    const Mask vanishes =
        (x.magnitude() <= vanishing.magnitude) & (size < vanishing.value);
    minus_count += (x.magnitude() != 0) & ~vanishes;
    vanished += Where(vanishes, x.magnitude());
    least = size == 0 ? least : Min(least, size);
    largest = Max(largest, size);
    signs &= BitsOf(x.low);
    total += x.value;
    positive += Max(x.high, All(0));
    negative += Max(-x.low, All(0));
    below += x.value - x.low;
    above += x.high - x.value;
    quantum = Min(quantum, LowestBits(x.value));
  }
  const int64_t count =
      -(minus_count[0] + minus_count[1] + minus_count[2] + minus_count[3]);
  return {Every(finite),
          Every(exact),
          count == 0 && Total(vanished) == 0 &&
              Every(reinterpret_cast<Mask>(signs) < 0),
          count,
          Total(total),
          Total(positive),
          Total(negative),
          Total(below),
          Total(above),
          Every(exact) ? Least(quantum) : 0,
          Total(vanished),
          Least(least),
          -Least(-largest)};
}

// Zeros stand in past the end, and for radii that there are not.
TC_SIMD Reals LoadUpTo(const double* x, int64_t first, int64_t end) {
  if (x == nullptr) return All(0);
  if (first + kWidth <= end) return Load(x + first);
  return Reals{x[first], first + 1 < end ? x[first + 1] : 0,
               first + 2 < end ? x[first + 2] : 0, 0};
}

Products MultiplyExact(const double* a, const double* b, int64_t length) {
  // Two of each, so that an addition need not wait for the one before.
  Reals values[2] = {};
  Reals magnitudes[2] = {};
  int64_t k = 0;
  for (; k + 2 * kWidth <= length; k += 2 * kWidth) {
    const Reals first = Load(a + k) * Load(b + k);
    const Reals second = Load(a + k + kWidth) * Load(b + k + kWidth);
    values[0] += first;
    values[1] += second;
    magnitudes[0] += Abs(first);
    magnitudes[1] += Abs(second);
  }
  for (; k < length; k += kWidth) {
    const Reals product = LoadUpTo(a, k, length) * LoadUpTo(b, k, length);
    values[0] += product;
    magnitudes[0] += Abs(product);
  }
  return {Total(values[0] + values[1]), Total(magnitudes[0] + magnitudes[1]),
          0};
}

Products MultiplyInexact(Factors a, Factors b, int64_t length) {
  Reals value = {};
  Reals magnitude = {};
  Reals carried = {};
  for (int64_t k = 0; k < length; k += kWidth) {
    const Reals x = LoadUpTo(a.values, k, length);
    const Reals y = LoadUpTo(b.values, k, length);
    const Reals y_radius = LoadUpTo(b.radii, k, length);
    value += x * y;
    magnitude += Abs(x * y);
    carried +=
        LoadUpTo(a.radii, k, length) * (Abs(y) + y_radius) + Abs(x) * y_radius;
  }
  return {Total(value), Total(magnitude + carried), Total(carried)};
}

TC_END_SIMD

}  // namespace

void LoadFloats(const std::byte* floats, int64_t count, Value* out) {
  Widen(floats, count, out);
}

void PassPlainlyRight(const Model& model, Block allowed, const double* got,
                      const Closest* closest, Leftovers& rest) {
  const int64_t count = std::ssize(allowed);
  const int64_t whole = count - count % kWidth;
  PassEachPlainlyRight(model, allowed.first(whole), got, closest, rest);
  rest.AddRange(whole, count);
}

Totals TotalsOf(Block terms, const Vanishing& vanishing) {
  return AddUp(terms, vanishing);
}

Products ProductsOf(Factors a, Factors b, int64_t length) {
  return a.radii == nullptr && b.radii == nullptr
             ? MultiplyExact(a.values, b.values, length)
             : MultiplyInexact(a, b, length);
}

}  // namespace tc::simd
