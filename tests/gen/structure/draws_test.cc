// Structured inputs are valid, and have the forms that kernels get wrong.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "ops/space/case_stream.h"
#include "tests/support/support.h"

namespace tc {
namespace {

// How many of 300 cases each name is true of.
std::map<std::string, int> Tally(
    const char* op,
    const std::function<std::map<std::string, bool>(const Case&)>& traits) {
  const CaseSpace space(RequireOp(op), {.dtypes = {f32}});
  const CaseStream stream = StreamFor(1, space.op(), f32, 4096);
  std::map<std::string, int> counts;
  for (int index = 0; index < 300; ++index) {
    Choices choices = stream.ChoicesOf(index);
    for (const auto& [name, holds] : traits(space.Draw(choices, f32)))
      counts[name] += holds;
  }
  return counts;
}

void ExpectEachOften(const std::map<std::string, int>& counts) {
  for (const auto& [name, count] : counts) EXPECT_GE(count, 6) << name;
}

TEST(Structures, OffsetsHaveEveryKindOfSegment) {
  ExpectEachOften(
      Tally("grouped_matmul", [](const Case& c) -> std::map<std::string, bool> {
        const Ints offsets = IntegersOf(c.inputs[2]);
        const int64_t total = c.inputs[0].shape()[0];
        EXPECT_TRUE(std::ranges::is_sorted(offsets) && offsets[0] == 0 &&
                    offsets.back() == total);
        const Ints lengths = LengthsBetween(offsets);
        const bool is_ragged = lengths.size() > 2 && total > 8;
        return {
            {"empty", is_ragged && std::ranges::count(lengths, 0) > 0},
            {"single", is_ragged && std::ranges::count(lengths, 1) > 0},
            {"long", is_ragged && 4 * std::ranges::max(lengths) > 3 * total}};
      }));
}

TEST(Structures, PoisonIsInExactlyTheUnusedSlots) {
  ExpectEachOften(Tally(
      "paged_attention", [](const Case& c) -> std::map<std::string, bool> {
        const Tensor& pool = c.inputs[2];
        const int64_t slots = pool.shape()[1], width = c.inputs[3].shape()[1];
        const Ints table = IntegersOf(c.inputs[3]),
                   lengths = IntegersOf(c.inputs[4]);
        std::map<int64_t, std::set<size_t>> readers;
        bool is_scattered = false;
        for (size_t row = 0; row < lengths.size(); ++row) {
          const int64_t* pages = &table[row * width];
          for (int64_t i = 0; i < lengths[row]; ++i)
            readers[pages[i / slots] * slots + i % slots].insert(row);
          is_scattered |= !std::is_sorted(pages, pages + lengths[row] / slots);
        }
        const int64_t size = pool.shape()[2] * pool.shape()[3];
        for (int64_t i = 0; i < pool.size(); ++i)
          EXPECT_EQ(std::isnan(pool[i]), !readers.contains(i / size));
        return {{"scattered", is_scattered},
                {"shared", std::ranges::any_of(readers,
                                               [](const auto& slot) {
                                                 return slot.second.size() > 1;
                                               })},
                {"partly filled", std::ranges::any_of(lengths, [&](int64_t n) {
                   return n > slots && n % slots > 0;
                 })}};
      }));
}

TEST(Structures, ExpertsAreIdleAndOverloaded) {
  ExpectEachOften(
      Tally("moe_layer", [](const Case& c) -> std::map<std::string, bool> {
        const int64_t tokens = c.inputs[4].shape()[0],
                      k = c.inputs[4].shape()[1];
        Ints loads(c.inputs[1].shape()[0]);
        for (const int64_t id : IntegersOf(c.inputs[4])) ++loads[id];
        EXPECT_LE(std::ranges::max(loads), tokens);
        const bool has_choice = tokens > 3 && std::ssize(loads) > k;
        return {{"idle", has_choice && std::ranges::count(loads, 0) > 0},
                {"overloaded",
                 has_choice && std::ranges::count(loads, tokens) > 0}};
      }));
}

}  // namespace
}  // namespace tc
