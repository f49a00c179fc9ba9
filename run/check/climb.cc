#include "run/check/climb.h"

#include <absl/strings/str_cat.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <map>

#include "worker/protocol.h"

namespace tc {

namespace {

double SecondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace

bool Climb::is_over() const {
  const Counts& counts = result_.counts;
  return (!result_.findings.empty() && !task_.keeps_going) ||
         counts.cannot_run_here() ||
         (space_.is_large_only() && tried_ >= task_.cases);
}

bool Climb::owes_a_case() const {
  return space_.is_large_only() && tried_ == 0;
}

void Climb::Run() {
  // The time and the rungs go with the number of cases, unless a time is given.
  const double share = static_cast<double>(task_.cases) / kDefaultCases;
  const bool is_whole = task_.large_seconds || space_.is_large_only();
  const double budget = task_.large_seconds.value_or(
      kDefaultLargeSeconds * (is_whole ? std::max(share, 1.0) : share));
  if (budget == 0 && !space_.is_large_only()) return;
  std::vector<Rung> rungs =
      LadderFor(space_, Combine(task_.stream.seed, task_.first_case),
                std::clamp<int64_t>(task_.cases / kDefaultCases, 1, 1000));
  if (!is_whole && share < 1)
    rungs.resize(
        static_cast<size_t>(share * static_cast<double>(rungs.size())));

  // Limits make many rungs alike, and those would leave no time for the rest.
  constexpr int kMostAlike = 3;
  std::map<std::string, int> alike;
  const auto named = std::ranges::find(rungs, Rung::Kind::kNamed, &Rung::kind);
  const auto start = std::chrono::steady_clock::now();
  // A kernel that compiles for each shape is not charged for that, up to a
  // point.
  const auto left = [&] {
    return std::min(budget - spent_, 10 * budget - SecondsSince(start));
  };
  for (auto rung = rungs.begin(); rung != named && !is_over(); ++rung) {
    // The top is not left to the last second.
    if (2 * left() < budget && named[-1].kind == Rung::Kind::kTop)
      std::rotate(rung, named - 1, named);
    const auto outline = space_.OutlineOf(rung->choices(), task_.stream.dtype);
    if (!outline ||
        ++alike[absl::StrCat(outline->text, " ", rung->scale.span, " ",
                             IsSharp(rung->scale.values))] > kMostAlike)
      continue;
    // No rung may take the time of several cheap ones that follow.
    Try(*rung, rung->kind == Rung::Kind::kTop
                   ? std::max(left(), budget * 2 / 3)
                   : left() / (named - rung > 3 ? 3 : 1));
  }
  for (size_t i = 0; space_.is_large_only() && !is_over() && i < rungs.size();
       ++i) {
    if (rungs[i].kind != Rung::Kind::kUsual) break;
    Rung again = rungs[i];
    again.seed = Mix(again.seed);
    Try(again, left());
  }
  // Who names such a size has asked for it, so these have time of their own.
  const double end = spent_ + 6 * budget;
  for (auto rung = named; rung != rungs.end() && !is_over(); ++rung)
    Try(*rung, end - spent_);
}

std::vector<Climb::Level> Climb::LevelsOf(const Rung& rung) const {
  const Pace& pace = worker_.pace();
  const auto is_surely_quick = [&](const CaseSize& size, double most_work,
                                   double most_seconds) {
    return pace.is_known() ? size.work <= most_work &&
                                 pace.CallSeconds(size.work) < most_seconds
                           : size.work <= 16 * Pace::kLeastWork;
  };
  std::vector<Level> levels;
  for (Rung next = rung;; next = next.Smaller()) {
    const auto outline = space_.OutlineOf(next.choices(), task_.stream.dtype);
    if (!outline || (!levels.empty() &&
                     2 * outline->size.work > levels.back().outline.size.work))
      break;
    levels.push_back({next, *outline});
    // The pace is an average over all shapes, and says little of one.
    if (levels.size() == 1 ? is_surely_quick(outline->size, 1 << 18, 0.01)
                           : is_surely_quick(outline->size, 1 << 23, 0.1)) {
      break;
    }
  }
  std::ranges::reverse(levels);
  return levels;
}

double Climb::Try(const Rung& rung, double seconds) {
  if (seconds <= 0 && !owes_a_case()) {
    ++result_.counts.large.left_out;
    return 0;
  }
  const std::vector<Level> levels = LevelsOf(rung);
  if (levels.empty()) return 0;
  constexpr double kSecondsPerElement = 2e-8;
  const CaseSize& least = levels[0].outline.size;
  const double call =
      worker_.pace().overhead() + worker_.pace().CallSeconds(least.work);
  std::optional<Forecast> forecast = Forecast{
      call, 2 * call + judging_per_work_ * least.work +
                kSecondsPerElement * static_cast<double>(least.elements)};
  const double before = spent_;
  for (size_t i = 0; forecast && i < levels.size() && !is_over(); ++i) {
    if (spent_ - before + forecast->seconds > seconds && !owes_a_case()) {
      LeaveOut(levels.back(),
               "it would take too long; give large cases more time",
               rung.kind == Rung::Kind::kNamed);
      break;
    }
    forecast = Check(
        levels[i], i + 1 < levels.size() ? &levels[i + 1] : nullptr, *forecast);
  }
  return spent_ - before;
}

std::optional<Climb::Forecast> Climb::Check(const Level& level,
                                            const Level* next,
                                            const Forecast& forecast) {
  // With no smaller case, nothing says how long it should take.
  std::optional<double> limit = investigator_.TimeLimit(worker_);
  const double usual = limit.value_or(worker_.MostSeconds());
  if (owes_a_case() || 8 * forecast.call > usual)
    limit = owes_a_case() ? 10 * usual : 8 * forecast.call;
  ++tried_;
  const auto start = std::chrono::steady_clock::now();
  const Verdict verdict = worker_.RunLargeCase(
      task_.stream.dtype,
      {level.rung, next != nullptr,
       forecast.kernels_bytes + level.outline.stored_bytes},
      result_.counts, investigator_.certainty(), limit);
  const CheckTimes& times = verdict.times;
  const double took = SecondsSince(start) - times.setting_up - times.waiting;
  const double kernels_bytes = worker_.kernels_bytes();
  LookInto(level, verdict, limit);
  spent_ += SecondsSince(start) - times.setting_up - times.waiting;
  if (!verdict.passed()) return std::nullopt;

  // Where no sample is cheap, as in attention's gradient, judging takes longer
  // than elements explain, and grows with the work.
  const CaseSize& own = level.outline.size;
  const double rest = took - times.calls * times.call;
  const double usual_rest =
      std::min(rest, 0.3 + 3e-7 * static_cast<double>(own.elements));
  judging_per_work_ = (judging_per_work_ + (rest - usual_rest) / own.work) / 2;
  if (next == nullptr) return std::nullopt;

  const double more_work = next->outline.size.work / own.work;
  const double more_elements =
      static_cast<double>(next->outline.size.elements) /
      static_cast<double>(own.elements);
  const double overhead = std::min(worker_.pace().overhead(), times.call);
  const double call = overhead + (times.call - overhead) * more_work;
  return Forecast{call,
                  times.calls * call + usual_rest * more_elements +
                      (rest - usual_rest) * more_work,
                  kernels_bytes * more_work};
}

void Climb::LookInto(const Level& level, const Verdict& verdict,
                     std::optional<double> limit) {
  const auto draw = [&space = space_, rung = level.rung,
                     dtype = task_.stream.dtype] {
    Choices choices = rung.choices();
    return space.Draw(choices, dtype);
  };
  if (verdict.is_left_out())
    return LeaveOut(level, verdict.message,
                    verdict.outcome == Verdict::Outcome::kLacksMemory ||
                        level.rung.kind == Rung::Kind::kNamed);
  if (verdict.killed_from_outside)
    return LeaveOut(level, "its worker was killed, perhaps for lack of memory",
                    true);
  std::optional<SeenFailure> failure;
  if (verdict.failed()) {
    failure = {
        .subject = draw(),
        .verdict = verdict,
        .certainty = investigator_.certainty(),
        .had_whole_time_limit =
            limit.value_or(kInfinity) >= worker_.MostSeconds(),
        .history = worker_.history(),
        .index = (space_.is_large_only() ? 0 : task_.first_case + task_.cases) +
                 tried_ - 1};
    if (investigator_.IsSlowness(failure->subject, verdict, limit))
      return LeaveOut(level, verdict.message + ", and may only be slow", true);
  }
  LargeCounts& large = result_.counts.large;
  ++(verdict.passed() || verdict.failed() ? large.cases : large.unsupported);
  large.elements += verdict.elements;
  large.unjudged += verdict.unjudged;
  if (space_.is_large_only()) {
    result_.counts.Add(verdict);
    result_.counts.sensitivity.Add(verdict.sensitivity);
  }
  worker_.history().Add(
      1, [draw, is_held = level.outline.size.elements <= kElementLimit](
             int64_t, EarlierCases& cases) {
        if (is_held) cases.push_back({draw()});
      });
  if (failure) investigator_.Investigate(*failure);
}

void Climb::LeaveOut(const Level& level, const std::string& reason,
                     bool is_worth_telling) {
  ++result_.counts.large.left_out;
  const bool was_the_only_case =
      space_.is_large_only() && result_.counts.cases == 0;
  if ((!is_worth_telling && !was_the_only_case) ||
      std::exchange(has_told_, true))
    return;
  (was_the_only_case ? result_.doubts : result_.warnings)
      .push_back(absl::StrCat(
          Name(task_.stream.dtype), ": a case with ", level.outline.text,
          level.rung.scale.span > 0 ? " and rows far apart" : "",
          " was left out: ", reason));
}

}  // namespace tc
