// Changes of a case's shapes that keep its tensors in step. The result may
// still be invalid, which the gate finds out.
#ifndef SHRINK_EDITS_H_
#define SHRINK_EDITS_H_

#include <cstdint>
#include <vector>

#include "ops/space/space.h"

namespace tc {

// An axis of extent outer * (its dim's extent) * inner. Groups make one of the
// other two more than 1.
struct Occurrence {
  size_t input;
  size_t axis;
  int64_t outer = 1;
  int64_t inner = 1;
  int64_t extra = 0;  // Places at its end, which always stay.
};

// A dim of a case, or its groups, with the axes that it sizes.
struct Dim {
  int64_t extent = 1;
  std::vector<Occurrence> occurrences = {};
  bool is_groups = false;
};

// Their number and order depend only on the ranks and attributes.
std::vector<Dim> DimsOf(const CaseSpace& space, const Case& c);

// The same values in another shape of that size, laid out plainly.
Tensor WithShape(const Tensor& x, Shape shape);

// The axes in another order, laid out plainly.
Tensor Permuted(const Tensor& x, const Ints& order);

// Keeps these slices along an axis. They may repeat.
Tensor Sliced(const Tensor& x, const Occurrence& where, const Ints& kept);
Case Sliced(const CaseSpace& space, const Case& c, const Dim& dim,
            const Ints& kept);

// The same for a run of slices, which may be too long to list.
Case Shortened(const CaseSpace& space, const Case& c, const Dim& dim,
               int64_t first, int64_t count);

// Sets the attributes that follow from shapes, and wraps indices into range.
void Adapt(const CaseSpace& space, Case& c, int64_t groups);
int64_t GroupsOf(const Op& op, const Case& c);

// Gives cotangents the shapes that the other inputs call for, keeping the
// starts or the ends of their axes.
void FitCotangents(const Op& op, Case& c, bool keeps_ends = false);

// first, first + 1, ..., going round at extent.
Ints Run(int64_t first, int64_t count, int64_t extent);

// All of a dim's slices, and first those that hold an uncommon value.
Ints RankSlices(const Case& c, const Dim& dim);

}  // namespace tc

#endif  // SHRINK_EDITS_H_
