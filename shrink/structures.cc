#include "shrink/structures.h"

#include <algorithm>

namespace tc {
namespace {

bool HasPlace(const Dim& dim, const Case& c, const Structure::Place& place) {
  return std::ranges::any_of(dim.occurrences, [&](const Occurrence& where) {
    return where.input == place.input && where.outer == 1 && where.inner == 1 &&
           where.axis == place.AxisIn(c.inputs[place.input].shape());
  });
}

// How many of the kept slices lay before that one.
int64_t NewPlace(const KeptSlices& kept, int64_t place) {
  int64_t low = 0;
  for (int64_t high = kept.count; low < high;) {
    const int64_t middle = (low + high) / 2;
    if (kept.source(middle) < place) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

void KeepSegments(const CaseSpace& space, const Case& before,
                  const Structure& structure, const KeptSlices& kept,
                  Case& after) {
  const Ints offsets = IntegersOf(before.inputs[structure.input]);
  Ints lengths;
  Ints elements;
  for (int64_t i = 0; i < kept.count; ++i) {
    const int64_t segment = kept.source(i);
    lengths.push_back(offsets[segment + 1] - offsets[segment]);
    for (int64_t at = offsets[segment]; at < offsets[segment + 1]; ++at)
      elements.push_back(at);
  }
  Assign(after.inputs[structure.input], OffsetsOf(lengths));
  // Other offsets into the same dim may have done this.
  if (ExtentOf(structure, after.inputs) != offsets.back()) return;
  for (const Dim& dim : DimsOf(space, before)) {
    if (!HasPlace(dim, before, structure.into[0])) continue;
    for (const Occurrence& where : dim.occurrences)
      after.inputs[where.input] =
          Sliced(after.inputs[where.input], where, elements);
  }
}

}  // namespace

void KeepStructuresInStep(const CaseSpace& space, const Case& before,
                          const Dim& dim, const KeptSlices& kept, Case& after) {
  for (const Structure& structure : space.op().values.structures) {
    const bool has_one_dim = structure.into.size() == 1;
    if (structure.kind == Structure::Kind::kOffsets && has_one_dim &&
        HasPlace(dim, before, {structure.input, 0}) &&
        after.inputs[structure.input].size() == kept.count + 1) {
      KeepSegments(space, before, structure, kept, after);
      continue;
    }
    const bool moves = has_one_dim && HasPlace(dim, before, structure.into[0]);
    const int64_t most =
        ExtentOf(structure, after.inputs) - !structure.counts();
    Tensor& tensor = after.inputs[structure.input];
    Ints values = IntegersOf(tensor);
    for (int64_t& value : values) {
      if (value >= 0)
        value = std::min(moves ? NewPlace(kept, value) : value,
                         std::max<int64_t>(most, 0));
    }
    Assign(tensor, values);
  }
}

}  // namespace tc
