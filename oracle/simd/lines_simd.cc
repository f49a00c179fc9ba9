#include "oracle/bounds/real_steps.h"
#include "oracle/bounds/real_totals.h"
#include "oracle/simd/intervals.h"

TC_BEGIN_LANES
namespace {

void AddTerms(const tc::Interval<double>* terms, int64_t count,
              const Vanishing& vanishing, tc::TermTotals<double>* totals) {
  TermTotals<Reals> lanes;
  for (int64_t i = 0; i < count; i += Reals::kLanes)
    lanes.Add(IntervalAt<Reals>(Own(terms) + i), vanishing);
  reinterpret_cast<TermTotals<double>*>(totals)->Join(lanes);
}

void AddExactTerms(std::span<const double> terms, const Vanishing& vanishing,
                   tc::TermTotals<double>* totals) {
  TermTotals<Reals> lanes;
  for (size_t i = 0; i < terms.size(); i += Reals::kLanes)
    lanes.AddExact(Reals::Load(&terms[i]), vanishing);
  reinterpret_cast<TermTotals<double>*>(totals)->Join(lanes);
}

void KeepExtremeOfAll(Fn fn, const tc::Interval<double>* values, int64_t count,
                      tc::Interval<double>* best) {
  Interval<double>& own = *Own(best);
  Interval<Reals> lanes = {own.value, own.low, own.high};
  for (int64_t i = 0; i < count; i += Reals::kLanes)
    KeepExtreme(fn, IntervalAt<Reals>(Own(values) + i), lanes);
  std::array<Interval<double>, Reals::kLanes> each;
  StoreInterval(lanes, each.data());
  for (const Interval<double>& x : each) KeepExtreme(fn, x, own);
}

void AddFactors(const Model& model, const Node& source,
                const tc::Interval<double>* factors, int64_t count,
                const Vanishing& vanishing, tc::FactorTotals<double>* totals,
                double* values, double* radii) {
  const Steps<Reals> steps(model);
  FactorTotals<Reals> lanes;
  for (int64_t i = 0; i < count; i += Reals::kLanes) {
    const Interval<Reals> x =
        steps.Factor(source, IntervalAt<Reals>(Own(factors) + i));
    x.value.Store(values + i);
    lanes.Add(x, vanishing).Store(radii + i);
  }
  reinterpret_cast<FactorTotals<double>*>(totals)->Join(lanes);
}

// The last vector overlaps the one before it, so those lanes are zeros. So are
// radii that there are not.
HWY_INLINE Reals LoadUpTo(const double* x, int64_t first, int64_t end) {
  if (x == nullptr) return 0;
  if (first + Reals::kLanes <= end) return Reals::Load(x + first);
  return Blend(hn::FirstN(kRealTag, first + Reals::kLanes - end), 0,
               Reals::Load(x + end - Reals::kLanes));
}

DotOfRows Dot(RowOfFactors a, RowOfFactors b, int64_t length) {
  const bool is_exact = a.radii == nullptr && b.radii == nullptr;
  Reals value = 0;
  Reals magnitude = 0;
  Reals carried = 0;
  for (int64_t k = 0; k < length; k += Reals::kLanes) {
    const Reals x = LoadUpTo(a.values, k, length);
    const Reals y = LoadUpTo(b.values, k, length);
    value += x * y;
    magnitude += abs(x * y);
    if (is_exact) continue;
    const Reals y_radius = LoadUpTo(b.radii, k, length);
    carried +=
        LoadUpTo(a.radii, k, length) * (abs(y) + y_radius) + abs(x) * y_radius;
  }
  return {SumOfLanes(value), SumOfLanes(magnitude + carried),
          is_exact ? 0 : SumOfLanes(carried)};
}

void CloseDots(const Model& model, const RowOfDots& row, int64_t count,
               tc::Interval<double>* out) {
  const SumBound<Reals> bound(model);
  for (int64_t next = 0; next < count; next += Reals::kLanes) {
    const int64_t j = std::min<int64_t>(next, count - Reals::kLanes);
    const Reals carried = LoadUpTo(row.carried, j, count);
    const auto dots = OpenSum<Reals>::OfProducts(
        Interval<Reals>::Around(Reals::Load(row.values + j), carried),
        Reals::Load(row.magnitudes + j) + carried, row.a_quantum, row.a_terms,
        Reals::Load(row.b_quanta + j), Reals::Load(row.b_terms + j));
    StoreInterval(dots.Close(bound), Own(out) + j);
  }
}

}  // namespace

const LineRoutines kLineRoutines = {AddTerms,   AddExactTerms, KeepExtremeOfAll,
                                    AddFactors, Dot,           CloseDots};

TC_END_LANES
