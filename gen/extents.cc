#include "gen/extents.h"

#include <algorithm>
#include <cmath>

namespace tc {
namespace {

Ints LeastExtents(const std::vector<ExtentSet>& sets) {
  Ints extents;
  extents.reserve(sets.size());
  for (const ExtentSet& set : sets) extents.push_back(set.At(0));
  return extents;
}

// Lowers the limits to the size in hand. While that is cheap, a size counts in
// multiples of the contract's least case, and that always gets room to vary.
std::vector<Budget> AimedAt(int64_t size, const Ints& least,
                            std::vector<Budget> budgets) {
  const auto slack = static_cast<int64_t>(std::pow(size, 0.3));
  for (Budget& budget : budgets) {
    const int64_t smallest = Product(budget, least);
    const int64_t cheap = std::max<int64_t>(size, 1 << 13) * budget.weight;
    const int64_t aim =
        std::min(SaturatingProduct(smallest, size * budget.weight), cheap);
    budget.limit = std::min(budget.limit,
                            std::max(aim, SaturatingProduct(smallest, slack)));
  }
  return budgets;
}

// Picks a few dims to share the budget, and keeps the others tiny.
Ints PlanExtents(Random& random, int64_t size,
                 const std::vector<ExtentSet>& sets,
                 const std::vector<Budget>& limits, const Ints& tiled) {
  Ints extents;
  Ints order;
  for (const ExtentSet& set : sets) {
    if (set.CountUpTo(kElementLimit) > 1) order.push_back(std::ssize(extents));
    extents.push_back(set.Nearest(1));
  }
  if (order.empty()) return extents;
  const std::vector<Budget> budgets = AimedAt(size, extents, limits);
  random.Shuffle(order);
  // Kernels treat the innermost axis specially, so it is long more often.
  if (random.Chance(0.25))
    std::iter_swap(std::ranges::max_element(order), order.begin());
  const int64_t count = std::ssize(order);
  int64_t sharing =
      std::min<int64_t>(count, 1 + random.Weighted({40, 25, 15, 8, 0, 0, 12}));
  if (!tiled.empty() && random.Chance(0.3)) {
    Ints first = order;
    std::erase_if(first, [&](int64_t dim) {
      return std::ranges::count(tiled, dim) == 0;
    });
    std::erase_if(
        order, [&](int64_t dim) { return std::ranges::count(tiled, dim) > 0; });
    order.insert(order.begin(), first.begin(), first.end());
    sharing = std::max<int64_t>(std::ssize(first), 1);
  }
  const double chance_of_one =
      random.OneOf({0.15, 0.5, 0.9, size > 10000 ? 1.0 : 0.5});
  const bool fills_budget = size > 1000 || random.Chance(0.4);
  const bool square = random.Chance(0.1);
  // The tiny ones come first, so that the long ones take what is left.
  for (int64_t i = count - 1; i >= 0; --i) {
    const int dim = static_cast<int>(order[i]);
    const ExtentSet& set = sets[dim];
    const int64_t room = Room(dim, extents, budgets);
    if (i >= sharing) {
      if (random.Chance(chance_of_one)) continue;
      const int64_t steps = random.OneOf({1, 1, 1, 2, 2, 3, 4});
      const int64_t index = set.CountUpTo(extents[dim]) - 1 + steps;
      const int64_t most =
          extents[dim] * std::max<int64_t>(2, std::sqrt(room / 2.0));
      extents[dim] = set.At(std::clamp<int64_t>(
          set.CountUpTo(std::min(room, most)) - 1, 0, index));
    } else if (square && i + 1 < sharing) {
      extents[dim] = set.Nearest(std::min(extents[order[i + 1]], room));
    } else if (i == 0) {
      // A fault that starts at some size is there at every larger one.
      const int64_t least = random.Chance(0.5) ? room - room / 8 : room / 4;
      extents[dim] = set.Sample(random, fills_budget ? least : 1, room);
    } else {
      const double share = std::pow(room, 1.0 / (i + 1));
      const bool even = square || random.Chance(0.6);
      const auto least = static_cast<int64_t>(even ? share / 2 : 2);
      const auto most = static_cast<int64_t>(square ? share : 2 * share);
      extents[dim] = set.Sample(random, least, std::min(most, room));
    }
  }
  // Emptiness is most telling where there is still an output to write.
  for (int64_t dim : order) {
    const auto sizes_output = [&](const Budget& budget) {
      return budget.is_output && std::ranges::count(budget.dims, dim) > 0;
    };
    if (random.Chance(size > 1000 ? 0.015 : 0.06) && sets[dim].Contains(0) &&
        std::ranges::none_of(budgets, sizes_output)) {
      extents[dim] = 0;
    }
  }
  // An empty tensor wastes a large budget.
  if (random.Chance(size > 1000 ? 0.005 : 0.07)) {
    do {
      const int64_t dim = order[random.Between(0, count - 1)];
      if (sets[dim].Contains(0)) extents[dim] = 0;
    } while (random.Chance(0.2));
  }
  return extents;
}

}  // namespace

int64_t Product(const Budget& budget, const Ints& extents, int without) {
  int64_t product = budget.factor;
  for (int dim : budget.dims) {
    if (dim == without) continue;
    product = SaturatingProduct(product, std::max<int64_t>(extents[dim], 1));
  }
  return product;
}

int64_t Room(int dim, const Ints& extents, const std::vector<Budget>& budgets) {
  int64_t room = kShapeLimit;
  for (const Budget& budget : budgets) {
    const auto uses = std::ranges::count(budget.dims, dim);
    if (uses == 0) continue;
    const int64_t share = budget.limit / Product(budget, extents, dim);
    room = std::min(room, uses == 1 ? share
                                    : static_cast<int64_t>(
                                          std::pow(share + 0.5, 1.0 / uses)));
  }
  return room;
}

int64_t LeastProduct(const Budget& budget, const std::vector<ExtentSet>& sets) {
  return Product(budget, LeastExtents(sets));
}

std::optional<std::vector<Extent>> DrawExtents(
    Choices& choices, const std::vector<ExtentSet>& sets,
    const std::vector<Budget>& budgets, const DimRoles& roles) {
  Ints extents = LeastExtents(sets);
  for (const Budget& budget : budgets) {
    if (Product(budget, extents) > budget.limit) return std::nullopt;
  }
  Ints plan;
  if (Random* random = choices.random()) {
    plan =
        choices.scale()
            ? PlanLargeExtents(*random, *choices.scale(), sets, budgets, roles)
            : PlanExtents(*random, choices.size(), sets, budgets, roles.tiled);
  }
  std::vector<Extent> drawn;
  for (int dim = 0; dim < std::ssize(sets); ++dim) {
    const ExtentSet& set = sets[dim];
    const int64_t count = set.CountUpTo(Room(dim, extents, budgets));
    const int64_t index = choices.Draw(
        std::max<int64_t>(count - 1, 0),
        [&](Random&) { return set.CountUpTo(plan[dim]) - 1; },
        ChoiceKind::kExtent);
    const int64_t steps = choices.Draw(
        kElementLimit, [](Random&) { return 0; }, ChoiceKind::kOpaque);
    const int64_t step = count > 1 ? set.At(1) - set.At(0) : 0;
    extents[dim] = set.At(index);
    drawn.push_back({extents[dim], steps * step});
  }
  return drawn;
}

}  // namespace tc
