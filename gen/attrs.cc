#include "gen/attrs.h"

#include <algorithm>
#include <array>

namespace tc {
namespace {

SliceAxis DrawSliceAxis(Choices& choices, int64_t extent) {
  const auto cut = [&](int64_t most) -> int64_t {
    return choices.Draw(most, [&](Random& random) {
      return random.OneOf<int64_t>({0, 0, 1, random.Between(0, most)});
    });
  };
  const bool backward = choices.Flag(0.3);
  const int64_t stride =
      1 + choices.Draw(std::max<int64_t>(extent, 3), [&](Random& random) {
        return random.OneOf<int64_t>(
            {0, 0, 0, 0, 0, 1, 1, 2, random.Between(0, extent)});
      });
  int64_t low = cut(std::max<int64_t>(extent - 1, 0));
  int64_t high = extent - cut(std::max<int64_t>(extent - low - 1, 0));
  if (choices.Flag(0.03)) std::swap(low, high);
  // The same bound may be spelt from the end, or past it.
  const auto spell = [&](int64_t bound) {
    const size_t spelling = choices.Weighted({60, 25, 15});
    if (bound < 0) return -extent - (spelling == 2 ? 3 : 1);
    if (spelling == 1 && bound < extent) return bound - extent;
    if (spelling == 2 && bound >= extent - backward) return bound + 2;
    return spelling == 2 && bound == 0 && !backward ? -extent - 2 : bound;
  };
  if (backward) return {spell(high - 1), spell(low - 1), -stride};
  return {spell(low), spell(high), stride};
}

}  // namespace

int DrawRank(Choices& choices, const Ints& ranks) {
  constexpr std::array<double, kMaxRank + 1> kWeights = {3, 20, 30, 19, 13,
                                                         6, 3,  3,  3};
  constexpr std::array<double, kMaxRank + 1> kOfLargeCases = {
      1e-3, 10, 55, 20, 13, 2, 1e-3, 1e-3, 1e-3};
  const auto sample = [&](Random& random) {
    std::vector<double> weights;
    weights.reserve(ranks.size());
    for (int64_t rank : ranks)
      weights.push_back((choices.scale() ? kOfLargeCases : kWeights)[rank]);
    return random.Weighted(weights);
  };
  return static_cast<int>(
      ranks[choices.Draw(ranks.size() - 1, sample, ChoiceKind::kCount)]);
}

Ints DrawBroadcastRanks(Choices& choices, const Ints& ranks, int count) {
  const int greatest = DrawRank(choices, ranks);
  const int64_t top = std::ranges::find(ranks, greatest) - ranks.begin();
  const size_t whole = choices.Draw(count - 1, [&](Random& random) {
    return random.Chance(0.6) ? 0 : random.Between(0, count - 1);
  });
  Ints drawn(count, greatest);
  for (size_t i = 0; i < drawn.size(); ++i) {
    const int64_t fewer = choices.Draw(top, [&](Random& random) {
      return random.Chance(0.7) ? 0 : random.Between(0, top + 1);
    });
    if (i != whole) drawn[i] = ranks[top - fewer];
  }
  return drawn;
}

const std::vector<Attr>* Listed(const Contract& contract,
                                const std::string& name) {
  const auto found = contract.attrs.find(name);
  return found == contract.attrs.end() ? nullptr : &found->second;
}

Attr DrawAttr(Choices& choices, const Contract& contract,
              const std::string& name, const std::function<Attr()>& draw_free) {
  const std::vector<Attr>* listed = Listed(contract, name);
  return listed == nullptr ? draw_free() : choices.OneOf(*listed);
}

std::optional<Ints> DrawList(Choices& choices, const Contract& contract,
                             const std::string& name, int count,
                             const std::function<int64_t(int)>& draw_entry) {
  const std::vector<Attr>* listed = Listed(contract, name);
  std::vector<Ints> lists;
  Ints entries;
  if (listed != nullptr) {
    for (const Attr& attr : *listed) {
      if (const auto* entry = std::get_if<int64_t>(&attr.value)) {
        entries.push_back(*entry);
      } else if (const auto* list = std::get_if<Ints>(&attr.value)) {
        if (std::ssize(*list) == count) lists.push_back(*list);
      }
    }
    if (!lists.empty() && (entries.empty() || choices.Flag(0.5))) {
      return choices.OneOf(lists);
    }
    if (entries.empty()) return std::nullopt;
  }
  Ints list(count);
  for (int i = 0; i < count; ++i) {
    list[i] = listed == nullptr ? draw_entry(i) : choices.OneOf(entries);
  }
  return list;
}

std::optional<int64_t> FromFront(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) return std::nullopt;
  return axis < 0 ? axis + rank : axis;
}

