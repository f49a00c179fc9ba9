// The bound of a convolution that goes through Winograd's transform or an FFT.
#ifndef OPS_JUDGING_ALGORITHMS_H_
#define OPS_JUDGING_ALGORITHMS_H_

#include <vector>

#include "ops/core/op.h"

namespace tc {

// A case's references, with the error that the contract's `algorithm` has.
std::vector<Expr> UnderAlgorithm(const Op& op, const Case& c,
                                 const Contract& contract,
                                 std::vector<Expr> references);

}  // namespace tc

#endif  // OPS_JUDGING_ALGORITHMS_H_
