#include "run/findings/tries.h"

#include <chrono>

namespace tc {
namespace {

// The least time that a call gets while we shrink. A hang is confirmed with the
// whole limit afterwards, and any other failure must not depend on the load.
constexpr double kSecondsWhileShrinkingAHang = 0.1;
constexpr double kSecondsWhileShrinking = 2;
constexpr double kMostSecondsOfHangs = 40;

}  // namespace

Verdict Tries::Afresh(const Case& c, const EarlierCases& before,
                      std::optional<double> seconds) {
  const auto run = [&] { return worker_.TryAfter(before, c, seconds).verdict; };
  const auto is_unsure = [](const Verdict& verdict) {
    return verdict.after_return || verdict.killed_from_outside;
  };
  Verdict verdict = run();
  // One that was killed from outside is not killed again.
  if (verdict.killed_from_outside) verdict = run();
  if (is_unsure(verdict) && !c.outputs.empty()) worker_.JudgeWithoutKernel(c);
  return verdict;
}

std::optional<Reproduced> Tries::Reproduce(const Case& c,
                                           const Verdict& expected,
                                           const EarlierCases& before) {
  constexpr int kLeastTries = 3;
  constexpr int kMostTries = 12;
  const auto start = std::chrono::steady_clock::now();
  const auto deadline = start + std::chrono::milliseconds(100);
  const auto deadline_of_large_case = start + std::chrono::seconds(5);
  const bool hangs = expected.property == Property::kHang;
  std::optional<Reproduced> reproduced;
  for (int i = 0; i < (hangs ? 1 : kMostTries); ++i) {
    if (i >= kLeastTries && std::chrono::steady_clock::now() > deadline) break;
    if (reproduced && c.InputElements() > kOrdinaryElements &&
        std::chrono::steady_clock::now() > deadline_of_large_case)
      break;
    Verdict verdict = Afresh(c, before);
    if (verdict.FailsLike(expected)) {
      if (!reproduced) reproduced = {std::move(verdict), i == 0};
    } else if (reproduced) {
      reproduced->every_time = false;
    }
  }
  return reproduced;
}

bool Tries::RecursHere(const Case& c, const Verdict& expected) {
  constexpr int kTries = 5;
  for (int i = 0; i < kTries; ++i) {
    if (worker_.Try(c, Certainty::kFastTier).FailsLike(expected)) return true;
  }
  return false;
}

double Tries::SecondsAmongHangs(const Worker& worker) {
  return worker.AmpleSeconds(kSecondsWhileShrinkingAHang);
}

double Tries::SecondsFor(Property property) const {
  return property == Property::kHang
             ? SecondsAmongHangs(worker_)
             : worker_.AmpleSeconds(kSecondsWhileShrinking);
}

TryCase Tries::Patiently(TryCase try_case) {
  return [this, try_case = std::move(try_case),
          patience = kMostSecondsOfHangs](const Case& c) mutable {
    if (patience <= 0 || stopped()) {
      ++refused_;
      return Verdict();
    }
    const auto start = std::chrono::steady_clock::now();
    Verdict verdict = try_case(c);
    const std::chrono::duration<double> took =
        std::chrono::steady_clock::now() - start;
    if (verdict.failed() && verdict.property == Property::kHang)
      patience -= took.count();
    return verdict;
  };
}

TryCase Tries::Quickly(Property property) {
  return Patiently([this, property](const Case& c) {
    return worker_.Try(c, Certainty::kFastTier, SecondsFor(property));
  });
}

TryCase Tries::Strictly() {
  return Patiently(
      [this](const Case& c) { return worker_.TryAfter({}, c).verdict; });
}

TrySequence Tries::InSequence(Property property) {
  return [this, property](const Sequence& sequence) -> SequenceOutcome {
    if (stopped()) {
      ++refused_;
      return {};
    }
    Worker::Stop stop =
        worker_.TryAfter(sequence.before, sequence.last, SecondsFor(property));
    return {std::move(stop.verdict), stop.index};
  };
}

}  // namespace tc
