// The extents of a large case, in which several dims are long at once.
#include <algorithm>
#include <bit>
#include <cmath>

#include "gen/extents.h"

namespace tc {

namespace {

// Hidden sizes, feed-forward sizes and vocabularies of public language models.
constexpr int64_t kModelExtents[] = {
    768,   1024,  1280,  1536,   2048,   2560,   3072,   3584,  4096,
    5120,  7168,  8192,  11008,  12288,  13824,  14336,  18944, 28672,
    32000, 50257, 65536, 102400, 128256, 151936, 256000, 262144};

class LargePlan {
 public:
  LargePlan(Random& random, const Scale& scale,
            const std::vector<ExtentSet>& sets,
            const std::vector<Budget>& budgets, const DimRoles& roles)
      : random_(random),
        scale_(scale),
        sets_(sets),
        budgets_(budgets),
        roles_(roles) {
    for (const ExtentSet& set : sets) {
      if (set.Nearest(1) < set.Nearest(kShapeLimit))
        free_.push_back(std::ssize(extents_));
      extents_.push_back(set.Nearest(1));
    }
  }

  Ints Extents() {
    if (free_.empty()) return extents_;
    Ints main = MainDims();
    const Ints usual_main = main;
    if (scale_.proportions == Proportions::kBatched) main = Untypical(free_);
    if (scale_.proportions == Proportions::kOneTensor)
      main = Untypical(DimsOfOneTensor());
    const auto is_in = [](const Ints& dims, int64_t dim) {
      return std::ranges::count(dims, dim) > 0;
    };
    for (const int64_t dim : free_) {
      if (!is_in(main, dim) && !is_in(usual_main, dim))
        Set(dim, MinorExtent(dim));
    }
    if (scale_.proportions == Proportions::kModelDim) GiveModelExtents(main);
    Grow(main);
    // The other side of a product, or the indices of a gather.
    for (const int64_t dim : usual_main) {
      if (scale_.proportions == Proportions::kOneTensor && !is_in(main, dim))
        Set(dim, random_.OneOf({17, 33, 64, 130}));
    }
    return extents_;
  }

 private:
  // All of them, if there are no others.
  Ints Untypical(const Ints& dims) const {
    Ints kept = dims;
    std::erase_if(kept,
                  [&](int64_t dim) { return !roles_.typical[dim].empty(); });
    return kept.empty() ? dims : kept;
  }

  // Those that a kernel tiles: the named ones, and then the innermost.
  Ints MainDims() const {
    Ints dims = Untypical(free_);
    const auto rank = [&](int64_t dim) {
      return roles_.tiled.empty() ? roles_.is_named[dim]
                                  : std::ranges::count(roles_.tiled, dim) > 0;
    };
    const int64_t count = std::ranges::count_if(dims, rank);
    std::ranges::sort(dims, {},
                      [&](int64_t dim) { return std::pair(!rank(dim), -dim); });
    dims.resize(std::min(std::ssize(dims), std::max<int64_t>(count, 2)));
    std::ranges::sort(dims);
    return dims;
  }

  // The first tensor that can be large, from the scale's place on.
  Ints DimsOfOneTensor() const {
    const int64_t count = std::ranges::count(budgets_, false, &Budget::is_work);
    Ints most = extents_;
    for (const int64_t dim : free_) most[dim] = sets_[dim].Nearest(kShapeLimit);
    Ints order = Iota(count);
    std::ranges::rotate(order, order.begin() + (count - 1) * scale_.place / 2);
    const Budget& tensor = budgets_[std::ranges::max(order, {}, [&](int64_t i) {
      return std::min(Product(budgets_[i], most), budgets_[i].limit);
    })];
    Ints dims = free_;
    std::erase_if(dims, [&](int64_t dim) {
      return std::ranges::count(tensor.dims, dim) == 0;
    });
    // A few long axes are more like a real tensor than many short ones.
    if (dims.size() > 3) dims = Untypical(dims);
    return dims;
  }

  size_t PlaceAmong(const Ints& dims) {
    const auto count = static_cast<double>(dims.size());
    const double within = dims.size() > 3 ? random_.Real() : 0.5;
    return static_cast<size_t>((scale_.place + within) * count / 3);
  }

  void Set(int64_t dim, int64_t extent) {
    extents_[dim] = sets_[dim].Nearest(
        std::min(extent, Room(static_cast<int>(dim), extents_, budgets_)));
  }

  int64_t MinorExtent(int64_t dim) {
    const std::span<const int64_t> typical = roles_.typical[dim];
    if (!typical.empty()) {
      // A batch would take the room of the planes.
      const int64_t extent =
          typical[scale_.is_of_planes()
                      ? 0
                      : Below(random_.Next(), typical.size())];
      // A contract's own list says better what is typical.
      const int64_t members = sets_[dim].CountUpTo(kShapeLimit);
      return members > 16 ? extent
                          : sets_[dim].At(random_.Between(0, members - 1));
    }
    return extents_[dim] * random_.OneOf({1, 1, 1, 2, 2, 3});
  }

