// What becomes of offsets, lengths and page tables when a dim is cut.
#ifndef SHRINK_STRUCTURES_H_
#define SHRINK_STRUCTURES_H_

#include <cstdint>
#include <functional>

#include "shrink/edits.h"

namespace tc {

// There may be too many to list.
struct KeptSlices {
  int64_t count;
  std::function<int64_t(int64_t)> source;
};

// `after` is `before` with those slices of the dim. Its offsets and indices are
// made to point at what they did, and a segment that has gone takes its
// elements with it.
void KeepStructuresInStep(const CaseSpace& space, const Case& before,
                          const Dim& dim, const KeptSlices& kept, Case& after);

}  // namespace tc

#endif  // SHRINK_STRUCTURES_H_
