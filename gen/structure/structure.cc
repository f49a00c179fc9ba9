#include "gen/structure/structure.h"

#include <algorithm>
#include <numeric>
#include <unordered_set>

#include "base/errors.h"
#include "base/work_meter.h"
#include "oracle/expr/costs.h"
#include "tensor/elements.h"

namespace tc {
namespace {

void RepairOffsets(int64_t extent, Ints& offsets) {
  for (int64_t& offset : offsets)
    offset = std::clamp<int64_t>(offset, 0, extent);
  std::ranges::sort(offsets);
  offsets.front() = 0;
  offsets.back() = extent;
}

// The first to name an index keeps it, and the others get the least free ones.
void MakeDistinct(int64_t extent, bool may_skip, std::span<int64_t> indices) {
  std::unordered_set<int64_t> taken;
  std::vector<int64_t*> losers;
  for (int64_t& index : indices) {
    if (may_skip && index == kSkipped) continue;
    if (index < 0 || index >= extent || !taken.insert(index).second)
      losers.push_back(&index);
  }
  int64_t next = 0;
  for (int64_t* index : losers) {
    while (taken.contains(next)) ++next;
    *index = next < extent ? next++ : kSkipped;
  }
}

int64_t DistinctCount(const Structure& structure, const Shape& shape) {
  return structure.kind == Structure::Kind::kExperts && !shape.empty()
             ? shape.back()
             : ElementCount(shape);
}

}  // namespace

int64_t ExtentOf(const Structure& structure, const std::vector<Shape>& shapes) {
  Shape extents;
  for (const Structure::Place& place : structure.into) {
    const Shape& shape = shapes[place.input];
    const size_t axis = place.AxisIn(shape);
    extents.push_back(axis < shape.size() ? shape[axis] : 0);
  }
  return std::ranges::count(extents, 0) > 0 ? 0 : Volume(extents);
}

int64_t ExtentOf(const Structure& structure,
                 const std::vector<Tensor>& inputs) {
  std::vector<Shape> shapes;
  shapes.reserve(inputs.size());
  for (const Tensor& x : inputs) shapes.push_back(x.shape());
  return ExtentOf(structure, shapes);
}

Range RangeOf(const Structure& structure, const std::vector<Shape>& shapes) {
  return {
      structure.may_skip ? -1.0 : 0.0,
      static_cast<double>(ExtentOf(structure, shapes) - !structure.counts())};
}

void CheckStructureFits(const Structure& structure,
                        const std::vector<Shape>& shapes) {
  using enum Structure::Kind;
  constexpr int64_t kMostEntries = int64_t{1} << 22;
  const Shape& shape = shapes[structure.input];
  const size_t input = structure.input;
  if (Volume(shape) > kMostEntries)
    Fail("input ", input, " is past the limit of ", kMostEntries, " entries");
  if (structure.kind == kOffsets && (shape.size() != 1 || shape[0] < 2))
    Fail("input ", input, " must be a list of 2 or more offsets");
  if (structure.kind == kPageTable &&
      (shape.size() != 2 || shapes[structure.lengths] != Shape{shape[0]}))
    Fail("the page table, input ", input, ", must have a row for each length");
  if ((structure.kind == kDistinct || structure.kind == kExperts) &&
      !structure.may_skip &&
      DistinctCount(structure, shape) > ExtentOf(structure, shapes))
    Fail("input ", input, " has too many indices for them to differ");
}

bool RepairStructure(const Structure& structure, std::vector<Tensor>& inputs) {
  using enum Structure::Kind;
  Tensor& tensor = inputs[structure.input];
  if (tensor.size() == 0 || structure.kind == kLengths ||
      structure.kind == kPageTable)
    return false;
  const int64_t extent = ExtentOf(structure, inputs);
  Ints values = IntegersOf(tensor);
  if (structure.kind == kOffsets) {
    RepairOffsets(extent, values);
  } else {
    const int64_t count = DistinctCount(structure, tensor.shape());
    for (int64_t at = 0; at < tensor.size(); at += count)
      MakeDistinct(extent, structure.may_skip,
                   std::span(values).subspan(at, count));
  }
  return Assign(tensor, values);
}

bool HasEmptySegment(const Structure& structure,
                     const std::vector<Tensor>& inputs) {
  if (!structure.counts()) return false;
  const Ints values = IntegersOf(inputs[structure.input]);
  return structure.kind == Structure::Kind::kLengths
             ? std::ranges::count(values, 0) > 0
             : std::ranges::adjacent_find(values) != values.end();
}

Ints IntegersOf(const Tensor& tensor) {
  Expect(TableCost(tensor.size()));
  Ints values(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    values[i] = static_cast<int64_t>(
        std::min<Int128>(ReadInteger(tensor, i), INT64_MAX));
  }
  return values;
}

bool Assign(Tensor& tensor, const Ints& values) {
  if (IntegersOf(tensor) == values) return false;
  for (int64_t i = 0; i < tensor.size(); ++i)
    WriteInteger(tensor, i, values[i]);
  return true;
}

Ints LengthsBetween(const Ints& offsets) {
  Ints lengths(offsets.size() - 1);
  for (size_t i = 0; i < lengths.size(); ++i)
    lengths[i] = offsets[i + 1] - offsets[i];
  return lengths;
}

Ints OffsetsOf(const Ints& lengths) {
  Ints offsets(lengths.size() + 1);
  std::partial_sum(lengths.begin(), lengths.end(), offsets.begin() + 1);
  return offsets;
}

}  // namespace tc
