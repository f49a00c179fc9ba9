#include <gtest/gtest.h>

#include "tests/oracle/examiner.h"

namespace tc {
namespace {

TEST(Inverses, OfASymmetricMatrixMayComeFromItsInvertedFactors) {
  constexpr double kA = 0.028564453125;
  constexpr double kB = 0.0285491943359375;
  constexpr double kC = 0.028547385707497597;
  const Examiner examiner("inv", {MakeTensor(f64, {4, 4},
                                             {kA, kB, kB, kC, kB, kB, kC, kC,
                                              kB, kC, 0, 0, kC, kC, 0, 1})});
  // From LAPACK's dsytrf and dsytri. The last is 45 ulps off.
  std::vector<double> inverse = {
      65535.52187767818,   -65539.67390091093,   4.033756876777051,
      0.11852940869175654, -65539.67390091093,   65543.8261871964,
      30.995464876791722,  -0.11853691815940692, 4.033756876777051,
      30.995464876791722,  -34.03144833630105,   -0.9999927044325931,
      0.11852940869175654, -0.11853691815940692, -0.9999927044325931,
      1.0000002143756694};
  EXPECT_EQ(examiner.Grade(inverse), "right");
  inverse.back() *= 1 + 1e-4;
  EXPECT_EQ(examiner.Grade(inverse), "wrong");
}

}  // namespace
}  // namespace tc
