#include "run/findings/input_class.h"

#include <algorithm>
#include <cmath>

#include "gen/structure/structure.h"
#include "ops/core/validate.h"
#include "shrink/edits.h"

namespace tc {
namespace {

using enum InputClass;

// Counts of tokens and the like are far below this.
constexpr double kMostOrdinaryInteger = 1 << 24;

InputClass ClassOfValue(double value, const Domain& ordinary) {
  if (!Is(ordinary.dtype(), kInexact))
    return std::abs(value) > kMostOrdinaryInteger ? kHuge : kOrdinary;
  if (ordinary.Contains(value)) return kOrdinary;
  if (!std::isfinite(value)) return kNonFinite;
  return std::abs(value) > 1 ? kHuge : kTiny;
}

// Of a failure whose inputs have nothing extreme.
InputClass ClassOfResult(const Verdict& verdict) {
  if (verdict.property != Property::kAccuracy) return kOrdinary;
  if (verdict.symptom == Symptom::kLostNan) return kNonFinite;
  if (verdict.result_range == ResultRange::kNearOverflow) return kHuge;
  return verdict.result_range == ResultRange::kNearUnderflow ? kTiny
                                                             : kOrdinary;
}

// Each of these three returns whether the case had what it takes out.

bool RemoveValues(const CaseSpace& space, InputClass kind, Case& c) {
  // Such a contract has drawn nothing else, and its examples are the user's.
  if (space.contract().values == "ordinary") return false;
  const Form form = FormOf(c);
  bool had = false;
  for (size_t input = 0; input < c.inputs.size(); ++input) {
    Tensor& x = c.inputs[input];
    const bool is_whole = !Is(x.dtype(), kInexact);
    if (is_whole &&
        !space.op().schema.operand(input, c.inputs.size()).is_data())
      continue;
    Domain ordinary = space.DomainOf(form, input);
    ordinary.KeepOrdinary();
    for (int64_t i = 0, count = PartCount(x); i < count; ++i) {
      const double value = ReadPart(x, i);
      if (ClassOfValue(value, ordinary) != kind) continue;
      had = true;
      // Its sign and its digits may be what the fault needs.
      const double mild =
          std::isfinite(value) ? std::scalbn(value, -std::ilogb(value)) : 1;
      WriteScalar(x, i, is_whole ? std::trunc(mild) : ordinary.Conform(mild));
    }
  }
  return had;
}

bool RemoveEmptiness(const CaseSpace& space, Case& c) {
  const auto is_empty = [](const Output& y) {
    return ElementCount(y.shape) == 0;
  };
  bool had = std::ranges::any_of(c.outputs, is_empty);
  for (const Structure& structure : space.op().values.structures)
    had |= HasEmptySegment(structure, c.inputs);
  for (Tensor& x : c.inputs) {
    if (x.size() > 0) continue;
    had = true;
    Shape shape = x.shape();
    std::ranges::replace(shape, 0, 1);
    if (ElementCount(shape) <= kElementLimit) x = Tensor(x.dtype(), shape);
  }
  return had;
}

bool RemoveRanksBelow(int least, const Op& op, Case& c) {
  const int added = least - c.inputs[0].rank();
  bool had = false;
  for (size_t input = 0; input < c.inputs.size(); ++input) {
    Tensor& x = c.inputs[input];
    if (!op.schema.operand(input, c.inputs.size()).is_ranked() ||
        x.rank() >= least || !x.layout().strides.empty())
      continue;
    had = true;
    Shape shape = x.shape();
    shape.insert(shape.begin(), least - x.rank(), 1);
    x = WithShape(x, std::move(shape));
  }
  for (const AttrSpec& spec : op.schema.attrs) {
    if (!had || added <= 0) break;
    auto& value = c.attrs.at(spec.name).value;
    if (spec.kind == AttrKind::kAxis) std::get<int64_t>(value) += added;
    if (spec.kind != AttrKind::kAxes) continue;
    for (int64_t& axis : std::get<Ints>(value)) axis += added;
  }
  return had;
}

// After its shapes have changed. Returns false if it cannot be made valid.
bool Refit(const CaseSpace& space, Case& c) {
  try {
    Adapt(space, c, /*groups=*/1);
    FitCotangents(space.op(), c);
    Case bare = {c.op, c.attrs, c.inputs};
    NormalizeUnjudged(bare);
    c.attrs = bare.attrs;
  } catch (const Error&) {
    return false;
  }
  return !space.Complete(c);
}

}  // namespace

InputClass InputClassOf(const CaseSpace& space, const Case& c,
                        const Verdict& verdict, const TryCase& try_case) {
  Case rest = c;
  const auto still_fails = [&] {
    return try_case && try_case(rest).FailsLike(verdict);
  };
  for (const InputClass kind : {kNonFinite, kHuge, kTiny}) {
    if (RemoveValues(space, kind, rest) &&
        (space.Complete(rest) || !still_fails()))
      return kind;
  }
  const auto has_changed = [&, before = rest] {
    return rest.InputElements() > before.InputElements();
  };
  if (RemoveEmptiness(space, rest) &&
      !(has_changed() && Refit(space, rest) && still_fails()))
    return kEmpty;
  const int most_rank =
      std::min(space.contract().rank[1], space.op().schema.ranks[1]);
  if (most_rank >= 1 && RemoveRanksBelow(1, space.op(), rest) &&
      !(Refit(space, rest) && still_fails()))
    return kLowRank;
  // A kernel may refuse a vector, but a wrong result for one is ordinary.
  const bool wants_matrix = verdict.property == Property::kError && try_case &&
                            most_rank >= 2 &&
                            RemoveRanksBelow(2, space.op(), rest) &&
                            Refit(space, rest) && !still_fails();
  return wants_matrix ? kLowRank : ClassOfResult(verdict);
}

bool IsLeftOutByOrdinaryValues(const CaseSpace& space, Case c,
                               const Verdict& verdict, InputClass input_class) {
  if (!IsOfExtremeValues(input_class)) return false;
  // Such a contract leaves an exact result of NaN unjudged.
  if (ClassOfResult(verdict) == kNonFinite) return true;
  return Is(c.inputs[0].dtype(), kInexact) &&
         RemoveValues(space, input_class, c);
}

}  // namespace tc