  // It takes those dims out of main, and leaves one to take the room that is
  // left.
  void GiveModelExtents(Ints& main) {
    constexpr int64_t kLeastOfOthers = 16;
    for (int64_t wanted = scale_.number; !main.empty(); wanted = 0) {
      const auto dim = main.begin() + static_cast<ptrdiff_t>(PlaceAmong(main));
      const int64_t room =
          Room(static_cast<int>(*dim), extents_, budgets_) /
          (main.size() > 1 && wanted == 0 ? kLeastOfOthers : 1);
      const auto count =
          std::ranges::upper_bound(kModelExtents, room) - kModelExtents;
      if (count == 0) return;
      Set(*dim,
          wanted > 0 ? wanted : kModelExtents[random_.Between(0, count - 1)]);
      main.erase(dim);
      if (main.size() < 2) return;
    }
  }

  bool Fits() const {
    return std::ranges::all_of(budgets_, [&](const Budget& budget) {
      return Product(budget, extents_) <= budget.limit;
    });
  }

  // In proportion, for as long as the budgets allow.
  void Grow(const Ints& main) {
    if (main.empty()) return;
    const bool is_even =
        scale_.proportions == Proportions::kEven && main.size() <= 3;
    std::vector<double> shares(main.size(), 1);
    for (double& share : shares)
      share *= is_even ? 1 : 0.8 + 0.45 * random_.Real();
    if (scale_.proportions == Proportions::kLongDim)
      shares[PlaceAmong(main)] *= static_cast<double>(scale_.number);
    for (size_t i = 0; scale_.is_of_planes() && i < main.size(); ++i) {
      const bool is_of_plane =
          roles_.spatial.empty()
              ? i + 2 >= main.size()
              : std::ranges::count(roles_.spatial, main[i]) > 0;
      if (is_of_plane == (scale_.proportions == Proportions::kWidePlanes))
        shares[i] *= static_cast<double>(scale_.number);
    }
    // Such a tensor is a table, or a batch of rows.
    if (scale_.proportions == Proportions::kOneTensor)
      shares[0] *= static_cast<double>(scale_.number);
    const auto stretch = [&](double exponent) {
      for (size_t i = 0; i < main.size(); ++i) {
        extents_[main[i]] = sets_[main[i]].Nearest(
            static_cast<int64_t>(shares[i] * std::exp2(exponent)));
      }
    };
    double low = -20;
    for (int bit = 5; bit > -14; --bit) {
      const double step = std::ldexp(1, bit);
      stretch(std::min(low + step, 36.0));
      if (Fits()) low = std::min(low + step, 36.0);
    }
    stretch(low);
    // The longest comes last, and takes what rounding the others has left.
    Ints order = main;
    std::ranges::sort(
        order, {}, [&](int64_t dim) { return std::pair(extents_[dim], dim); });
    for (const int64_t dim : order) {
      const int64_t room = Room(static_cast<int>(dim), extents_, budgets_);
      const int64_t extent =
          dim == order.back() ? sets_[dim].Nearest(room) : extents_[dim];
      // The next member of a list may be far below.
      const int64_t rounded = Rounded(extent);
      Set(dim,
          8 * sets_[dim].Nearest(rounded) < 7 * rounded ? extent : rounded);
    }
  }

  // Down to a whole number of tiles, and then perhaps part of another.
  int64_t Rounded(int64_t extent) {
    if (extent < 24) return extent;
    const int64_t tile = extent >= 1024 ? 128 : extent >= 160 ? 32 : 8;
    if (!scale_.is_ragged) {
      const auto power = static_cast<int64_t>(std::bit_floor<uint64_t>(extent));
      const bool may_halve = scale_.proportions != Proportions::kOneTensor;
      return may_halve && random_.Chance(0.5) ? power : extent / tile * tile;
    }
    const int64_t rest =
        random_.OneOf<int64_t>({1, tile - 1, random_.Between(1, tile - 1),
                                random_.Between(0, tile - 1) | 1});
    return (extent - rest) / tile * tile + rest;
  }

  Random& random_;
  const Scale& scale_;
  const std::vector<ExtentSet>& sets_;
  const std::vector<Budget>& budgets_;
  const DimRoles& roles_;
  Ints free_;
  Ints extents_;
};

}  // namespace

Ints PlanLargeExtents(Random& random, const Scale& scale,
                      const std::vector<ExtentSet>& sets,
                      const std::vector<Budget>& budgets,
                      const DimRoles& roles) {
  return LargePlan(random, scale, sets, budgets, roles).Extents();
}

}  // namespace tc
