#include "oracle/eval/complex.h"
#include "oracle/eval/real.h"
#include "oracle/eval/tier.h"

namespace tc {

Tier LongDoubleTier(Kind numbers) {
  return numbers == kComplex ? TierOf<ComplexArithmetic<long double>>()
                             : TierOf<RealArithmetic<long double>>();
}

}  // namespace tc