std::optional<Ints> FromFront(Ints axes, int rank) {
  for (int64_t& axis : axes) {
    const std::optional<int64_t> resolved = FromFront(axis, rank);
    if (!resolved) return std::nullopt;
    axis = *resolved;
  }
  return axes;
}

int64_t DrawAxis(Choices& choices, int rank) {
  return choices.Draw(rank - 1, [&](Random& random) {
    return random.Chance(0.3) ? rank - 1 : random.Between(0, rank - 1);
  });
}

Ints DrawAxes(Choices& choices, int rank) {
  // As a mask: one axis, the last, all of them, or any set.
  const int64_t all = (int64_t{1} << rank) - 1;
  int64_t planned = 0;
  if (Random* random = choices.random(); random != nullptr && rank > 0) {
    const std::array<int64_t, 4> masks = {
        int64_t{1} << random->Between(0, rank - 1), (all + 1) / 2, all,
        random->Between(0, all)};
    planned = masks[random->Weighted({30, 20, 20, 30})];
  }
  Ints axes;
  for (int axis = 0; axis < rank; ++axis) {
    if (choices.Draw(1, [&](Random&) { return planned >> axis & 1; })) {
      axes.push_back(axis);
    }
  }
  return axes;
}

Ints DrawPermutation(Choices& choices, int rank) {
  Ints left = Iota(rank);
  Ints permutation;
  while (!left.empty()) {
    const auto next = left.begin() + choices.UpTo(std::ssize(left) - 1);
    permutation.push_back(*next);
    left.erase(next);
  }
  return permutation;
}

SlicedRange Resolve(const SliceAxis& slice, int64_t extent) {
  const int64_t shift = slice.step < 0 ? -1 : 0;
  const auto clamp = [&](int64_t bound) {
    return std::clamp(bound < 0 ? bound + extent : bound, shift,
                      extent + shift);
  };
  const int64_t first = clamp(slice.begin);
  const int64_t distance = clamp(slice.end) - first;
  if (distance == 0 || (distance < 0) != (slice.step < 0)) return {first, 0};
  return {first, (distance + (slice.step < 0 ? 1 : -1)) / slice.step + 1};
}

std::optional<gen::Slice> DrawSlice(Choices& choices, const Shape& shape,
                                    const Contract& contract) {
  const int rank = static_cast<int>(shape.size());
  std::vector<SliceAxis> free;
  free.reserve(rank);
  for (int64_t extent : shape) free.push_back(DrawSliceAxis(choices, extent));
  const auto draw = [&](const char* name, int64_t SliceAxis::* field) {
    return DrawList(choices, contract, name, rank,
                    [&](int i) { return free[i].*field; });
  };
  const auto begin = draw("begin", &SliceAxis::begin);
  const auto end = draw("end", &SliceAxis::end);
  const auto step = draw("step", &SliceAxis::step);
  if (!begin || !end || !step) return std::nullopt;
  gen::Slice slice = {*begin, *end, *step, {}};
  for (int i = 0; i < rank; ++i) {
    if (slice.step[i] == 0) return std::nullopt;
    // A listed step may run the other way than the bounds were drawn for.
    if ((slice.step[i] < 0) != (free[i].step < 0) &&
        !Listed(contract, "begin") && !Listed(contract, "end")) {
      std::swap(slice.begin[i], slice.end[i]);
    }
    const SliceAxis axis = {slice.begin[i], slice.end[i], slice.step[i]};
    slice.output.push_back(Resolve(axis, shape[i]).count);
    if (!contract.empty && slice.output[i] == 0) return std::nullopt;
  }
  return slice;
}

}  // namespace tc
