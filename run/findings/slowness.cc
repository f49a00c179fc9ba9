#include "run/findings/slowness.h"

#include <algorithm>
#include <bit>
#include <optional>
#include <vector>

#include "shrink/edits.h"
#include "worker/pace.h"

namespace tc {

namespace {

// With its longest dim about an eighth as long, or else half.
std::optional<Case> Smaller(const CaseSpace& space, const Case& c) {
  std::vector<Dim> dims = DimsOf(space, c);
  std::ranges::stable_sort(dims, std::greater(), &Dim::extent);
  for (const Dim& dim : dims) {
    for (const int64_t times : {8, 2}) {
      const auto count =
          static_cast<int64_t>(std::bit_floor<uint64_t>(dim.extent / times));
      if (count == 0) continue;
      Case smaller = Shortened(space, c, dim, 0, count);
      try {
        if (space.Repair(smaller) && !space.Complete(smaller)) return smaller;
      } catch (const Error&) {
        continue;  // Its shapes do not fit together.
      }
    }
  }
  return std::nullopt;
}

}  // namespace

bool IsMerelySlow(const CaseSpace& space, Worker& worker, const Case& c,
                  double seconds) {
  // Caches make a larger case slower than its size says.
  constexpr double kMostSurprise = 8;
  const auto work_of = [&](const Case& one) {
    return SizeOf(space.op(), one).work;
  };
  if (work_of(c) < Pace::kLeastWork) return false;
  std::vector<Case> smaller;
  while (smaller.empty() ||
         work_of(smaller.back()) >
             std::max(work_of(c) / 4096, Pace::kLeastWork / 8)) {
    std::optional<Case> next =
        Smaller(space, smaller.empty() ? c : smaller.back());
    if (!next) break;
    smaller.push_back(*std::move(next));
  }
  // Nothing says how long it should take.
  if (smaller.empty()) return IsLarge(space.op(), c);
  double seconds_per_work = 0;
  for (; !smaller.empty(); smaller.pop_back()) {
    const double work = work_of(smaller.back());
    if (kMostSurprise * seconds_per_work * work >= seconds) return true;
    const Verdict verdict =
        worker.Try(smaller.back(), Certainty::kFastTier, seconds);
    if (verdict.failed() && verdict.property == Property::kHang)
      return seconds_per_work == 0 && IsLarge(space.op(), smaller.back());
    seconds_per_work = (verdict.times.call - worker.pace().overhead()) / work;
  }
  return kMostSurprise * seconds_per_work * work_of(c) >= seconds;
}

}  // namespace tc
