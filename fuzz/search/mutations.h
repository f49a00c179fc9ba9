// Changes to an input, each of whole choices or of whole values.
#ifndef FUZZ_SEARCH_MUTATIONS_H_
#define FUZZ_SEARCH_MUTATIONS_H_

#include <cstdint>
#include <functional>
#include <vector>

#include "fuzz/search/input.h"
#include "fuzz/search/trace.h"

namespace tc {

// An input that is being changed. What it leaves blank is drawn anew.
struct Mutation {
  FuzzInput input;
  Random& random;
  DType dtype;
  int64_t most_extent;  // That there is time for.
  // The case that the input gave before, if that is at hand.
  const Case* subject = nullptr;
};

void RedrawChoice(Mutation& m);
// A fill, an overlay, a planted value, a layout, or all the attributes.
void RedrawSection(Mutation& m);
void RedrawExtents(Mutation& m);
void RedrawValues(Mutation& m);
void NudgeChoice(Mutation& m);
void SetExtent(Mutation& m);
void ChangePatches(Mutation& m);
// Gives change the bytes of a choice or a value.
void ChangeNumber(Mutation& m, const std::function<void(uint64_t&)>& change);

// Changes what the kernel saw into what it compared that with.
void MeetComparison(Mutation& m, const std::vector<Comparison>& comparisons);

void PlantConstants(Mutation& m, const std::vector<double>& constants);

// For an elementwise op: tries many neighbours of these values, one an input.
void Zoom(Mutation& m, const std::vector<uint64_t>& bits);

void CrossWith(Mutation& m, const FuzzInput& other);

}  // namespace tc

#endif  // FUZZ_SEARCH_MUTATIONS_H_
