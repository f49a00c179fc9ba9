#include "props/checker.h"

#include <algorithm>

#include "ops/algorithms.h"
#include "ops/gradients.h"
#include "oracle/bundle.h"
#include "tensor/text.h"

namespace tc {
namespace {

// All ones is NaN in every float, which arithmetic spreads. The other is huge,
// which a maximum spreads. Inputs and outputs never share one, or copying past
// the end of both would not show.
constexpr std::byte kNanPoison{0xff};
constexpr std::byte kHugePoison{0x7b};
constexpr Poison kFirst = {kNanPoison, kHugePoison};
constexpr Poison kSecond = {kHugePoison, kNanPoison};

struct Place {
  size_t output;
  int64_t index;
};

// NaNs are all the same here.
std::optional<Place> FirstDifference(const CallResult& a, const CallResult& b) {
  for (size_t output = 0; output < a.outputs.size(); ++output) {
    const Tensor& x = a.outputs[output];
    const Tensor& y = b.outputs[output];
    if (x == y) continue;
    for (int64_t part = 0; part < PartCount(x); ++part) {
      const Scalar one = ReadScalar(x, part);
      const Scalar other = ReadScalar(y, part);
      if (std::isnan(one) && std::isnan(other)) continue;
      if (one != other || std::signbit(one) != std::signbit(other)) {
        return Place{output, part / PartCount(x.dtype())};
      }
    }
  }
  return std::nullopt;
}

std::string NameOf(const Op& op, const Case& c, Place place) {
  return ElementName(op.OutputName(place.output, c.inputs.size()),
                     c.outputs[place.output].shape, place.index);
}

// "y[0] was 1 and then 2"
std::string Change(const Op& op, const Case& c, const CallResult& a,
                   const CallResult& b, Place place) {
  return absl::StrCat(NameOf(op, c, place), " was ",
                      ElementText(a.outputs[place.output], place.index),
                      " and then ",
                      ElementText(b.outputs[place.output], place.index));
}

std::optional<Place> FirstUnwritten(const CallResult& first,
                                    const CallResult& second) {
  for (size_t output = 0; output < first.outputs.size(); ++output) {
    const Tensor& a = first.outputs[output];
    const int64_t size = Info(a.dtype()).bytes;
    for (int64_t i = 0; i < a.size(); ++i) {
      const std::byte* one = a.data() + i * size;
      const std::byte* other = second.outputs[output].data() + i * size;
      if (std::count(one, one + size, kFirst.outputs) == size &&
          std::count(other, other + size, kSecond.outputs) == size) {
        return Place{output, i};
      }
    }
  }
  return std::nullopt;
}

// A race shows only now and then, and a small case costs little to run again.
int CallsFor(const Contract& contract, const Case& c) {
  if (contract.device == "cpu") return 2;
  int64_t elements = c.InputElements();
  for (const Output& y : c.outputs) elements += ElementCount(y.shape);
  return elements <= 1 << 16 ? 6 : 3;
}

Verdict Stale(std::string message) {
  return Verdict::Failure(Property::kMemory, std::move(message),
                          MemoryFault::kStaleOutput);
}

}  // namespace

Verdict Checker::Check(const Case& c, Certainty certainty,
                       const Contract* instead) {
  contract_ = instead != nullptr ? instead : &space_.contract();
  const CallResult first = caller_.Call(c, kFirst);
  if (first.verdict) return *first.verdict;
  if (c.outputs.empty()) return {};
  std::optional<Verdict> verdict;
  for (int calls = CallsFor(space_.contract(), c); calls > 1; --calls) {
    const CallResult second = caller_.Call(c, kSecond);
    if (second.verdict) return *second.verdict;
    if (!FirstDifference(first, second)) continue;
    verdict = JudgeDifference(c, first, second, certainty);
    if (verdict->failed()) break;
  }
  return verdict ? *verdict : Judge(c, first, certainty);
}

std::vector<std::vector<Appraisal>> Checker::Appraise(const Case& c) {
  const Op& op = space_.op();
  const CallResult result = caller_.Call(c, kFirst);
  if (result.verdict || op.check) return {};
  std::vector<std::vector<Appraisal>> outputs;
  for (const Expr& y :
       UnderAlgorithm(op, c, space_.contract(), ReferencesOf(op, c))) {
    outputs.push_back(
        tc::Appraise(y, space_.contract(), result.outputs[outputs.size()]));
  }
  return outputs;
}

Verdict Checker::Judge(const Case& c, const CallResult& result,
                       Certainty certainty) const {
  return JudgeOutputs(space_.op(), *contract_, c, result.outputs, certainty,
                      /*finds_closest=*/true);
}

Verdict Checker::JudgeDifference(const Case& c, const CallResult& first,
                                 const CallResult& second,
                                 Certainty certainty) {
  const bool steady = contract_->deterministic;
  // An unsteady kernel could give a one-byte poison twice by chance, rightly.
  if (const auto place = FirstUnwritten(first, second);
      place &&
      (steady || JudgeUnsteady(c, first, second, certainty).failed())) {
    return Stale(NameOf(space_.op(), c, *place) + " was never written");
  }
  if (!steady) return JudgeUnsteady(c, first, second, certainty);
  if (auto verdict = ExplainDifference(c, first, second, certainty))
    return *verdict;
  return Verdict::Failure(
      Property::kDeterminism,
      "in two calls, " + Change(space_.op(), c, first, second,
                                *FirstDifference(first, second)));
}

// Nothing if the results are no function of the poison.
std::optional<Verdict> Checker::ExplainDifference(const Case& c,
                                                  const CallResult& first,
                                                  const CallResult& second,
                                                  Certainty certainty) {
  // An irregular order, which a kernel that counts its calls cannot follow.
  for (bool like_first : {false, true, true, true, false}) {
    const CallResult again = caller_.Call(c, like_first ? kFirst : kSecond);
    if (again.verdict) return again.verdict;
    if (FirstDifference(like_first ? first : second, again))
      return std::nullopt;
  }
  const CallResult other_outputs =
      caller_.Call(c, {kFirst.inputs, std::byte{0}});
  if (other_outputs.verdict) return other_outputs.verdict;
  const CallResult nan_outputs =
      caller_.Call(c, {kFirst.inputs, kSecond.outputs});
  if (nan_outputs.verdict) return nan_outputs.verdict;
  for (const CallResult* other : {&other_outputs, &nan_outputs}) {
    const auto place = FirstDifference(first, *other);
    if (place && !(c.in_place && place->output == 0)) {
      return Stale("its result depends on what its output held before: " +
                   Change(space_.op(), c, first, *other, *place));
    }
  }
  for (const CallResult* result : {&first, &second}) {
    Verdict verdict = Judge(c, *result, certainty);
    if (!verdict.failed()) continue;
    verdict.message += "\nit depends on memory outside the inputs' elements";
    return verdict;
  }
  return Verdict::Failure(
      Property::kMemory,
      "its result depends on memory outside its inputs' elements: " +
          Change(space_.op(), c, first, second,
                 *FirstDifference(first, second)),
      MemoryFault::kStrayRead);
}

Verdict Checker::JudgeUnsteady(const Case& c, const CallResult& first,
                               const CallResult& second, Certainty certainty) {
  Verdict one = Judge(c, first, certainty);
  Verdict other = Judge(c, second, certainty);
  if (!one.failed()) return other;
  if (!other.failed()) return one;
  // Atomic adds into an output that was never cleared.
  const CallResult cleared = caller_.Call(c, {kFirst.inputs, std::byte{0}});
  if (cleared.verdict || Judge(c, cleared, certainty).failed()) {
    return one;
  }
  return Stale("it is right only if its output starts as zeros: " +
               one.message);
}

Verdict JudgeOutputs(const Op& op, const Contract& contract, const Case& c,
                     const std::vector<Tensor>& outputs, Certainty certainty,
                     bool finds_closest) {
  Verdict verdict;
  for (const Tensor& output : outputs) verdict.elements += output.size();
  std::optional<WrongElement> wrong;
  int64_t wrong_count = 0;
  if (op.check) {
    wrong = op.check(c, contract, outputs);
  } else {
    const std::vector<Expr> references =
        UnderAlgorithm(op, c, contract, ReferencesOf(op, c));
    std::vector<Judgement> judgements =
        JudgeAll(references, contract, outputs, certainty, finds_closest);
    for (size_t i = 0; i < outputs.size(); ++i) {
      Judgement& judgement = judgements[i];
      if (judgement.closest.share > verdict.closest.share)
        verdict.closest = judgement.closest;
      verdict.unjudged += judgement.unjudged;
      wrong_count += judgement.wrong;
      if (judgement.worst && !wrong) wrong = {i, *std::move(judgement.worst)};
    }
    if (!wrong) wrong = CheckTies(op, c, contract, outputs);
  }
  if (!wrong) return verdict;
  const Mismatch& mismatch = wrong->mismatch;
  const Tensor& output = outputs[wrong->output];
  verdict.outcome = Verdict::Outcome::kFailed;
  verdict.symptom = mismatch.symptom;
  verdict.ulps = mismatch.ulps;
  verdict.excess = mismatch.excess;
  verdict.gross = mismatch.gross;
  verdict.wrong = wrong_count;
  verdict.index_of_worst = mismatch.index;
  verdict.message =
      absl::StrCat(ElementName(op.OutputName(wrong->output, c.inputs.size()),
                               output.shape(), mismatch.index),
                   " = ", ElementText(output, mismatch.index), ", but ",
                   mismatch.expectation);
  if (wrong_count > 1) {
    absl::StrAppend(&verdict.message, "; ", WithCommas(wrong_count), " of ",
                    WithCommas(verdict.elements), " elements are wrong");
  }
  return verdict;
}

}  // namespace tc
