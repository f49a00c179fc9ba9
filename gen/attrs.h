// Drawing ranks and attributes. Where a contract lists an attribute's values,
// one of those is drawn.
#ifndef GEN_ATTRS_H_
#define GEN_ATTRS_H_

#include <tensorcheck/contract.h>
#include <tensorcheck/gen.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "gen/choices/choices.h"
#include "tensor/shape.h"

namespace tc {

// One of ranks, which ascend. Low ones are likelier.
int DrawRank(Choices& choices, const Ints& ranks);
// Ranks for count inputs that broadcast. At least one has the greatest.
Ints DrawBroadcastRanks(Choices& choices, const Ints& ranks, int count);

// Null if the contract leaves the attribute free.
const std::vector<Attr>* Listed(const Contract& contract,
                                const std::string& name);

Attr DrawAttr(Choices& choices, const Contract& contract,
              const std::string& name, const std::function<Attr()>& draw_free);

// A list of count entries. The contract may give whole lists, or numbers that
// each entry is one of. Nothing if it gives none of that length.
std::optional<Ints> DrawList(Choices& choices, const Contract& contract,
                             const std::string& name, int count,
                             const std::function<int64_t(int)>& draw_entry);

// These count from the front, and give nothing if the rank has no such axes.
std::optional<int64_t> FromFront(int64_t axis, int rank);
std::optional<Ints> FromFront(Ints axes, int rank);

int64_t DrawAxis(Choices& choices, int rank);
Ints DrawAxes(Choices& choices, int rank);  // Sorted.
Ints DrawPermutation(Choices& choices, int rank);

// One axis of a slice, by Python's rules.
struct SliceAxis {
  int64_t begin;
  int64_t end;
  int64_t step;
};

struct SlicedRange {
  int64_t first;
  int64_t count;
};
SlicedRange Resolve(const SliceAxis& slice, int64_t extent);

// Nothing if this try does not fit the contract.
std::optional<gen::Slice> DrawSlice(Choices& choices, const Shape& shape,
                                    const Contract& contract);

}  // namespace tc

#endif  // GEN_ATTRS_H_
