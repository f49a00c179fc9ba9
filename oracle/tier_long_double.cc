#include "oracle/complex.h"
#include "oracle/real.h"
#include "oracle/tier.h"

namespace tc {

Tier LongDoubleTier(Kind numbers) {
  return numbers == kComplex ? TierOf<ComplexArithmetic<long double>>()
                             : TierOf<RealArithmetic<long double>>();
}

}  // namespace tc
