#include "run/findings/seen_faults.h"

#include <algorithm>

#include "ops/space/invalid_cases.h"
#include "shrink/passes.h"

namespace tc {

void SeenFaults::Add(Finding finding, const Case& completed) {
  auto& list = finding.known ? result_.known : result_.findings;
  if (const std::optional<Mark>& mark = finding.mark) {
    seen_.push_back(
        {Fingerprint(space_, mark->needs, mark->accepted), true, list.size()});
  } else if (!finding.invalid) {
    seen_.push_back({Fingerprint(space_, completed, finding.verdict),
                     finding.known.has_value(), list.size()});
  }
  list.push_back(std::move(finding));
}

template <typename Predicate>
Finding* SeenFaults::Find(Predicate holds) const {
  for (const Seen& seen : seen_) {
    if (holds(seen.fingerprint, FindingOf(seen))) return &FindingOf(seen);
  }
  return nullptr;
}

bool SeenFaults::Has(Property property) const {
  const auto has_it = [&](const Finding& finding) {
    return finding.verdict.property == property;
  };
  return std::ranges::any_of(result_.findings, has_it) ||
         std::ranges::any_of(result_.known, has_it);
}

bool SeenFaults::HasKindOf(const Verdict& verdict) const {
  return Find([&](const Fingerprint&, const Finding& finding) {
           return verdict.FailsLike(finding.verdict);
         }) != nullptr;
}

double SeenFaults::LeastExcess(const Verdict& verdict) const {
  double least = -1;
  for (const Finding& finding : result_.known) {
    if (!finding.mark || !verdict.FailsLike(finding.verdict)) continue;
    const double most = finding.mark->MostExcess(space_.op());
    if (most < verdict.excess) least = std::max(least, most);
  }
  return least;
}

Finding* SeenFaults::MatchShrunk(const Case& shrunk, const Verdict& verdict) {
  const Fingerprint print(space_, shrunk, verdict);
  return Find([&](const Fingerprint& seen, const Finding& finding) {
    return !(finding.known && finding.intermittent) && finding.before.empty() &&
           seen.Explains(print) &&
           (!finding.mark || finding.mark->Excuses(space_, shrunk, verdict));
  });
}

Finding* SeenFaults::MatchGrown(const Search& search, const TryCase& try_case) {
  return Find([&](const Fingerprint&, const Finding& finding) {
    return finding.mark && finding.is_steady() &&
           finding.mark->ExcusesAsGrown(space_, search.best(), search.verdict(),
                                        try_case);
  });
}

// A tail that is skipped also loses a NaN, and that is no second fault. So if
// a seen fault has this form, see whether its kind of values fail here too.
Finding* SeenFaults::MatchInOtherValues(const Search& search,
                                        const TryCase& try_case) {
  constexpr int kTries = 30;
  const Fingerprint print(space_, search.best(), search.verdict());
  if ((print.size == Fingerprint::Size::kLeast &&
       space_.op().schema.elementwise && print.plain_layouts) ||
      IsLarge(space_.op(), search.best())) {
    return nullptr;
  }
  unsigned its_values = 0;
  const Finding* alike =
      Find([&](const Fingerprint& seen, const Finding& finding) {
        its_values = seen.unusual_values;
        if (!finding.is_steady() || !seen.HasFormOf(print)) return false;
        // Other values could show the known fault beside any new one. So they
        // must be plainer than those in hand.
        return !finding.mark || (its_values == 0 && print.unusual_values != 0);
      });
  for (int i = 0; alike != nullptr && i < kTries; ++i) {
    Case c = search.best();
    Choices choices(i, 1);
    space_.DrawValues(choices, c);
    if ((UnusualValues(c) & ~its_values) != 0) continue;
    const Verdict verdict = try_case(c);
    if (!verdict.FailsLike(search.verdict()) ||
        (search.verdict().gross && !verdict.gross))
      continue;
    Search other(space_, try_case, std::move(c), verdict, /*cautious=*/true);
    ShrinkCase(other);
    if (!Fingerprint(space_, other.best(), other.verdict()).HasFormOf(print))
      continue;
    if (Finding* seen = MatchShrunk(other.best(), other.verdict())) return seen;
    if (Finding* seen = MatchGrown(other, try_case)) return seen;
  }
  return nullptr;
}

Finding* SeenFaults::MatchHang(const Case& drawn) {
  return Find([&](const Fingerprint& seen, const Finding& finding) {
    if (seen.property != Property::kHang) return false;
    return !finding.mark ||
           (finding.is_steady() && finding.mark->MayApplyTo(space_, drawn));
  });
}

Finding* SeenFaults::MatchUnsteady(const Case& c, const Verdict& verdict) {
  return Find([&](const Fingerprint& seen, const Finding& finding) {
    return !finding.is_steady() && seen.property == verdict.property &&
           !(finding.mark &&
             finding.mark->IsExceededBy(space_.op(), c, verdict));
  });
}

// Invalid cases that break one rule and fail alike show one missing check.
Finding* SeenFaults::MatchInvalid(const std::string& how,
                                  const Verdict& verdict) {
  for (auto* list : {&result_.known, &result_.findings}) {
    for (Finding& seen : *list) {
      if (seen.invalid && RuleIn(*seen.invalid) == RuleIn(how) &&
          verdict.FailsLike(seen.verdict)) {
        return &seen;
      }
    }
  }
  return nullptr;
}

}  // namespace tc
