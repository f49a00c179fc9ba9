#include "oracle/complex.h"
#include "oracle/real.h"
#include "oracle/tier.h"

namespace tc {

Tier DoubleTier(Kind numbers) {
  return numbers == kComplex ? TierOf<ComplexArithmetic<double>>()
                             : TierOf<RealArithmetic<double>>();
}

}  // namespace tc
