// Inputs of integers whose values hang together: offsets, lengths, page tables
// and the like. This says which values are valid.
#ifndef GEN_STRUCTURE_STRUCTURE_H_
#define GEN_STRUCTURE_STRUCTURE_H_

#include <tensorcheck/contract.h>

#include <cstdint>
#include <vector>

#include "tensor/shape.h"

namespace tc {

struct Structure {
  enum class Kind : uint8_t {
    kOffsets,
    kLengths,
    kDistinct,
    kExperts,    // Distinct along the last axis.
    kPageTable,  // [sequences, pages].
  };

  // An axis of another input. One below 0 counts from the end.
  struct Place {
    size_t input;
    int axis;

    size_t AxisIn(const Shape& shape) const {
      return axis < 0 ? axis + shape.size() : axis;
    }
  };

  bool counts() const {
    return kind == Kind::kOffsets || kind == Kind::kLengths;
  }

  Kind kind;
  size_t input;
  // Its values index, or count up to, the product of these extents.
  std::vector<Place> into;
  bool may_skip = false;  // An index may be kSkipped, any number of times.
  // Of a page table: the input of its sequences' lengths, and those that are
  // [page, slot, ...].
  size_t lengths = 0;
  std::vector<size_t> pools = {};
};

inline constexpr int64_t kSkipped = -1;

int64_t ExtentOf(const Structure& structure, const std::vector<Shape>& shapes);
int64_t ExtentOf(const Structure& structure, const std::vector<Tensor>& inputs);

// Of its values, ends included.
Range RangeOf(const Structure& structure, const std::vector<Shape>& shapes);

// Throws if no values are valid for these shapes.
void CheckStructureFits(const Structure& structure,
                        const std::vector<Shape>& shapes);

// Makes the least change that leaves the values valid, so that a shrinker's
// edits survive. Returns whether there was one.
bool RepairStructure(const Structure& structure, std::vector<Tensor>& inputs);

bool HasEmptySegment(const Structure& structure,
                     const std::vector<Tensor>& inputs);

// Any value past int64_t is its greatest.
Ints IntegersOf(const Tensor& tensor);
// Returns whether that changed anything.
bool Assign(Tensor& tensor, const Ints& values);

Ints LengthsBetween(const Ints& offsets);
Ints OffsetsOf(const Ints& lengths);

}  // namespace tc

#endif  // GEN_STRUCTURE_STRUCTURE_H_
