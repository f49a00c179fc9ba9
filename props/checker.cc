#include "props/checker.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <chrono>
#include <cstring>

#include "ops/judging/judging.h"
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
// Both of those absorb a number that is added to them, and a device has no
// traps to notice that. So it gets one more call, between zeros.
constexpr Poison kZeros = {};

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
    constexpr int64_t kPartsInBlock = 4096;
    const int64_t size = Info(PartType(x.dtype())).bytes;
    for (int64_t part = 0; part < PartCount(x); ++part) {
      if (part % kPartsInBlock == 0 && part + kPartsInBlock <= PartCount(x) &&
          std::memcmp(x.data() + part * size, y.data() + part * size,
                      kPartsInBlock * size) == 0) {
        part += kPartsInBlock - 1;
        continue;
      }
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
  return ElementName(op.schema.OutputName(place.output, c.inputs.size()),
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
      if (*one == kFirst.outputs &&
          std::count(one, one + size, kFirst.outputs) == size &&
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

// Declining a case now does not undo what the kernel gave before.
std::optional<Verdict> IfFailed(const CallResult& result) {
  return result.verdict->failed() ? result.verdict : std::nullopt;
}

Verdict Stale(std::string message) {
  return Verdict::Failure(Property::kMemory, std::move(message),
                          MemoryFault::kStaleOutput);
}

// Of its first finite elements. It is never 0.
double GreatestMagnitude(const Tensor& y) {
  constexpr int64_t kMostRead = 1 << 16;
  double most = std::numeric_limits<double>::min();
  for (int64_t i = 0; i < std::min(PartCount(y), kMostRead); ++i) {
    if (const double value = ReadPart(y, i); std::isfinite(value))
      most = std::max(most, std::abs(value));
  }
  return most;
}

ResultRange RangeOf(double magnitude, DType dtype) {
  const Format* format = Info(dtype).format;
  // A model's results do reach the ends of narrower ranges.
  if (format == nullptr || format->max_exponent() < kF32.max_exponent())
    return ResultRange::kWithin;
  if (magnitude > format->max / 2 && magnitude < kInfinity)
    return ResultRange::kNearOverflow;
  return magnitude > 0 && magnitude < 256 * format->min_normal()
             ? ResultRange::kNearUnderflow
             : ResultRange::kWithin;
}

}  // namespace

CallResult Checker::Call(const Case& c, Poison poison) {
  return caller_.Call(c, poison,
                      !uses_traps_ ? Placement::kBetweenBands
                      : poison.inputs == kFirst.inputs ? Placement::kAtEnd
                                                       : Placement::kAtStart);
}

Verdict Checker::Check(const Case& c, const CheckOptions& options) {
  contract_ = options.instead != nullptr ? options.instead : &space_.contract();
  sampling_ = options.sampling;
  prediction_ = options.prediction;
  if (sampling_ == Sampling::kIfCheaper || IsLarge(space_.op(), c))
    return CheckLarge(c, options);
  try {
    return AloneIfNeeded(c, options,
                         [&] { return CheckWithTraps(c, options.certainty); });
  } catch (const LacksMemory& error) {
    if (!is_on_device_) throw;
    throw DeviceTrouble(absl::StrCat(
        "it has too little memory left for an ordinary case: ", error.what()));
  }
}

// Another worker's large case may have the device's memory for now.
template <typename Attempt>
Verdict Checker::AloneIfNeeded(const Case& c, const CheckOptions& options,
                               Attempt attempt) {
  try {
    return attempt();
  } catch (const LacksMemory&) {
    if (!is_on_device_) throw;
  }
  return CheckInMemory(c, options, /*needs_turn=*/true);
}

Verdict Checker::CheckInMemory(const Case& c, const CheckOptions& options,
                               bool needs_turn) {
  const auto start = std::chrono::steady_clock::now();
  memory_.Claim(MemoryToCall(space_, c), options.kernels_bytes, needs_turn);
  const std::chrono::duration<double> waited =
      std::chrono::steady_clock::now() - start;
  caller_.ExpectLargeCase(true);
  const auto give_back = absl::MakeCleanup([&] {
    caller_.ExpectLargeCase(false);
    memory_.Release();
  });
  Verdict verdict = CheckWithTraps(c, options.certainty);
  verdict.times.waiting = waited.count();
  return verdict;
}

Verdict Checker::CheckLarge(const Case& c, const CheckOptions& options) {
  using enum Verdict::Outcome;
  try {
    Verdict verdict = AloneIfNeeded(c, options, [&] {
      return CheckInMemory(c, options, /*needs_turn=*/false);
    });
    if (verdict.failed() && verdict.property == Property::kError &&
        SaysOutOfMemory(verdict.message) && IsLarge(space_.op(), c))
      throw LacksMemory(verdict.message.substr(0, verdict.message.find('\n')));
    return verdict;
  } catch (const LacksMemory& error) {
    return {.outcome = kLacksMemory, .message = error.what()};
  } catch (const std::bad_alloc&) {
    return {.outcome = kLacksMemory,
            .message = "there is not the memory to judge it"};
  } catch (const TooLarge& error) {
    return {.outcome = kTooMuchWork, .message = error.what()};
  }
}

Verdict Checker::CheckWithTraps(const Case& c, Certainty certainty) {
  uses_traps_ = true;
  Verdict verdict = CheckCalls(c, certainty);
  std::optional<Verdict> access = caller_.TakeStrayAccess();
  if (!access) return verdict;
  // Poison in the trap's place shows what came of the access, which says more.
  uses_traps_ = false;
  verdict = CheckCalls(c, certainty);
  if (verdict.failed()) return verdict;
  access->elements = verdict.elements;
  access->unjudged = verdict.unjudged;
  return *access;
}

void Checker::Exercise(const Case& c) {
  uses_traps_ = true;
  const bool goes_on = !Call(c, kFirst).verdict && !c.outputs.empty();
  for (int calls = CallsFor(space_.contract(), c); goes_on && calls > 1;
       --calls)
    Call(c, kSecond);
  if (goes_on && is_on_device_) Call(c, kZeros);
  caller_.TakeStrayAccess();
}

// Or a known fault of memory or determinism would excuse any result.
Verdict Checker::WithErrorOf(const Case& c, const CallResult& result,
                             Certainty certainty, Verdict failure) const {
  if (result.outputs.empty() || failure.wrong > 0) return failure;
  const Verdict judged = Judge(c, result, certainty);
  failure.elements = judged.elements;
  failure.unjudged = judged.unjudged;
  if (!judged.failed()) return failure;
  failure.wrong = judged.wrong;
  failure.excess = judged.excess;
  failure.gross = judged.gross;
  absl::StrAppend(&failure.message, "\n", judged.message);
  return failure;
}

Verdict Checker::CheckCalls(const Case& c, Certainty certainty) {
  const CallResult first = Call(c, kFirst);
  if (first.verdict) return WithErrorOf(c, first, certainty, *first.verdict);
  if (c.outputs.empty()) return {};
  std::optional<Verdict> verdict;
  for (int calls = CallsFor(space_.contract(), c); calls > 1; --calls) {
    const CallResult second = Call(c, kSecond);
    if (second.verdict && second.verdict->failed())
      return WithErrorOf(c, second, certainty, *second.verdict);
    if (second.verdict) break;  // What it did give is still judged.
    if (!FirstDifference(first, second)) continue;
    verdict = JudgeDifference(c, first, second, certainty);
    if (verdict->failed()) break;
  }
  if (!verdict) verdict = Judge(c, first, certainty);
  if (!is_on_device_ || verdict->failed()) return *verdict;
  const CallResult last = Call(c, kZeros);
  return last.verdict && last.verdict->failed()
             ? WithErrorOf(c, last, certainty, *last.verdict)
             : *verdict;
}

std::vector<std::vector<ElementGrade>> Checker::GradeElements(const Case& c) {
  uses_traps_ = false;
  const CallResult result = Call(c, kFirst);
  if (result.verdict) return {};
  return GradeCase(space_.op(), space_.contract(), c, result.outputs);
}

Verdict Checker::Judge(const Case& c, const CallResult& result,
                       Certainty certainty) const {
  return JudgeOutputs(space_.op(), *contract_, c, result.outputs, certainty,
                      /*finds_closest=*/true, sampling_, prediction_);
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
  // That holds two more results at once.
  constexpr double kMostBytesToExplain = 3e8;
  if (MemoryToCall(space_, c).outputs < kMostBytesToExplain) {
    if (auto verdict = ExplainDifference(c, first, second, certainty))
      return *verdict;
  }
  Verdict failure = Verdict::Failure(
      Property::kDeterminism,
      "in two calls, " + Change(space_.op(), c, first, second,
                                *FirstDifference(first, second)));
  for (const CallResult* result : {&first, &second})
    failure = WithErrorOf(c, *result, certainty, std::move(failure));
  return failure;
}

// Nothing if the results are no function of the poison.
std::optional<Verdict> Checker::ExplainDifference(const Case& c,
                                                  const CallResult& first,
                                                  const CallResult& second,
                                                  Certainty certainty) {
  // An irregular order, which a kernel that counts its calls cannot follow.
  for (bool like_first : {false, true, true, true, false}) {
    const CallResult again = Call(c, like_first ? kFirst : kSecond);
    if (again.verdict) return IfFailed(again);
    if (FirstDifference(like_first ? first : second, again))
      return std::nullopt;
  }
  const CallResult other_outputs = Call(c, {kFirst.inputs, std::byte{0}});
  if (other_outputs.verdict) return IfFailed(other_outputs);
  const CallResult nan_outputs = Call(c, {kFirst.inputs, kSecond.outputs});
  if (nan_outputs.verdict) return IfFailed(nan_outputs);
  for (const CallResult* other : {&other_outputs, &nan_outputs}) {
    const auto place = FirstDifference(first, *other);
    if (place && !InputUnder(space_.op(), c, place->output)) {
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
  const CallResult cleared = Call(c, {kFirst.inputs, std::byte{0}});
  if (cleared.verdict || Judge(c, cleared, certainty).failed()) {
    return one;
  }
  return Stale("it is right only if its output starts as zeros: " +
               one.message);
}

Verdict JudgeOutputs(const Op& op, const Contract& contract, const Case& c,
                     const std::vector<Tensor>& outputs, Certainty certainty,
                     bool finds_closest, Sampling sampling,
                     const Prediction* prediction) {
  Verdict verdict;
  for (const Tensor& output : outputs) verdict.elements += output.size();
  const auto [unjudged, wrong_count, wrong, closest, passed_over, sensitivity,
              least_errors] = JudgeCase(op, contract, c, outputs, certainty,
                                        finds_closest, sampling, prediction);
  verdict.elements -= passed_over;
  verdict.sensitivity = sensitivity;
  verdict.least_errors = least_errors;
  verdict.unjudged = unjudged;
  verdict.closest = closest;
  if (!wrong) return verdict;
  const Mismatch& mismatch = wrong->mismatch;
  const Tensor& output = outputs[wrong->output];
  verdict.outcome = Verdict::Outcome::kFailed;
  verdict.symptom = mismatch.symptom;
  verdict.ulps = mismatch.ulps;
  verdict.excess = mismatch.excess;
  if (mismatch.error > 0) {
    verdict.relative_error = mismatch.error / mismatch.magnitude;
    verdict.ratio =
        std::abs(ReadPart(output, mismatch.index * PartCount(output.dtype()))) /
        mismatch.magnitude;
    verdict.error_beside_output =
        mismatch.error /
        std::max(mismatch.magnitude, GreatestMagnitude(output));
  }
  verdict.result_range = RangeOf(mismatch.magnitude, output.dtype());
  verdict.gross = mismatch.gross;
  verdict.wrong = std::max<int64_t>(wrong_count, 1);
  verdict.index_of_worst = mismatch.index;
  verdict.message = absl::StrCat(
      ElementName(op.schema.OutputName(wrong->output, c.inputs.size()),
                  output.shape(), mismatch.index),
      " = ", ElementText(output, mismatch.index), ", but ",
      mismatch.expectation);
  if (wrong_count > 1) {
    absl::StrAppend(&verdict.message, "; ", WithCommas(wrong_count), " of ",
                    WithCommas(verdict.elements),
                    passed_over > 0 ? " sampled" : "", " elements are wrong");
  }
  return verdict;
}

}  // namespace tc
