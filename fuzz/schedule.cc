#include "fuzz/schedule.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace tc {
namespace {

// A shorter turn would go on starting up. A longer one would lose much to a
// kill, and keep jobs from seeing each other's inputs.
constexpr double kLeastSeconds = 0.02;
constexpr double kMostSeconds = 15;
// One that yields nothing still gets some, since a fault needs no new feature.
constexpr double kMostWeight = 8;

}  // namespace

Schedule::Schedule(const std::vector<uint64_t>& first_turns, double seconds,
                   int jobs) {
  accounts_.reserve(first_turns.size());
  for (const uint64_t turn : first_turns) accounts_.push_back({turn});
  const double share =
      seconds * jobs /
      static_cast<double>(std::max<size_t>(accounts_.size(), 1));
  first_seconds_ = std::clamp(share / 4, kLeastSeconds, 2.0);
  most_seconds_ = std::clamp(share / 2, kLeastSeconds, kMostSeconds);
}

std::optional<Schedule::Turn> Schedule::Next() {
  const auto next =
      std::ranges::min_element(accounts_, {}, [](const Account& a) {
        return std::tuple(a.retired, a.running, a.charged, a.first_turn);
      });
  if (next == accounts_.end() || next->retired) return std::nullopt;
  ++next->running;
  return Turn{static_cast<size_t>(next - accounts_.begin()),
              std::clamp(next->spent, first_seconds_, most_seconds_)};
}

void Schedule::Finish(const Turn& turn, double seconds, int64_t new_features) {
  Account& account = accounts_[turn.task];
  --account.running;
  const double yield =
      static_cast<double>(new_features) / std::max(seconds, kLeastSeconds);
  const double weight = std::min(1 + std::log2(1 + yield), kMostWeight);
  account.charged += seconds / weight;
  account.spent += seconds;
}

}  // namespace tc
