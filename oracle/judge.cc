#include "oracle/judge.h"

#include <cassert>

#include "base/work_meter.h"
#include "oracle/estimate.h"
#include "oracle/eval/integer.h"
#include "oracle/eval/tier.h"

namespace tc {

namespace {

Tier FastTier(const Model& model) {
  if (model.numbers == kSigned) return TierOf<IntegerArithmetic>();
  return model.needs_long_double ? LongDoubleTier(model.numbers)
                                 : DoubleTier(model.numbers);
}

bool FastTierIsExact(const Model& model) {
  return model.numbers == kSigned || model.copies_bits;
}

// The fast tier's own error is at most about 2^-11 of a bound. So where MPFR
// would take too long, an error of twice the bound stands without it.
std::optional<Mismatch> Confirm(const Model& model, const Tensor& output,
                                const Ints& suspects) {
  std::optional<Mismatch> mismatch;
  try {
    Metered("confirming an error of less than twice its bound",
            [&] { mismatch = ExaminePrecisely(model, output, suspects); });
  } catch (const Error&) {
    mismatch = FastTier(model).examine(model, output, suspects);
    if (mismatch && mismatch->excess < 2) throw;
  }
  return mismatch;
}

}  // namespace

Judgement Judge(const Expr& reference, const Contract& contract,
                const Tensor& output, Certainty certainty, bool finds_closest) {
  assert(reference.shape() == output.shape());
  const Model model(reference, output.dtype(), contract);
  const Tier tier = FastTier(model);
  const TierJudgement fast = tier.judge(model, output, finds_closest);
  Judgement judgement = {.unjudged = fast.unjudged, .closest = fast.closest};
  if (fast.suspects.empty()) return judgement;
  const auto examine =
      FastTierIsExact(model) || certainty == Certainty::kFastTier ? tier.examine
                                                                  : Confirm;
  judgement.worst = examine(model, output, fast.suspects);
  if (judgement.worst) judgement.wrong = std::ssize(fast.suspects);
  return judgement;
}

std::vector<ElementGrade> GradeElements(const Expr& reference,
                                        const Contract& contract,
                                        const Tensor& output) {
  const Model model(reference, output.dtype(), contract);
  return FastTier(model).grade(model, output);
}

Tensor ExactResult(const Expr& reference, DType dtype) {
  const Model model(reference, dtype, Contract());
  return FastTierIsExact(model) ? QuickResult(reference, dtype)
                                : EvaluatePrecisely(model, reference.shape());
}

Tensor QuickResult(const Expr& reference, DType dtype) {
  const Model model(reference, dtype, Contract());
  ExpectFastTier(reference, dtype);
  Tensor result(dtype, reference.shape());
  FastTier(model).compute(model, result);
  return result;
}

int64_t UnjudgedAmong(const Expr& reference, const Contract& contract,
                      DType dtype, const Ints& indices) {
  assert(std::ssize(indices) <= kBlock);
  if (indices.empty()) return 0;
  const Model model(reference, dtype, contract);
  return FastTier(model).count_unjudged(model, indices);
}

}  // namespace tc
