// Passes over values.
#include <algorithm>
#include <deque>

#include "shrink/passes.h"
#include "tensor/text.h"

namespace tc {
namespace {

bool Same(Scalar a, Scalar b) {
  return (a == b || (std::isnan(a) && std::isnan(b))) &&
         std::signbit(a) == std::signbit(b);
}

// Whether the dtype holds it exactly.
bool Fits(Scalar value, DType dtype) {
  if (!Is(dtype, kInexact)) {
    return value == std::trunc(value) &&
           value >= static_cast<Scalar>(Least(dtype)) &&
           value <= static_cast<Scalar>(Greatest(dtype));
  }
  return !std::isfinite(value) ||
         Info(dtype).format->Round(static_cast<double>(value)) == value;
}

constexpr size_t kEveryInput = SIZE_MAX;

// Offers the case with each part v of one input, or of all, as change(v).
template <typename Change>
bool Replace(Search& search, size_t input, Change change) {
  if (search.exhausted()) return false;
  Case candidate = search.best();
  bool changed = false;
  for (size_t i = 0; i < candidate.inputs.size(); ++i) {
    if (input == kEveryInput
            ? !search.op().schema.operand(i, candidate.inputs.size()).is_data()
            : i != input)
      continue;
    Tensor& x = candidate.inputs[i];
    for (int64_t part = 0, count = PartCount(x); part < count; ++part) {
      const Scalar before = ReadScalar(x, part);
      const Scalar after = change(before);
      if (Same(before, after)) continue;
      if (!Fits(after, x.dtype())) return false;
      WriteScalar(x, part, after);
      changed = true;
    }
  }
  return changed && search.Consider(std::move(candidate));
}

// Sets ever smaller runs of an input's elements to one value.
void ClearRuns(Search& search, size_t input, Scalar value, int most_misses) {
  const Tensor& start = search.best().inputs[input];
  const int parts = PartCount(start.dtype());
  const int64_t cost = ValueCost(value);
  std::deque<std::pair<int64_t, int64_t>> runs = {{0, start.stored()}};
  for (int misses = 0;
       !runs.empty() && misses < most_misses && !search.exhausted();) {
    const auto [begin, end] = runs.front();
    runs.pop_front();
    Case candidate = search.best();
    Tensor& x = candidate.inputs[input];
    bool simpler = false;
    for (int64_t part = begin * parts; part < end * parts; ++part) {
      simpler = simpler ||
                ValueCost(ReadScalar(x, part)) > (part % parts == 0 ? cost : 0);
      WriteScalar(x, part, part % parts == 0 ? value : 0);
    }
    if (!simpler || search.Consider(std::move(candidate))) continue;
    ++misses;
    if (end - begin < 2) continue;
    runs.emplace_back(begin, (begin + end) / 2);
    runs.emplace_back((begin + end) / 2, end);
  }
}

Scalar WithDigits(Scalar value, int digits, Scalar (*round)(Scalar)) {
  if (value == 0 || !std::isfinite(value)) return value;
  const int shift = digits - 1 - std::ilogb(value);
  return std::copysign(
      std::ldexp(round(std::ldexp(std::abs(value), shift)), -shift), value);
}

// Steps of an exponent toward 0, boldest first.
std::vector<int> ExponentSteps(Scalar value) {
  std::vector<int> steps;
  if (value == 0 || !std::isfinite(value)) return steps;
  for (int step = -std::ilogb(value); step != 0; step /= 2)
    steps.push_back(step);
  return steps;
}

std::vector<Scalar> SimplerValues(Scalar value, DType dtype) {
  std::vector<Scalar> simpler = {
      0, 1, -1, 2, std::abs(value), std::trunc(value)};
  if (const Format* format = Info(dtype).format; std::isinf(value)) {
    simpler.push_back(std::copysign(PowerOfTwo(format->max_exponent()), value));
  }
  for (int digits : {1, 2, 3, 4, 6, 8, 11, 16, 24, 32, 48}) {
    simpler.push_back(WithDigits(value, digits, floorl));
    simpler.push_back(WithDigits(value, digits, ceill));
    // A power of two and one more digit, as just past what a format holds.
    if (digits > 4 && std::isfinite(value) && value != 0) {
      const Scalar power = WithDigits(value, 1, floorl);
      simpler.push_back(power + std::ldexp(power, -digits));
    }
  }
  for (int step : ExponentSteps(value)) {
    const Scalar scaled = std::ldexp(value, step);
    simpler.push_back(Is(dtype, kInexact) ? scaled : std::trunc(scaled));
  }
  const int64_t cost = ValueCost(value);
  std::erase_if(simpler, [&](Scalar v) {
    return ValueCost(v) >= cost || !Fits(v, dtype);
  });
  std::ranges::sort(simpler, {},
                    [](Scalar v) { return std::pair(ValueCost(v), v); });
  simpler.erase(std::unique(simpler.begin(), simpler.end(), Same),
                simpler.end());
  return simpler;
}

std::vector<Scalar> DistinctValues(const Tensor& x, size_t most) {
  std::vector<Scalar> values;
  for (int64_t part = 0; part < PartCount(x) && values.size() < most; ++part) {
    const Scalar value = ReadScalar(x, part);
    if (std::ranges::none_of(values,
                             [&](Scalar v) { return Same(v, value); })) {
      values.push_back(value);
    }
  }
  return values;
}

Scalar GreatestFinite(const Case& c, size_t input) {
  Scalar greatest = 0;
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    if (input != kEveryInput && i != input) continue;
    for (int64_t part = 0; part < PartCount(c.inputs[i]); ++part) {
      const Scalar size = std::abs(ReadScalar(c.inputs[i], part));
      if (std::isfinite(size)) greatest = std::max(greatest, size);
    }
  }
  return greatest;
}

// Changes that keep the values' relations to each other.
void SimplifyTogether(Search& search, size_t input) {
  Replace(search, input, [](Scalar v) { return v == 0 ? 0 : std::abs(v); });
  Replace(search, input, [](Scalar v) { return v == 0 ? 0 : -v; });
  const auto scale = [&](int step) {
    return Replace(search, input,
                   [&](Scalar v) { return std::ldexp(v, step); });
  };
  while (std::ranges::any_of(
      ExponentSteps(GreatestFinite(search.best(), input)), scale)) {
  }
  for (int digits : {1, 2, 4, 8, 12, 16, 24, 36}) {
    if (Replace(search, input,
                [&](Scalar v) { return WithDigits(v, digits, floorl); }))
      break;
  }
}

// Offers the case with shorter periods for the inputs that store at least that
// many values. Each input has another, so that they do not repeat in step.
bool Repeat(Search& search, std::initializer_list<int64_t> periods,
            size_t only = kEveryInput) {
  constexpr int64_t kLeastElements = 1 << 14;
  if (search.exhausted()) return false;
  const Case& best = search.best();
  Case candidate = {best.op, best.attrs, {}, best.outputs, best.in_place};
  bool changed = false;
  for (size_t i = 0; i < best.inputs.size(); ++i) {
    const Tensor& x = best.inputs[i];
    const int64_t period = periods.begin()[i % periods.size()];
    if ((only != kEveryInput && only != i) || x.size() < kLeastElements ||
        x.stored() <= period ||
        (KindsOf(x.shape(), x.dtype(), x.layout(), {}) & kExpanded) != 0) {
      candidate.inputs.push_back(x);
      continue;
    }
    candidate.inputs.push_back(Repeating(x, x.shape(), period));
    candidate.inputs.back().layout() = x.layout();
    changed = true;
  }
  return changed && search.Consider(std::move(candidate));
}

}  // namespace

