#include "run/results/marks.h"

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <absl/strings/str_cat.h>
#include <algorithm>
#include <cstdlib>

#include "oracle/eval/grade.h"
#include "props/fingerprint.h"

namespace tc {
namespace {

// The same case gives much the same error, whatever computes it.
constexpr double kMostGrowthInOwnCase = 4;
// A baseline is a sample, and a run meets many more values than that.
constexpr double kMostGrowthOverBaseline = 16;
// A shrunk case alone understates its fault, since it stops just past the
// bound. This is where an error begins to count as gross.
constexpr double kMostGrowth = 1000;
// Shrinking can end at other sizes for one fault, but not this far apart.
constexpr int64_t kMostShrinkage = 4;
// Values with smaller exponents are all alike in being ordinary.
constexpr int kLeastTellingReach = 4;

// Where terms meet they may cancel, so no sample comes near the worst error.
double GrowthOf(const Op& op) {
  return op.schema.elementwise ? kMostGrowthOverBaseline : kMostGrowth;
}

// "1.5" or "1.5-2i"
std::vector<Scalar> PartsIn(const std::string& text) {
  std::vector<Scalar> parts;
  for (const char* next = text.c_str(); parts.size() < 2;) {
    char* end = nullptr;
    const Scalar part = std::strtold(next, &end);
    if (end == next || (!parts.empty() && *end != 'i')) break;
    parts.push_back(part);
    next = end;
    if (*next != '+' && *next != '-') break;
  }
  return parts;
}

// A mark may be from a release with other bounds. This gives its message the
// bound that is now allowed for the same result.
std::string WithBoundOf(const std::string& then, const std::string& now) {
  const auto split = [](const std::string& message) {
    const std::string text = message.substr(0, message.find_first_of(";\n"));
    return std::pair<std::string, std::string>(
        absl::StrSplit(text, " (allowed"));
  };
  const auto exact = [](const std::string& text) {
    return text.substr(std::min(text.find(", but "), text.size()));
  };
  const std::string values = split(then).first;
  const auto [values_now, bound] = split(now);
  if (exact(values) != exact(values_now)) return then;
  return bound.empty() ? values : absl::StrCat(values, " (allowed", bound);
}

// Reads back "y[0] = 2, but the exact result is 1 (allowed: +/- 3 ulp)".
std::optional<Mismatch> MismatchIn(const std::string& message, const Op& op,
                                   const Case& c) {
  const auto after = [&](const char* marker) -> std::string {
    const std::pair<std::string, std::string> halves =
        absl::StrSplit(message, absl::MaxSplits(marker, 1));
    return halves.second;
  };
  const std::string name = message.substr(0, message.find_first_of("[ "));
  size_t output = 0;
  while (output < c.outputs.size() &&
         op.schema.OutputName(output, c.inputs.size()) != name) {
    ++output;
  }
  const std::vector<Scalar> got = PartsIn(after(" = "));
  const std::vector<Scalar> exact = PartsIn(after("the exact result is "));
  if (output == c.outputs.size() || got.empty() || got.size() != exact.size())
    return std::nullopt;
  const DType dtype = *c.outputs[output].dtype;
  const Format* format = Info(dtype).format;
  const Scalar scale =
      exact.size() == 2 ? std::hypot(exact[0], exact[1]) : exact[0];
  const std::string allowed = after("(allowed: +/- ");
  Scalar radius = std::strtold(allowed.c_str(), nullptr);
  if (format != nullptr && absl::StrContains(allowed, " ulp)"))
    radius *= format->Ulp(static_cast<double>(scale));
  std::optional<Mismatch> worst;
  for (size_t i = 0; i < got.size(); ++i) {
    const bool is_right = (got[i] == exact[i] && got[i] != 0) ||
                          (std::isnan(got[i]) && std::isnan(exact[i]));
    if (is_right) continue;
    const Mismatch one = Measure(dtype, exact[i], radius, got[i], scale);
    if (!worst || one.excess > worst->excess) worst = one;
  }
  return worst;
}

bool NeedsAsMuch(const Mark& mark, const CaseSpace& space, const Case& shrunk,
                 const Verdict& verdict) {
  const Fingerprint own(space, mark.needs, mark.accepted);
  const Fingerprint later(space, shrunk, verdict);
  const std::optional<int> ordinary = mark.OrdinaryReach(space.op());
  // Among many values, which ones leave a slight error is a matter of luck.
  constexpr int64_t kMostTellingElements = 32;
  const bool values_tell =
      verdict.gross || own.elements <= kMostTellingElements;
  const bool is_more_ordinary = values_tell && ordinary &&
                                later.unusual_values == 0 &&
                                later.reach <= *ordinary;
  const bool needed_its_sign = mark.NeedsNegativeValues(space.op()) &&
                               later.unusual_values == 0 &&
                               !HasNegativeData(space.op(), shrunk);
  return own.Explains(later) && !is_more_ordinary && !needed_its_sign &&
         kMostShrinkage * later.elements >= own.elements;
}

// `to`, with floats that are that share of the way from those of `from`.
Case Between(const Case& from, Case to, double share) {
  for (size_t input = 0; input < to.inputs.size(); ++input) {
    Tensor& x = to.inputs[input];
    for (int64_t i = 0; Is(x.dtype(), kInexact) && i < PartCount(x); ++i) {
      const Scalar a = ReadPart(from.inputs[input], i);
      const Scalar b = ReadPart(x, i);
      if (a == b || !std::isfinite(a) || !std::isfinite(b)) continue;
      const Scalar value =
          a * b > 0 ? a * std::pow(b / a, Scalar{share}) : a + share * (b - a);
      WritePart(x, i, static_cast<double>(value));
    }
  }
  return to;
}

}  // namespace

std::optional<int> Mark::OrdinaryReach(const Op& op) const {
  const int reach = ValueReach(op, needs);
  if (UnusualValues(needs) != 0 || reach < 0) return std::nullopt;
  return reach < kLeastTellingReach ? -1 : reach / 2 - 1;
}

bool Mark::NeedsNegativeValues(const Op& op) const {
  return IsBeyondRounding(needs, accepted) && UnusualValues(needs) == 0 &&
         ValueReach(op, needs) < kLeastTellingReach &&
         HasNegativeData(op, needs);
}

double Mark::MostExcess(const Op& op) const {
  if (!baseline) return kMostGrowth * accepted.excess;
  return GrowthOf(op) * std::max(baseline->worst, accepted.excess);
}

bool Mark::IsExceededBy(const Op& op, const Case& c,
                        const Verdict& verdict) const {
  // At the end of the range, one ulp too many or too few is an infinity.
  if ((verdict.symptom == Symptom::kLostInfinity ||
       verdict.symptom == Symptom::kSpuriousInfinity) &&
      verdict.property == Property::kAccuracy && UnusualValues(needs) == 0 &&
      UnusualValues(c) != 0) {
    return false;
  }
  const bool was_gross = accepted.gross || (baseline && baseline->gross);
  if (verdict.gross && !was_gross) return true;
  return std::isfinite(verdict.excess) && verdict.excess > MostExcess(op);
}

bool Mark::Excuses(const CaseSpace& space, const Case& shrunk,
                   const Verdict& verdict) const {
  return NeedsAsMuch(*this, space, shrunk, verdict) &&
         !IsExceededBy(space.op(), shrunk, verdict);
}

bool Mark::ExcusesAsGrown(const CaseSpace& space, const Case& shrunk,
                          const Verdict& verdict,
                          const TryCase& try_case) const {
  // Over these steps a cancellation can lose all of f64's digits, at no more
  // than twice the error of the step before. Rounding makes that noisy.
  constexpr int kSteps = 64;
  constexpr double kMostGrowthInAStep = 16;
  const auto size_of = [](const Tensor& x) { return PartCount(x); };
  constexpr int64_t kLeastTellingFailures = 10;
  const bool is_past_baseline =
      baseline && baseline->small.failed >= kLeastTellingFailures &&
      verdict.excess > GrowthOf(space.op()) * baseline->worst_anywhere;
  if (is_past_baseline || !std::isfinite(verdict.excess) ||
      !std::ranges::equal(needs.inputs, shrunk.inputs, {}, size_of, size_of) ||
      !NeedsAsMuch(*this, space, shrunk, verdict)) {
    return false;
  }
  double most = std::max(accepted.excess, 1.0);
  for (int step = 1; step < kSteps; ++step) {
    Case c = Between(needs, shrunk, static_cast<double>(step) / kSteps);
    if (space.Complete(c)) continue;
    const double excess = try_case(c).excess;
    if (excess > kMostGrowthInAStep * most) return false;
    most = std::max(most, excess);
  }
  return verdict.excess <= kMostGrowthInAStep * most;
}

bool Mark::Covers(const CaseSpace& space, const Mark& other) const {
  const Op& op = space.op();
  if (baseline.has_value() != other.baseline.has_value()) return false;
  const auto covers = [](const SampleCounts& own, const SampleCounts& theirs) {
    return own.share() >= theirs.share() && own.wrong >= theirs.wrong;
  };
  const bool has_its_baseline =
      !baseline || (covers(baseline->small, other.baseline->small) &&
                    covers(baseline->large, other.baseline->large) &&
                    baseline->gross >= other.baseline->gross &&
                    baseline->worst >= other.baseline->worst);
  return has_its_baseline && Excuses(space, other.needs, other.accepted) &&
         OrdinaryReach(op) <= other.OrdinaryReach(op);
}

bool Mark::MayApplyTo(const CaseSpace& space, const Case& drawn) const {
  const Fingerprint own(space, needs, accepted);
  const Fingerprint other(space, drawn, accepted);
  const std::optional<int> ordinary = OrdinaryReach(space.op());
  const auto is_empty = [](const Fingerprint& print) {
    return print.size == Fingerprint::Size::kEmpty;
  };
  return (own.unusual_values & ~other.unusual_values) == 0 &&
         (!ordinary || other.reach > *ordinary) &&
         (!NeedsNegativeValues(space.op()) ||
          HasNegativeData(space.op(), drawn)) &&
         is_empty(own) == is_empty(other) &&
         kMostShrinkage * other.elements >= own.elements &&
         (own.plain_layouts || !other.plain_layouts);
}

std::optional<Mark> MarkOf(const Op& op, const CaseFile& file, const Case& c,
                           const Verdict& now) {
  const Found found = file.found.value_or(Found());
  if (!found.property.empty() && found.property != Name(now.property))
    return std::nullopt;
  Mark mark = {c, now, found.baseline};
  if (now.property != Property::kAccuracy) {
    if (!found.baseline) return mark;
    // Only the baseline says how wrong its results were.
    mark.accepted.excess = 0;
    mark.accepted.gross = false;
    if (mark.IsExceededBy(op, c, now)) return std::nullopt;
    return mark;
  }
  if (found.message.empty() ||
      found.message == now.message.substr(0, now.message.find('\n'))) {
    // Zeros are what a kernel gives that has stopped working altogether.
    mark.may_be_everywhere = !found.baseline && UnusualValues(c) == 0 &&
                             ValueReach(op, c) < 0 &&
                             !absl::StrContains(now.message, " = 0, but");
    return mark;
  }
  const std::optional<Mismatch> stored = MismatchIn(found.message, op, c);
  const std::optional<Mismatch> then =
      MismatchIn(WithBoundOf(found.message, now.message), op, c);
  const std::optional<Mismatch> again = MismatchIn(now.message, op, c);
  if (!stored || !then || !again) return mark;
  if (mark.baseline && std::isfinite(then->excess) &&
      then->excess > stored->excess && stored->excess > 0) {
    mark.baseline->worst *= then->excess / stored->excess;
    mark.baseline->worst_anywhere *= then->excess / stored->excess;
    mark.baseline->gross |= then->gross;
  }
  const bool is_worse =
      std::isfinite(again->excess)
          ? again->excess > kMostGrowthInOwnCase * std::max(then->excess, 1.0)
          : !then->gross;
  // What comes of chance differs from one call to the next.
  if (is_worse && !found.intermittent) return std::nullopt;
  mark.accepted.symptom = then->symptom;
  mark.accepted.excess = then->excess;
  mark.accepted.gross = then->gross;
  return mark;
}

}  // namespace tc
