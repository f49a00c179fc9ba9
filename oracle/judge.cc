#include "oracle/judge.h"

#include <cassert>

#include "oracle/integer.h"
#include "oracle/tier.h"

namespace tc {

Judgement Judge(const Expr& reference, const Contract& contract,
                const Tensor& output, Certainty certainty) {
  assert(reference.shape == output.shape());
  const Model model(reference, output.dtype(), contract);
  const bool integers = model.numbers == kSigned;
  const Tier tier = integers                  ? TierOf<IntegerArithmetic>()
                    : model.needs_long_double ? LongDoubleTier(model.numbers)
                                              : DoubleTier(model.numbers);
  const Screening screening = tier.screen(model, output);
  Judgement judgement = {.unjudged = screening.unjudged};
  if (screening.suspects.empty()) return judgement;
  const auto examine = integers || certainty == Certainty::kFastTier
                           ? tier.examine
                           : ExaminePrecisely;
  judgement.worst = examine(model, output, screening.suspects);
  if (judgement.worst) judgement.wrong = std::ssize(screening.suspects);
  return judgement;
}

Tensor ExactResult(const Expr& reference, DType dtype) {
  const Model model(reference, dtype, Contract());
  if (model.numbers != kSigned)
    return EvaluatePrecisely(model, reference.shape);
  Tensor result(dtype, reference.shape);
  Evaluator evaluator(IntegerArithmetic(model, {}), *model.root,
                      Demand::kEveryElement);
  ForEachValue(evaluator, result.size(), [&](int64_t i, Int128 value) {
    evaluator.arithmetic().Store(value, result, i);
  });
  return result;
}

}  // namespace tc
