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
// would take too long, an error of 1% past the bound stands without it.
std::optional<Mismatch> Confirm(const Model& model, const Tensor& output,
                                const Ints& suspects) {
  std::optional<Mismatch> mismatch;
  const auto examine = [&] {
    mismatch = ExaminePrecisely(model, output, suspects);
  };
  constexpr double kStepsWorthTrying = 5e8;
  const char* task = "confirming an error within 1% of its bound";
  try {
    Metered(task, examine, kStepsWorthTrying);
  } catch (const Error&) {
    mismatch = FastTier(model).examine(model, output, suspects);
    if (mismatch && mismatch->excess < 1.01) Metered(task, examine);
  }
  return mismatch;
}

// Gives consecutive blocks of the list, or with no list of all indices.
Selection InOrder(
    Demand demand, const Ints* list, int64_t count,
    const std::function<bool()>& is_out_of_time = [] { return false; }) {
  return {demand, [=, first = int64_t{0}]() mutable {
            const int64_t taken =
                is_out_of_time() ? 0 : std::min(count - first, kBlock);
            const int64_t begin = std::exchange(first, first + taken);
            return list ? Indices::Listed(list->data() + begin, taken)
                        : Indices::Range(begin, taken);
          }};
}

void AddTo(TierJudgement& whole, TierJudgement part) {
  whole.looked_at += part.looked_at;
  whole.unjudged += part.unjudged;
  whole.sensitivity.Add(part.sensitivity);
  whole.closest.Add(part.closest);
  whole.least_errors.Add(part.least_errors);
  if (whole.suspects.empty()) whole.suspects = std::move(part.suspects);
}

// Each must be rightly so, in a sample or not. They come in an order that
// spreads over the output, in case there is no time for all.
TierJudgement JudgeNonFinite(const Model& model, const Tensor& output,
                             double steps) {
  constexpr int64_t kMostListed = 1 << 22;
  Ints found;
  int64_t count = 0;
  if (!Is(output.dtype(), kInexact)) return {};
  WithReader(output, [&, parts = PartCount(output.dtype())](auto read) {
    for (int64_t part = 0, end = PartCount(output); part < end; ++part) {
      if (!std::isfinite(read(part)) && ++count <= kMostListed)
        found.push_back(part / parts);
    }
  });
  if (found.empty()) return {};
  Ints spread;
  const int64_t gap = std::ssize(found) / 64 + 1;
  for (int64_t i = 0; i < std::ssize(found); i += gap)
    spread.push_back(found[i]);
  for (int64_t i = 0; i < std::ssize(found); ++i) {
    if (i % gap != 0) spread.push_back(found[i]);
  }
  const WorkMeter& meter = *WorkMeter::Active();
  const Selection selection =
      InOrder(Demand::kSample, &spread, std::ssize(spread),
              [&, end = meter.spent() + steps] { return meter.spent() > end; });
  TierJudgement judgement =
      FastTier(model).judge(model, output, false, &selection, nullptr);
  if (judgement.suspects.empty())
    judgement.unjudged += count - judgement.looked_at;
  judgement.looked_at = count;
  return judgement;
}

// What a sample costs depends on what its elements share. So a coarse one comes
// first, and a finer one follows if that was cheap.
TierJudgement JudgeSample(const Model& model, const Tensor& output,
                          bool finds_closest, const Effort& effort,
                          double steps_for_all) {
  TierJudgement whole;
  const auto judge = [&](const Ints& steps) {
    Sample sample(output.shape(), steps, effort.landmarks);
    const Selection selection = {Demand::kSample,
                                 [&] { return sample.NextBlock(); }};
    const Temporaries pages;
    AddTo(whole, FastTier(model).judge(model, output, finds_closest, &selection,
                                       nullptr));
  };
  const WorkMeter& meter = *WorkMeter::Active();
  const double before = meter.spent();
  const Ints coarse =
      StepsFor(output.shape(), effort.for_sample / steps_for_all);
  judge(coarse);
  constexpr double kMostElements = 1 << 22;
  const Ints fine = FinerSteps(
      coarse, std::min(effort.for_sample / (meter.spent() - before) / 2,
                       kMostElements / static_cast<double>(whole.looked_at)));
  if (whole.suspects.empty() && fine != coarse) judge(fine);
  if (whole.suspects.empty())
    AddTo(whole, JudgeNonFinite(model, output, effort.for_sample));
  whole.looked_at = std::min(whole.looked_at, output.size());
  whole.unjudged = std::min(whole.unjudged, whole.looked_at);
  return whole;
}

TierJudgement JudgeWithin(const Effort& effort, const Expr& reference,
                          const Model& model, const Tensor& output,
                          bool finds_closest) {
  const double steps = StepsOfFastTier(reference, output.dtype());
  if (steps > effort.most_for_all)
    return JudgeSample(model, output, finds_closest, effort, steps);
  const Selection all = InOrder(Demand::kEveryElement, nullptr, output.size());
  const Temporaries pages;
  return FastTier(model).judge(model, output, finds_closest, &all, nullptr);
}

}  // namespace

Bounds BoundsOf(const Expr& reference, const Contract& contract, DType dtype) {
  const Model model(reference, dtype, contract);
  Bounds bounds;
  bounds.values = FastTier(model).bound(model, bounds.is_unjudged);
  return bounds;
}

Judgement Judge(const Expr& reference, const Contract& contract,
                const Tensor& output, Certainty certainty, bool finds_closest,
                const Effort* effort, const Bounds* known) {
  assert(reference.shape() == output.shape());
  const Model model(reference, output.dtype(), contract);
  const Tier tier = FastTier(model);
  const TierJudgement fast =
      effort ? JudgeWithin(*effort, reference, model, output, finds_closest)
             : tier.judge(model, output, finds_closest, nullptr,
                          known ? &known->values : nullptr);
  Judgement judgement = {.unjudged = fast.unjudged,
                         .closest = fast.closest,
                         .passed_over = output.size() - fast.looked_at,
                         .sensitivity = fast.sensitivity,
                         .least_errors = fast.least_errors};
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
                                        const Tensor& output,
                                        const Ints* some) {
  const Model model(reference, output.dtype(), contract);
  return FastTier(model).grade(model, output, some);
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
                      DType dtype, const Ints& indices, bool is_large) {
  assert(std::ssize(indices) <= kBlock);
  if (indices.empty()) return 0;
  const Model model(reference, dtype, contract);
  return FastTier(model).count_unjudged(
      model, indices, is_large ? Demand::kSample : Demand::kEveryElement);
}

double LooseShareOf(const Expr& reference, const Contract& contract,
                    DType dtype) {
  // Runs of neighbours share most of their work. Multiples of a large prime
  // fall in step with no axis.
  constexpr int64_t kRuns = 4;
  constexpr int64_t kStride = 2147483647;
  const int64_t size = reference.node()->size;
  if (size == 0) return 0;
  Ints sample = Iota(std::min(size, kBlock / 4));
  for (int64_t& i : sample) {
    if (size > std::ssize(sample)) i = (i % kRuns * kStride + i / kRuns) % size;
  }
  std::ranges::sort(sample);
  const Model model(reference, dtype, contract);
  const Temporaries pages;
  const bool is_cheap = StepsOfFastTier(reference, dtype) < 1e7;
  return FastTier(model).loose_share(model, sample,
                                     is_cheap || !GainsFromSampling({reference})
                                         ? Demand::kEveryElement
                                         : Demand::kSample);
}

}  // namespace tc