void RepeatValues(Search& search) {
  if (Repeat(search, {1021, 1031, 1033, 1039})) return;
  for (size_t i = 0; i < search.best().inputs.size(); ++i) {
    if (!Repeat(search, {1021, 1031, 1033, 1039}, i))
      Repeat(search, {16381, 16369, 16363, 16361}, i);
  }
}

void ShortenPeriods(Search& search) {
  for (size_t i = 0; i < search.best().inputs.size(); ++i) {
    for (const int64_t period : {1, 3, 7, 31, 127}) {
      if (!search.best().inputs[i].repeats() || Repeat(search, {period}, i))
        break;
    }
  }
}

void ClearValues(Search& search) {
  const Form form = FormOf(search.best());
  for (size_t input = 0; input < form.shapes.size(); ++input) {
    const Domain domain = search.space().DomainOf(form, input);
    if (ElementCount(form.shapes[input]) == 0) continue;
    const auto nearest = [&](int value) {
      return Is(domain.dtype(), kInexact)
                 ? domain.Conform(static_cast<double>(value))
                 : static_cast<Scalar>(domain.Conform(Int128{value}));
    };
    ClearRuns(search, input, nearest(0), 1);
    ClearRuns(search, input, nearest(1), 1);
    ClearRuns(search, input, nearest(0), 96);
    ClearRuns(search, input, nearest(1), 32);
  }
}

void SimplifyValues(Search& search) {
  const size_t inputs = search.best().inputs.size();
  if (inputs > 1) SimplifyTogether(search, kEveryInput);
  const size_t most = search.best().InputElements() > 1000 ? 4 : 24;
  for (size_t input = 0; input < inputs; ++input) {
    const DType dtype = search.best().inputs[input].dtype();
    SimplifyTogether(search, input);
    for (Scalar value : DistinctValues(search.best().inputs[input], most)) {
      // Equal values change together, since their tie may be the point.
      const auto become = [&](Scalar simpler) {
        const auto change = [&](Scalar v) {
          return Same(v, value) ? simpler : v;
        };
        if (!Replace(search, input, change) &&
            !(inputs > 1 && Replace(search, kEveryInput, change))) {
          return false;
        }
        value = simpler;
        return true;
      };
      while (std::ranges::any_of(SimplerValues(value, dtype), become)) {
      }
    }
  }
}

void MoveValuesForward(Search& search) {
  constexpr size_t kMostMoved = 4;
  for (size_t input = 0; input < search.best().inputs.size(); ++input) {
    const Tensor& start = search.best().inputs[input];
    if (start.repeats()) continue;
    const int64_t size = Info(start.dtype()).bytes;
    const int64_t common = MajorityElement(start);
    Ints places;
    for (int64_t i = 0; i < start.size() && places.size() <= kMostMoved; ++i) {
      if (!SameElement(start, i, common)) places.push_back(i);
    }
    if (places.size() > kMostMoved) continue;
    for (int64_t place : places) {
      for (int64_t to : {int64_t{0}, int64_t{1}, int64_t{2}, place % 8,
                         place % 64, place / 2}) {
        if (to >= place) continue;
        Case candidate = search.best();
        std::byte* data = candidate.inputs[input].data();
        std::swap_ranges(data + to * size, data + (to + 1) * size,
                         data + place * size);
        if (search.Consider(std::move(candidate))) break;
      }
    }
  }
}

}  // namespace tc
