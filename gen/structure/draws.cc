#include "gen/structure/draws.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "tensor/elements.h"

namespace tc {
namespace {

int64_t BlocksFor(int64_t count, int64_t block) {
  return (count + block - 1) / block;
}

// From 0 to most, and as likely of any order of magnitude.
int64_t OfAnyMagnitude(Random& random, int64_t most) {
  const int bits =
      static_cast<int>(random.Between(0, std::bit_width<uint64_t>(most)));
  return random.Between(0, std::min(most, (int64_t{1} << bits) - 1));
}

// At the end of a tile or a page, or one to either side.
int64_t NearMultiple(Random& random, int64_t tile, int64_t most) {
  return std::clamp<int64_t>(
      tile * random.Between(1, BlocksFor(most, tile) + (most == 0)) +
          random.Between(-1, 1),
      0, most);
}

enum class Segments : uint8_t {
  kEven,
  kAny,
  kOneLong,
  kMostlySingle,
  kMostlyEmpty,
  kAtTiles
};

// They add up to total, and each is `least` at least if that can be.
Ints SegmentLengths(Segments style, Random& random, int64_t count,
                    int64_t total, int64_t least) {
  least = std::min(least, total / count);
  Ints lengths(count, least);
  int64_t left = total - least * count;
  for (int64_t i = 0; i + 1 < count; ++i) {
    const int64_t share = left / (count - i);
    const int64_t most = std::min(left, 2 * share + 1);
    int64_t wanted = 0;
    switch (style) {
      case Segments::kEven:
        wanted = least + share;
        break;
      case Segments::kAny:
        wanted = least + random.Between(0, most);
        break;
      case Segments::kOneLong:
        wanted = OfAnyMagnitude(random, most / 4);
        break;
      case Segments::kMostlySingle:
        wanted = random.Chance(0.8) ? 1 : random.Between(0, most);
        break;
      case Segments::kMostlyEmpty:
        wanted = random.Chance(0.6) ? 0 : random.Between(0, left);
        break;
      case Segments::kAtTiles:
        wanted = NearMultiple(random, random.OneOf({8, 16, 32, 64, 128}),
                              most + least);
        break;
    }
    const int64_t more = std::clamp<int64_t>(wanted - least, 0, left);
    lengths[i] += more;
    left -= more;
  }
  lengths.back() += left;
  if (style != Segments::kEven) random.Shuffle(lengths);
  return lengths;
}

// count different numbers below extent, without listing all of those.
Ints Sampled(Random& random, int64_t count, int64_t extent) {
  std::unordered_map<int64_t, int64_t> moved;
  const auto at = [&](int64_t i) -> int64_t& {
    return moved.try_emplace(i, i).first->second;
  };
  Ints sample(count);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t first = at(i);
    sample[i] = std::exchange(at(random.Between(i, extent - 1)), first);
  }
  return sample;
}

enum class Order : uint8_t { kAscending, kScattered, kFromTheEnd };

Ints DistinctIndices(Order order, Random& random, int64_t count,
                     int64_t extent) {
  if (order == Order::kScattered) return Sampled(random, count, extent);
  Ints indices = Iota(count);
  for (int64_t& index : indices)
    index = order == Order::kAscending ? index : extent - 1 - index;
  return indices;
}

class StructureDraws {
 public:
  StructureDraws(Choices& choices, const std::vector<Domain>& domains,
                 bool allows_empty, std::vector<Tensor>& inputs)
      : choices_(choices),
        random_(choices.Seed()),
        domains_(domains),
        allows_empty_(allows_empty),
        inputs_(inputs) {}

  void Draw(const Structure& structure) {
    using enum Structure::Kind;
    Tensor& tensor = inputs_[structure.input];
    if (tensor.size() == 0 || domains_[structure.input].empty()) return;
    const int64_t extent = ExtentOf(structure, inputs_);
    switch (structure.kind) {
      case kOffsets:
        Assign(tensor, Offsets(tensor.size() - 1, extent));
        break;
      case kLengths:
        Assign(tensor, Lengths(structure));
        break;
      case kDistinct:
        Assign(tensor, Distinct(structure, extent));
        break;
      case kExperts:
        Assign(tensor, Experts(tensor, extent));
        break;
      case kPageTable:
        Assign(tensor, PageTable(structure, extent));
        break;
    }
  }

