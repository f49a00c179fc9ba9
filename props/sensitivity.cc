#include "props/sensitivity.h"

#include <algorithm>

#include "oracle/bundle.h"
#include "props/checker.h"
#include "props/mutants.h"
#include "tensor/elements.h"

namespace tc {
namespace {

bool HaveEqualValues(const Tensor& a, const Tensor& b) {
  for (int64_t part = 0, count = PartCount(a); part < count; ++part) {
    const Scalar one = ReadScalar(a, part);
    const Scalar other = ReadScalar(b, part);
    if (one != other && !(std::isnan(one) && std::isnan(other))) return false;
  }
  return true;
}

}  // namespace

void TestSensitivity(const CaseSpace& space, const Case& c,
                     const Verdict& verdict, Sensitivity& sensitivity) {
  if (verdict.elements == 0) return;
  // That was tested as it was judged.
  if (IsLarge(space.op(), c)) return sensitivity.Add(verdict.sensitivity);
  using enum Sensitivity::Seen;
  std::vector<DType> dtypes;
  dtypes.reserve(c.outputs.size());
  for (const Output& y : c.outputs) dtypes.push_back(*y.dtype);
  const bool can_double =
      std::ranges::count(dtypes, boolean) < std::ssize(dtypes);
  if (sensitivity.zeros == kCaught &&
      (sensitivity.doubled == kCaught || !can_double)) {
    return;
  }
  // Not the kernel's own results, which may be those very zeros.
  const std::vector<Tensor> right =
      ResultsOf(ReferencesOf(space.op(), c), dtypes, QuickResult);
  const auto test = [&](Sensitivity::Seen& seen, const auto& spoil) {
    if (seen == kCaught) return;
    std::vector<Tensor> wrong = right;
    for (Tensor& y : wrong) y = spoil(y);
    if (std::ranges::equal(right, wrong, HaveEqualValues)) return;
    seen = JudgeOutputs(space, c, wrong, Certainty::kFastTier).failed()
               ? kCaught
               : kPassed;
  };
  test(sensitivity.zeros, [](const Tensor& y) {
    // A lost NaN is caught under any bound, so it would show nothing.
    return Is(y.dtype(), kInexact) ? Scaled(y, -1)
                                   : Tensor(y.dtype(), y.shape());
  });
  test(sensitivity.doubled, [](const Tensor& y) { return Scaled(y, 1); });
}

}  // namespace tc
