// Passes that take slices out of dims.
#include <algorithm>
#include <bit>

#include "shrink/edits.h"
#include "shrink/passes.h"

namespace tc {
namespace {

// One dim of the best case, as that changes.
class Cutter {
 public:
  Cutter(Search& search, size_t number) : search_(search), number_(number) {
    Refresh();
  }

  int64_t extent() const { return dim_.extent; }

  bool Keep(const Ints& kept) {
    return MayKeep(std::ssize(kept)) &&
           Offer(Sliced(search_.space(), search_.best(), dim_, kept));
  }

  bool KeepAnEnd(int64_t count) {
    return std::ranges::any_of(
        std::array{int64_t{0}, extent() - count}, [&](int64_t first) {
          return MayKeep(count) &&
                 Offer(Shortened(search_.space(), search_.best(), dim_, first,
                                 count));
        });
  }

  bool KeepSalient(int64_t count) {
    if (search_.exhausted()) return false;
    if (salient_.empty()) salient_ = RankSlices(search_.best(), dim_);
    Ints kept(salient_.begin(), salient_.begin() + count);
    std::ranges::sort(kept);
    return Keep(kept);
  }

  bool Delete(int64_t first, int64_t count) {
    if (search_.exhausted()) return false;
    Ints kept = Iota(extent());
    kept.erase(kept.begin() + first, kept.begin() + first + count);
    return Keep(kept);
  }

 private:
  bool MayKeep(int64_t count) const {
    return !search_.exhausted() && !(dim_.is_groups && count == 0);
  }

  bool Offer(Case candidate) {
    if (!search_.Consider(std::move(candidate))) return false;
    Refresh();
    return true;
  }

  void Refresh() {
    dim_ = DimsOf(search_.space(), search_.best())[number_];
    salient_.clear();
  }