 private:
  Order DrawOrder() {
    return static_cast<Order>(choices_.Weighted({10, 75, 15}));
  }

  Ints Offsets(int64_t count, int64_t total) {
    const auto style =
        static_cast<Segments>(choices_.Weighted({10, 25, 20, 15, 15, 15}));
    const bool has_empty = allows_empty_ && (style == Segments::kMostlyEmpty ||
                                             choices_.Flag(0.3));
    return OffsetsOf(
        SegmentLengths(style, random_, count, total, has_empty ? 0 : 1));
  }

  int64_t LeastLength(size_t input) const {
    return std::max<int64_t>(static_cast<int64_t>(domains_[input].low()),
                             !allows_empty_);
  }

  Ints Lengths(const Structure& structure) {
    const auto most = static_cast<int64_t>(domains_[structure.input].high());
    // Of two extents, the second is a page's.
    const int64_t page =
        structure.into.size() > 1
            ? ExtentOf({structure.kind, 0, {structure.into.back()}}, inputs_)
            : random_.OneOf({8, 16, 32, 64});
    const bool are_full = !choices_.Flag(0.9);
    const double of_empty = choices_.Flag(0.25) ? 20 : 0;
    Ints lengths(inputs_[structure.input].size());
    for (int64_t& length : lengths) {
      const int64_t candidates[] = {
          most,
          0,
          1,
          random_.Between(1, std::max<int64_t>(most, 1)),
          1 + OfAnyMagnitude(random_, most),
          NearMultiple(random_, std::max<int64_t>(page, 1), most)};
      length =
          candidates[are_full
                         ? 0
                         : random_.Weighted({10, of_empty, 5, 40, 15, 30})];
      length = std::min(std::max(length, LeastLength(structure.input)), most);
    }
    return lengths;
  }

  Ints Distinct(const Structure& structure, int64_t extent) {
    const int64_t count = inputs_[structure.input].size();
    Ints indices =
        DistinctIndices(DrawOrder(), random_, std::min(count, extent), extent);
    indices.resize(count, kSkipped);
    if (domains_[structure.input].Contains(kSkipped) && choices_.Flag(0.3)) {
      for (int64_t& index : indices)
        index = random_.Chance(0.3) ? kSkipped : index;
    }
    return indices;
  }

  // Some experts may get no token, and one may get them all.
  Ints Experts(const Tensor& tensor, int64_t extent) {
    const int64_t each = tensor.rank() > 0 ? tensor.shape().back() : 1;
    const int64_t most =
        std::min<int64_t>(extent, std::max(each, 4 * tensor.size()));
    const int64_t counts[] = {each, most, random_.Between(each, most)};
    const Ints busy = DistinctIndices(
        DrawOrder(), random_, counts[choices_.Weighted({15, 50, 35})], extent);
    const double chance_of_favourite = choices_.Flag(0.3) ? 0.9 : 0;
    Ints experts;
    while (std::ssize(experts) < tensor.size()) {
      Ints places = Sampled(random_, each, std::ssize(busy));
      if (random_.Chance(chance_of_favourite) &&
          std::ranges::count(places, 0) == 0)
        places[random_.Between(0, each - 1)] = 0;
      for (const int64_t place : places) experts.push_back(busy[place]);
    }
    return experts;
  }

  // Halves the longest until the pool has a page for each that is used.
  void FitLengthsToPool(size_t input, int64_t slots, int64_t pages) {
    Ints lengths = IntegersOf(inputs_[input]);
    const auto needed = [&] {
      return std::accumulate(lengths.begin(), lengths.end(), int64_t{0},
                             [&](int64_t total, int64_t length) {
                               return total + BlocksFor(length, slots);
                             });
    };
    for (int64_t most = std::ranges::max(lengths) / 2;
         needed() > pages && most >= std::max(slots / 2, int64_t{1});
         most /= 2) {
      for (int64_t& length : lengths) {
        if (length > most)
          length =
              std::max(random_.Between(most / 2 + 1, most), LeastLength(input));
      }
    }
    Assign(inputs_[input], lengths);
  }

