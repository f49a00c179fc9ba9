#include "oracle/eval/complex.h"
#include "oracle/eval/real.h"
#include "oracle/eval/tier.h"

namespace tc {

Tier DoubleTier(Kind numbers) {
  return numbers == kComplex ? TierOf<ComplexArithmetic<double>>()
                             : TierOf<RealArithmetic<double>>();
}

}  // namespace tc
