// Values on which error bounds are tight at any size. A sum's bound grows with
// its terms, so most places along one dim hold a value that makes no term.
#ifndef GEN_SHARP_VALUES_H_
#define GEN_SHARP_VALUES_H_

#include <vector>

#include "gen/recipe.h"

namespace tc {

class SharpValues {
 public:
  // For the tensors of one case.
  SharpValues(uint64_t seed, const std::vector<Frame>& frames,
              const std::vector<Hints>& hints, const Format& accumulate,
              bool cancels);

  // Returns false, and does nothing, if such a tensor has no sharp values.
  bool Fill(size_t input, const Domain& whole, const Hints& hints,
            Tensor& tensor);

 private:
  // Returns its extent.
  int64_t DrawDim(const std::vector<Hints>& hints);
  Domain Narrowed(Domain domain, const Hints& hints, bool is_thin) const;
  int DrawExponent(const Domain& domain, const Hints& hints);
  Scalar DrawBackground(size_t input, const Domain& domain, const Hints& hints);
  void PlantCancelling(int axis, const Domain& domain, Tensor& tensor);
  void Thin(int axis, Scalar background, Tensor& tensor) const;

  Random random_;
  const std::vector<Frame>& frames_;
  bool cancels_;
  bool has_range_to_spare_;
  int64_t dim_ = kUnitDim;
  int64_t most_elements_ = 0;  // Of a tensor.
  Ints places_;                // Along that dim, those that count.
  // Unless it is 0, the places move on by this from one line to the next.
  int64_t drift_ = 0;
  Ints surely_thin_;  // Inputs. There is always one.
  double chance_of_thin_;
  double chance_of_positive_;  // Where nothing cancels.
};

}  // namespace tc

#endif  // GEN_SHARP_VALUES_H_
