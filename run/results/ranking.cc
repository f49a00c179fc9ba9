#include "run/results/ranking.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "ops/space/invalid_cases.h"

namespace tc {
namespace {

// 0 is the worst.
int SlightnessOf(const Finding& finding) {
  const Verdict& verdict = finding.verdict;
  const bool is_of_values = verdict.property == Property::kAccuracy ||
                            verdict.property == Property::kDeterminism;
  if (finding.is_accounted_for) return 2;
  return !is_of_values || verdict.gross ? 0 : 1;
}

// Rounding differs from one dtype to another, but a fault of logic does not.
bool AreOffAlike(const Verdict& a, const Verdict& b) {
  const auto is_plain = [](const Verdict& verdict) {
    return verdict.relative_error > 0.1;
  };
  const auto are_near = [](double x, double y) {
    return x == y || std::abs(x - y) <= 0.05;
  };
  return (!is_plain(a) && !is_plain(b)) ||
         (are_near(a.relative_error, b.relative_error) &&
          are_near(a.ratio, b.ratio));
}

// Shrunk cases have only what their faults need, so these are taken for one.
bool ShowOneFault(const Finding& a, const Finding& b) {
  const auto traits = [](const Finding& finding) {
    const Case& c = finding.subject;
    const bool is_least = c.InputElements() <= 4 * std::ssize(c.inputs);
    const bool is_plain =
        !c.in_place && std::ranges::all_of(c.inputs, [](const Tensor& x) {
          return x.layout() == Layout();
        });
    return std::tuple(finding.input_class, finding.verdict.symptom, is_least,
                      is_plain, finding.is_steady(),
                      finding.beyond_mark.empty(),
                      std::string(RuleIn(finding.invalid.value_or(""))));
  };
  return a.verdict.FailsLike(b.verdict) && traits(a) == traits(b) &&
         AreOffAlike(a.verdict, b.verdict);
}

}  // namespace

void Rank(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, {}, [](const Finding& finding) {
    return std::pair(finding.input_class, SlightnessOf(finding));
  });
  for (size_t i = 0; i < findings.size(); ++i) {
    Finding& finding = findings[i];
    finding.same_as.reset();
    for (size_t first = 0; first < i && !finding.same_as; ++first) {
      const auto has_its_dtype = [&](const Finding& other) {
        return other.dtype == finding.dtype && other.same_as == first;
      };
      if (!findings[first].same_as && findings[first].dtype != finding.dtype &&
          ShowOneFault(findings[first], finding) &&
          std::ranges::none_of(std::span(findings).first(i), has_its_dtype)) {
        finding.same_as = first;
      }
    }
  }
}

}  // namespace tc
