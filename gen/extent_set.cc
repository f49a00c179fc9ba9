#include "gen/extent_set.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace tc {

ExtentSet::ExtentSet(int64_t least, int64_t most, int64_t step)
    : most_(std::min(most, kShapeLimit)),
      step_(std::min(step, kShapeLimit + 1)) {
  least_ = (std::min(least, kShapeLimit + 1) + step_ - 1) / step_ * step_;
}

ExtentSet::ExtentSet(const DimLimits& limits)
    : ExtentSet(limits.min, limits.max, limits.multiple) {
  if (limits.in.empty()) return;
  Ints listed = limits.in;
  std::erase_if(listed, [&](int64_t extent) { return !Contains(extent); });
  std::ranges::sort(listed);
  listed.erase(std::unique(listed.begin(), listed.end()), listed.end());
  listed_ = std::move(listed);
}

ExtentSet ExtentSet::Intersect(const ExtentSet& other) const {
  ExtentSet both(
      std::max(least_, other.least_), std::min(most_, other.most_),
      SaturatingProduct(step_ / std::gcd(step_, other.step_), other.step_));
  both.listed_ = listed_ ? listed_ : other.listed_;
  if (both.listed_) {
    std::erase_if(*both.listed_, [&](int64_t extent) {
      return !Contains(extent) || !other.Contains(extent);
    });
  }
  return both;
}

ExtentSet ExtentSet::DividedBy(int64_t factor) const {
  const ExtentSet multiples = Intersect(ExtentSet(0, kShapeLimit, factor));
  ExtentSet result((multiples.least_ + factor - 1) / factor,
                   multiples.most_ / factor,
                   std::max<int64_t>(multiples.step_ / factor, 1));
  result.listed_ = multiples.listed_;
  if (result.listed_) {
    for (int64_t& extent : *result.listed_) extent /= factor;
  }
  return result;
}

bool ExtentSet::Contains(int64_t extent) const {
  if (listed_) return std::ranges::binary_search(*listed_, extent);
  return extent >= least_ && extent <= most_ && extent % step_ == 0;
}

int64_t ExtentSet::CountUpTo(int64_t most) const {
  if (listed_) {
    return std::ranges::upper_bound(*listed_, most) - listed_->begin();
  }
  most = std::min(most, most_);
  return most < least_ ? 0 : (most - least_) / step_ + 1;
}

int64_t ExtentSet::At(int64_t index) const {
  return listed_ ? (*listed_)[index] : least_ + index * step_;
}

int64_t ExtentSet::Nearest(int64_t extent) const {
  const int64_t first = At(0) == 0 && CountUpTo(kShapeLimit) > 1 ? 1 : 0;
  return At(std::max(CountUpTo(extent) - 1, first));
}

int64_t ExtentSet::Sample(Random& random, int64_t least, int64_t most) const {
  most = Nearest(most);
  const int64_t first = std::max<int64_t>(Nearest(1), 1);
  // Limits that leave few members: each is as likely as the next.
  if (listed_ || CountUpTo(most) <= 4) {
    return Nearest(
        At(random.Between(CountUpTo(Nearest(least)) - 1, CountUpTo(most) - 1)));
  }
  // Counting in steps keeps multiples of 128 from all being powers of two.
  const int64_t high = most / step_;
  const int64_t low = std::min(std::max(least, first) / step_, high);
  const auto steps =
      static_cast<int64_t>(low * std::pow((high + 1.0) / low, random.Real()));
  int64_t mark = steps;
  switch (random.Weighted({40, 35, 20, 5})) {
    case 1:
      mark = std::bit_ceil(static_cast<uint64_t>(steps));
      if (mark > high) mark /= 2;
      break;
    case 2: {
      const int64_t simd = random.OneOf({4, 8, 8, 16, 32, 64});
      mark = (steps + simd / 2) / simd * simd;
      break;
    }
    case 3:
      mark = high;
      break;
    default:
      return Nearest(steps * step_);
  }
  mark += random.OneOf({-1, 0, 0, 1, 1});
  return Nearest((mark >= low && mark <= high ? mark : steps) * step_);
}

ExtentSet LimitsUnder(const Contract& contract, const std::string& key) {
  ExtentSet allowed;
  for (const auto& [other, limits] : contract.dims) {
    if (other == key || AreTied(contract, key, other))
      allowed = allowed.Intersect(ExtentSet(limits));
  }
  return allowed;
}

bool AreTied(const Contract& contract, const std::string& a,
             const std::string& b) {
  return std::ranges::any_of(contract.dims, [&](const auto& entry) {
    const std::string& equals = entry.second.equals;
    return (entry.first == a && equals == b) ||
           (entry.first == b && equals == a);
  });
}

}  // namespace tc
