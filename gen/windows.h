// Drawing the shapes and attributes of convolutions and pools.
#ifndef GEN_WINDOWS_H_
#define GEN_WINDOWS_H_

#include <tensorcheck/contract.h>
#include <tensorcheck/gen.h>

#include <optional>
#include <vector>

#include "gen/choices/choices.h"
#include "gen/signature.h"

namespace tc {

// x [n, c, spatial...] and, for a convolution, w [o, c/groups, window...].
Signature WindowSignature(gen::WindowKind kind, int spatial_rank,
                          int64_t groups);

struct DrawnWindows {
  gen::WindowedDims dims;
  std::vector<Frame> frames;
};

// Nothing if this try does not fit the contract.
std::optional<DrawnWindows> DrawWindows(Choices& choices,
                                        const Contract& contract,
                                        gen::WindowKind kind, int spatial_rank);

// A number of groups that some extent allowed under key is a multiple of.
int64_t DrawGroups(Choices& choices, const Contract& contract,
                   const std::string& key);

}  // namespace tc

#endif  // GEN_WINDOWS_H_
