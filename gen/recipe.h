// A tensor's values as a recipe: a fill, an overlay and a few planted values.
// The number of choices does not grow with the tensor, and a value depends only
// on its coordinates, so cutting a dim leaves the others where they were.
#ifndef GEN_RECIPE_H_
#define GEN_RECIPE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "gen/choices/choices.h"
#include "gen/domain.h"
#include "gen/signature.h"

namespace tc {

enum class FillKind {
  kEdge,  // One edge value throughout; the first is 0.
  kSmallIntegers,
  kRamp,
  kConstant,
  kTies,
  kUniform,
  kNoiseOnOffset,
  kSpread,
  kAllExponents,
  kMidpoints,
  kNearHardPoints,
  kEdges,
};

enum class Signs { kPositive, kMixed, kNegative };

// What a complex value's parts are.
enum class Parts { kRealOnly, kBoth, kImaginaryOnly, kUnequal };

struct Fill {
  FillKind kind = FillKind::kEdge;
  int variant = 0;  // From 0 to 63; each kind reads it its own way.
  int exponent = 0;
  Signs signs = Signs::kPositive;
  Parts parts = Parts::kRealOnly;
  Scalar edge = 0;
  uint64_t seed = 0;
};

enum class OverlayKind {
  kNone,
  kAssorted,
  kSparse,
  kDense,
  kPrefix,
  kSuffix,
  kBlocks
};

// Covers some of the fill with one edge value, or with assorted ones.
struct Overlay {
  OverlayKind kind = OverlayKind::kNone;
  Scalar value = 0;
  int axis = 0;
  int64_t length = 0;        // Of a run, or log2 of the rarity.
  bool spares_ends = false;  // The last place along each long axis.
};

struct Plant {
  Ints coordinates;  // From the origin. Those outside move to the nearest end.
  Scalar real;
  Scalar imaginary;
};

// What an op knows of the values that test it. None of it limits a domain.
struct Hints {
  std::span<const double> hard_points = {};
  // Where the result is mostly neither NaN nor constant.
  Range likely = {-kInfinity, kInfinity};
  // Values past these leave results unjudged, so large cases do without them.
  double safe_magnitude = kInfinity;
  unsigned safe_specials = kAllSpecials;
  bool near_one = false;  // Or long products overflow.
  // A long sum's bound is loose unless its terms are few, or small integers.
  bool in_long_sums = false;
  bool masked_by_minus_infinity = false;
  bool in_exponents = false;  // So a term vanishes where a value is very low.
  // It scales scores. Tiny ones have no error, and large ones have one winner.
  bool scales_scores = false;
  bool stays_dense = false;  // It has no sharp values.
  // Of several long axes, the one whose terms it matters most to thin out.
  std::optional<int> summed_axis = {};
};

struct Recipe {
  Domain domain;
  Domain fill_domain;
  std::vector<Scalar> edges = {};
  Hints hints = {};
  Fill fill = {};
  Overlay overlay = {};
  std::vector<Plant> plants = {};
};

// What the tensors of one case have in common.
struct CaseStyle {
  bool elementwise = false;
  bool non_finite = false;
  bool unsafe = false;
  // The last tensor's, since exact sums and ties need inputs that are alike.
  std::optional<Fill> last_fill = {};
};

// unsafe_chance is that of going past the hints' safe values.
CaseStyle DrawCaseStyle(Choices& choices, bool elementwise,
                        double unsafe_chance);

Recipe DrawRecipe(Choices& choices, const Frame& frame, const Domain& domain,
                  const Hints& hints, CaseStyle& style);

// Ordinary values that are unlikely to tie, within range where the domain
// allows. Each salt gives others.
Recipe WithOrdinaryValues(Recipe recipe, const Range& range, uint64_t salt);

// The nearest that suits a dtype that may not reach 1, or a range that may not
// hold it.
int ExponentNear(int wanted, const Domain& domain);

// The values that a large case asks for, in large_values.cc. Such cases are
// few, so chance may not waste one on zeros or on overflows.
Recipe WithLargeValues(Recipe recipe, Choices& choices, const Frame& frame,
                       bool stands_out);

// Fills a tensor that has the frame's shape, or whose values repeat.
void FillTensor(const Recipe& recipe, const Frame& frame, Tensor& tensor);

}  // namespace tc

#endif  // GEN_RECIPE_H_