  Search& search_;
  size_t number_;
  Dim dim_;
  Ints salient_;
};

template <typename Cut>
void ForEachDim(Search& search, Cut cut) {
  const std::vector<Dim> dims = DimsOf(search.space(), search.best());
  Ints order = Iota(std::ssize(dims));
  std::ranges::sort(order, {},
                    [&](int64_t i) { return std::pair(-dims[i].extent, i); });
  for (int64_t number : order) {
    if (dims[number].occurrences.empty()) continue;
    Cutter cutter(search, number);
    cut(cutter);
  }
}

// Ascending: where vectors and tiles end, and what the contract names.
Ints LikelyExtents(const Contract& contract, int64_t below) {
  Ints extents = Iota(18);
  for (int64_t power = 32; power <= below; power *= 2) {
    extents.insert(extents.end(), {power - 1, power, power + 1});
  }
  for (const auto& [key, limits] : contract.dims) {
    extents.insert(extents.end(), limits.in.begin(), limits.in.end());
    extents.insert(extents.end(),
                   {limits.min, limits.multiple, below - limits.multiple});
  }
  std::erase_if(extents,
                [&](int64_t extent) { return extent < 0 || extent >= below; });
  std::ranges::sort(extents);
  extents.erase(std::unique(extents.begin(), extents.end()), extents.end());
  return extents;
}

}  // namespace

void HalveDims(Search& search) {
  ForEachDim(search, [](Cutter& dim) {
    while (dim.extent() > 1 && dim.KeepAnEnd((dim.extent() + 1) / 2)) {
    }
  });
}

void DropWholeDims(Search& search) {
  ForEachDim(search, [&](Cutter& dim) {
    // An extent that the contract does not allow costs no call.
    for (const int64_t count :
         LikelyExtents(search.space().contract(), dim.extent() / 2 + 1)) {
      const int64_t calls = search.calls();
      if (count > 0 && dim.KeepAnEnd(count)) return;
      if (search.calls() > calls) return;
    }
  });
}

void TrySmallExtents(Search& search) {
  ForEachDim(search, [&](Cutter& dim) {
    for (int64_t count :
         LikelyExtents(search.space().contract(), dim.extent())) {
      if (dim.KeepAnEnd(count) || dim.KeepSalient(count)) return;
    }
    for (int64_t slice = 1; slice + 1 < std::min<int64_t>(dim.extent(), 17);
         ++slice) {
      if (dim.Keep({slice})) return;
    }
  });
}

void TrimDims(Search& search) {
  ForEachDim(search, [](Cutter& dim) {
    // Powers of two keep what an extent leaves over from a vector or a tile.
    for (auto step =
             static_cast<int64_t>(std::bit_floor<uint64_t>(dim.extent()));
         step > 0; step /= 2) {
      while (dim.extent() > step && dim.KeepAnEnd(dim.extent() - step)) {
      }
    }
  });
}

void TrimDimsRoughly(Search& search) {
  ForEachDim(search, [](Cutter& dim) {
    const auto half =
        static_cast<int64_t>(std::bit_floor<uint64_t>(dim.extent() / 2));
    for (int64_t step = half; step > half / 16; step /= 2)
      dim.KeepAnEnd(dim.extent() - step);
  });
}

void DeleteInteriorSlices(Search& search) {
  ForEachDim(search, [](Cutter& dim) {
    for (auto length =
             static_cast<int64_t>(std::bit_floor<uint64_t>(dim.extent() / 2));
         length > 0; length /= 2) {
      const int64_t places = dim.extent() > 1000 ? 3 : 12;
      const int64_t gap = std::max(length, dim.extent() / places);
      for (int64_t first = std::max<int64_t>(gap / 2, 1);
           first + length < dim.extent();) {
        if (!dim.Delete(first, length)) first += gap;
      }
    }
  });
}

void CollapseByBroadcasting(Search& search) {
  const Signature signature =
      search.op().shapes.signature(FormOf(search.best()));
  for (size_t input = signature.inputs.size(); input-- > 0;) {
    for (size_t axis = 0; axis < signature.inputs[input].size(); ++axis) {
      const int64_t extent = search.best().inputs[input].shape()[axis];
      if (!signature.inputs[input][axis].broadcasts || extent < 2) continue;
      const Occurrence where = {input, axis};
      const int64_t salient = RankSlices(search.best(), {extent, {where}})[0];
      for (int64_t slice : {salient, int64_t{0}, extent - 1}) {
        Case candidate = search.best();
        candidate.inputs[input] =
            Sliced(candidate.inputs[input], where, {slice});
        candidate.in_place &= input > 0;
        if (search.Consider(std::move(candidate))) break;
      }
    }
  }
}

void RotateDims(Search& search) {
  const auto rotate = [&](const Dim& dim) {
    if (dim.extent < 2 || search.exhausted()) return false;
    for (int64_t first :
         {RankSlices(search.best(), dim)[0], dim.extent - 1, dim.extent / 2}) {
      const Case rotated = Sliced(search.space(), search.best(), dim,
                                  Run(first, dim.extent, dim.extent));
      Case plain = rotated;
      for (Tensor& input : plain.inputs) input.layout() = {};
      for (Output& output : plain.outputs) output.layout = {};
      if (search.Consider(std::move(plain)) || search.Consider(rotated))
        return true;
    }
    return false;
  };
  while (std::ranges::any_of(DimsOf(search.space(), search.best()), rotate)) {
  }
}

void DropInputs(Search& search) {
  const Op& op = search.op();
  for (size_t dropped = op.schema.Repeats(search.best().inputs.size());
       dropped-- > 0;) {
    const size_t repeats = op.schema.Repeats(search.best().inputs.size());
    if (repeats == 1) return;
    Case candidate = search.best();
    auto first = candidate.inputs.begin();
    for (const Operand& operand : op.schema.operands) {
      if (operand.repeats)
        first = candidate.inputs.erase(first + dropped) - dropped;
      first += operand.repeats ? repeats - 1 : 1;
    }
    search.Consider(std::move(candidate));
  }
}

}  // namespace tc
