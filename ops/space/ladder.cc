#include "ops/space/ladder.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "tensor/contract.h"
#include "tensor/layout.h"

namespace tc {

namespace {

struct Step {
  int bits;  // Of its elements.
  Proportions proportions;
  int place = 0;
  int64_t number = 1;
  int span_bits = 0;
  std::optional<LargeValues> values = {};
};

using enum LargeValues;
using enum Proportions;

// The last terms of a long sum are within its bound, unless the sum is exact or
// they stand out. So these are always ragged, and have such values.
constexpr Step Tail(int bits, int place, int64_t number, LargeValues values) {
  return {bits, kLongDim, place, number, 0, values};
}

// Lost precision is within the bound of a long sum, unless few terms count.
constexpr Step Sharp(int bits, int place, int64_t number) {
  return {bits, number == 1 ? kEven : kLongDim, place, number, 0, kSharp};
}

// Most are cheap, so that a slow kernel still meets every kind of shape.
// clang-format off
constexpr Step kSteps[] = {
    {7, kEven, 0, 1, 31}, {9, kBatched, 0, 1, 31}, {12, kEven, 0, 1, 32}, {12, kBatched, 0, 1, 32},
    {14, kBatched, 0, 1, 31}, {17, kEven, 0, 1, 31},

    {17, kEven}, {17, kBatched}, {17, kLongDim, 0, 16}, {17, kLongDim, 1, 16}, {17, kLongDim, 2, 16},

    Sharp(17, 0, 1), Sharp(17, 0, 1024), Sharp(17, 1, 1024), Sharp(17, 2, 1024),
    Sharp(17, 0, 8192), Sharp(17, 1, 8192), Sharp(17, 2, 8192), Sharp(17, 2, 1 << 16),
    Tail(20, 2, 1 << 16, kOneSigned),

    {19, kEven}, {19, kLongDim, 0, 16}, {19, kLongDim, 1, 16}, {19, kLongDim, 2, 16}, {19, kBatched},
    {19, kLongDim, 0, 512}, {19, kLongDim, 1, 512}, {19, kLongDim, 2, 512},

    Tail(20, 0, 16, kWhole), Tail(20, 1, 16, kWhole), Tail(20, 2, 16, kWhole), Tail(20, 2, 48, kWhole),
    Tail(20, 0, 16, kSparse), Tail(20, 1, 16, kSparse), Tail(20, 2, 16, kSparse), Tail(20, 2, 48, kSparse),
    Tail(20, 2, 16, kUneven), Tail(20, 2, 4096, kSparse), Tail(20, 0, 8192, kSparse),
    Sharp(20, 0, 1), Sharp(20, 0, 4096), Tail(20, 0, 2048, kCancelling), Tail(20, 0, 4096, kCancelling),
    Tail(20, 2, 1024, kCancelling), Tail(19, 0, 1 << 16, kOneSigned), Tail(19, 1, 1 << 16, kOneSigned),
    Tail(21, 2, 1 << 16, kOneSigned),
    Sharp(20, 1, 4096), Sharp(20, 2, 256), Sharp(20, 2, 16384),
    {20, kSmallPlanes, 0, 8}, {20, kSmallPlanes, 0, 32}, {20, kWidePlanes, 0, 64},
    {20, kModelDim, 2, 4096}, {20, kModelDim, 1, 0}, {20, kEven}, {20, kBatched},
    {20, kLongDim, 0, 8192, 31}, {20, kLongDim, 0, 4096, 32},

    {21, kSmallPlanes, 0, 10}, {21, kWidePlanes, 0, 2048}, Tail(21, 2, 1 << 22, kUneven),
    Tail(21, 2, 2048, kUneven), {21, kLongDim, 2, 64}, {21, kLongDim, 1, 64}, {21, kLongDim, 0, 512},
    {21, kModelDim, 2, 14336}, {21, kModelDim, 1, 32000}, {21, kLongDim, 2, 4}, {21, kEven},
    {21, kEven, 0, 1, 31},

    {22, kLongDim, 0, 4096}, {22, kSmallPlanes, 0, 10}, {22, kWidePlanes, 0, 512},
    Tail(22, 2, 4, kUneven), Tail(22, 2, 256, kWhole), Tail(22, 2, 1 << 20, kSparse),
    {22, kModelDim, 1, 128256}, {22, kLongDim, 2, 16}, {22, kBatched}, {22, kLongDim, 1, 4},
    {22, kEven}, Tail(22, 0, 1 << 20, kWhole), Sharp(22, 0, 1), Sharp(22, 2, 16384),

    Tail(23, 2, 4, kUneven), {23, kModelDim, 1, 256000}, {23, kModelDim, 2, 4096},
    {23, kLongDim, 0, 1024}, {23, kModelDim, 1, 50257},

    {24, kEven}, {24, kLongDim, 0, 256}, {24, kModelDim, 1, 128256}, Sharp(24, 0, 1),
    {24, kLongDim, 2, 1 << 24}, Sharp(24, 2, 1 << 22)};
// clang-format on

// A little over, since kernels change their method at powers of two.
int64_t Past(int bits, double by = 1.1) {
  return static_cast<int64_t>(std::ldexp(by, bits));
}

// The longest list of extents that has some too long to be met by chance.
int CountOfListed(const Contract& contract) {
  constexpr int64_t kLong = 1024;
  int64_t most = 0;
  for (const auto& [name, limits] : contract.dims) {
    if (limits.in.size() > 1 && std::ranges::max(limits.in) >= kLong)
      most = std::max(most, std::ssize(limits.in));
  }
  return static_cast<int>(std::min<int64_t>(most, kLongestList));
}

}  // namespace

Rung Rung::Smaller() const {
  Rung smaller = {seed, scale};
  smaller.scale.elements = std::max<int64_t>(scale.elements / 8, 2);
  return smaller;
}

std::vector<Rung> LadderFor(const CaseSpace& space, uint64_t seed,
                            int64_t times) {
  constexpr LargeValues kValues[] = {kUniform, kSparse,  kWhole,  kUneven,
                                     kSparse,  kUniform, kAsUsual};
  const Contract& contract = space.contract();
  const bool may_spread =
      MostSpan(contract) > INT32_MAX &&
      (AllowedLayouts(contract) &
       (kStrided | kStridedOutput | kPadded | kPaddedOutput)) != 0;
  Random random(CombineText(seed, "ladder"));
  // Each seed pairs shapes with values in another way.
  size_t turn = Below(random.Next(), std::size(kValues));
  std::vector<Rung> rungs;
  for (const Step& step : kSteps) {
    const bool spreads = step.span_bits > 0;
    if (IsSharp(step.values.value_or(kUniform)) && !HasSharpValues(space.op()))
      continue;
    for (int64_t i = 0; i < times && (may_spread || !spreads); ++i) {
      rungs.push_back(
          {random.Next(),
           {.elements = Past(step.bits),
            .proportions = step.proportions,
            .place = step.place,
            .number = step.number,
            .is_ragged = step.values || random.Chance(0.75),
            .values = spreads       ? kUniform
                      : step.values ? *step.values
                                    : kValues[turn++ % std::size(kValues)],
            .span = spreads ? Past(step.span_bits, 1.4) : 0}});
    }
  }
  const auto add_tensor = [&](int64_t elements, int place, int64_t ratio,
                              Rung::Kind kind) {
    rungs.push_back({random.Next(),
                     {.elements = elements,
                      .proportions = kOneTensor,
                      .place = place,
                      .number = ratio},
                     kind});
  };
  const int64_t top = Past(25, 1.15);
  add_tensor(top, 0, 2, Rung::Kind::kTop);
  for (int i = 0, count = CountOfListed(contract); i < count; ++i) {
    rungs.push_back({random.Next(),
                     {.elements = Past(22),
                      .values = i % 2 == 0 ? kSparse : kWhole,
                      .listed = i},
                     Rung::Kind::kNamed});
  }
  if (!NamesMaxElements(contract) || contract.max_elements <= top) return rungs;
  // Offsets wrap at 2^31 and at 2^32, and enough of a tensor must lie past
  // that.
  const int64_t most =
      std::min({contract.max_elements, MostSpan(contract), kShapeLimit / 2});
  if (most > Past(31, 1.5))
    add_tensor(Past(31, 1.25), 0, 4096, Rung::Kind::kNamed);
  if (most > Past(32, 1.5))
    add_tensor(Past(32, 1.25), 0, 4096, Rung::Kind::kNamed);
  add_tensor(most, 0, 1 << 14, Rung::Kind::kNamed);
  add_tensor(most, 2, 16, Rung::Kind::kNamed);
  return rungs;
}

}  // namespace tc
