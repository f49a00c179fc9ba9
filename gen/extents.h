// Drawing the extents of several dims whose products are limited.
#ifndef GEN_EXTENTS_H_
#define GEN_EXTENTS_H_

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "gen/choices/choices.h"
#include "gen/extent_set.h"

namespace tc {

// factor times the product of the dims must not pass limit.
struct Budget {
  std::vector<int> dims;
  int64_t factor;
  int64_t limit;
  // Random draws aim at this many times the size of the choices.
  int64_t weight = 1;
  bool is_output = false;
  bool is_work = false;
};

// It counts 0 as 1.
int64_t Product(const Budget& budget, const Ints& extents, int without = -1);

// The most that dim can be while the others have these extents.
int64_t Room(int dim, const Ints& extents, const std::vector<Budget>& budgets);

// What a signature says of its dims. Only a large case needs more than `tiled`.
struct DimRoles {
  Ints tiled = {};
  Ints spatial = {};
  std::vector<bool> is_named = {};
  std::vector<std::span<const int64_t>> typical = {};
};

// In large_extents.cc.
Ints PlanLargeExtents(Random& random, const Scale& scale,
                      const std::vector<ExtentSet>& sets,
                      const std::vector<Budget>& budgets,
                      const DimRoles& roles);

// The least that a budget's product can be, counting 0 as 1.
int64_t LeastProduct(const Budget& budget, const std::vector<ExtentSet>& sets);

// A dim runs from its origin, so that cutting off its front moves no value.
struct Extent {
  int64_t extent;
  int64_t origin;
};

// One for each set, or nothing if the least extents are over budget.
std::optional<std::vector<Extent>> DrawExtents(
    Choices& choices, const std::vector<ExtentSet>& sets,
    const std::vector<Budget>& budgets, const DimRoles& roles);

}  // namespace tc

#endif  // GEN_EXTENTS_H_
