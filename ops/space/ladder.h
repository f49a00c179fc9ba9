// The large cases of a run, from the least to the largest.
#ifndef OPS_SPACE_LADDER_H_
#define OPS_SPACE_LADDER_H_

#include <vector>

#include "gen/choices/choices.h"
#include "ops/space/space.h"

namespace tc {

struct Rung {
  enum class Kind : uint8_t {
    kUsual,
    kTop,    // The largest tensor that every run is to reach.
    kNamed,  // Larger still, because the contract names such a size.
  };

  auto fields() { return std::tie(seed, scale, kind); }
  Choices choices() const { return {seed, scale}; }
  // Its like, with an eighth of the elements.
  Rung Smaller() const;

  uint64_t seed = 0;
  Scale scale = {};
  Kind kind = Kind::kUsual;
};

// The seed alone fixes them. Each of the usual ones comes that many times, with
// other extents and values.
std::vector<Rung> LadderFor(const CaseSpace& space, uint64_t seed,
                            int64_t times = 1);

}  // namespace tc

#endif  // OPS_SPACE_LADDER_H_
