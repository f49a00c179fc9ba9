// Filling a block of sites.
#ifndef GEN_FILL_ROUTINES_H_
#define GEN_FILL_ROUTINES_H_

#include <span>

#include "gen/recipe.h"
#include "tensor/simd/instruction_sets.h"

namespace tc {

// A recipe of floats, in the types that filling is quick with.
struct RealRecipe {
  RealRecipe(const Recipe& recipe, int64_t element_count);

  Fill fill;
  RealDomain domain;
  int64_t count;
  bool is_complex;
  bool near_one;
  std::span<const double> hard_points;
  double scale;
  // The exponents that the domain has.
  int highest;
  int lowest;
  double edge;
  std::vector<double> edges;  // Only if it uses them.
  // Only one whose sites depend on nothing but their hashes.
  const Overlay* overlay = nullptr;
  double cover;
};

struct FillRoutines {
  void (*hash)(uint64_t first, uint64_t step, int64_t count, uint64_t* hashes);
  // One part of the elements from `first` on, in whole vectors.
  void (*fill)(const RealRecipe&, std::span<const uint64_t> hashes,
               int64_t first, int part, double* out);
};
TC_SIMD_ROUTINES(FillRoutines)

}  // namespace tc

#endif  // GEN_FILL_ROUTINES_H_