  Ints PageTable(const Structure& table, int64_t pages) {
    const int64_t width = inputs_[table.input].shape()[1];
    const int64_t slots =
        std::max<int64_t>(inputs_[table.pools[0]].shape()[1], 1);
    // A large case is there for its long sequences.
    if (choices_.Flag(choices_.scale() ? 0.2 : 0.7))
      FitLengthsToPool(table.lengths, slots, pages);
    const Ints lengths = IntegersOf(inputs_[table.lengths]);
    Ints entries(inputs_[table.input].size());
    const Ints free = DistinctIndices(
        DrawOrder(), random_, std::min(std::ssize(entries) + 1, pages), pages);
    const double chance_of_prefix = choices_.Flag(0.3) ? 0.6 : 0;
    size_t given = 0;
    for (int64_t row = 0; row < std::ssize(lengths); ++row) {
      const int64_t other = random_.Between(0, row);
      const int64_t shared = other < row && random_.Chance(chance_of_prefix)
                                 ? random_.Between(0, lengths[other] / slots)
                                 : 0;
      for (int64_t i = 0; i < BlocksFor(lengths[row], slots); ++i) {
        entries[row * width + i] = i < shared ? entries[other * width + i]
                                              : free[given++ % free.size()];
      }
    }
    // The rest name a page that is all poison, if there is one.
    for (int64_t row = 0; row < std::ssize(lengths); ++row) {
      for (int64_t i = BlocksFor(lengths[row], slots); i < width; ++i)
        entries[row * width + i] = free.back();
    }
    return entries;
  }

  Choices& choices_;
  Random random_;
  const std::vector<Domain>& domains_;
  bool allows_empty_;
  std::vector<Tensor>& inputs_;
};

}  // namespace

void DrawStructures(Choices& choices, const std::vector<Structure>& structures,
                    const std::vector<Domain>& domains, bool allows_empty,
                    std::vector<Tensor>& inputs) {
  if (structures.empty()) return;
  choices.NextSection();
  StructureDraws draws(choices, domains, allows_empty, inputs);
  // A page table follows its lengths.
  for (const bool of_tables : {false, true}) {
    for (const Structure& structure : structures) {
      if ((structure.kind == Structure::Kind::kPageTable) == of_tables)
        draws.Draw(structure);
    }
  }
}

void PoisonUnusedSlots(const Structure& table,
                       const std::vector<Domain>& domains,
                       std::vector<Tensor>& inputs) {
  // It stands out of ordinary values, and overflows no score.
  constexpr Scalar kLarge = 192;
  if (table.pools.empty()) return;
  const int64_t slots = inputs[table.pools[0]].shape()[1];
  const int64_t width = inputs[table.input].shape()[1];
  const Ints entries = IntegersOf(inputs[table.input]);
  const Ints lengths = IntegersOf(inputs[table.lengths]);
  for (const size_t input : table.pools) {
    Tensor& pool = inputs[input];
    if (pool.size() == 0 || pool.repeats()) continue;
    Ints used(pool.shape()[0]);
    for (int64_t i = 0; i < std::ssize(entries); ++i) {
      used[entries[i]] = std::clamp(lengths[i / width] - i % width * slots,
                                    used[entries[i]], slots);
    }
    const Domain& domain = domains[input];
    Tensor poison(pool.dtype(), {});
    WriteScalar(poison, 0,
                domain.Contains(kNan)
                    ? kNan
                    : std::clamp(kLarge, domain.low(), domain.high()));
    const size_t bytes = pool.byte_size() / (used.size() * slots);
    for (size_t page = 0; page < used.size(); ++page) {
      CopyRepeating(poison, 0, (slots - used[page]) * bytes,
                    pool.data() + (page * slots + used[page]) * bytes);
    }
  }
}

}  // namespace tc
