// Generic ways for a kernel to be wrong, which any op's check must catch.
#ifndef PROPS_MUTANTS_H_
#define PROPS_MUTANTS_H_

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "ops/space/space.h"

namespace tc {

enum class Mutant : uint8_t {
  kZeros,
  kPassThrough,
  kLastElementOff,
  kScaled,
  kNarrowedInputs,
  kNanToZero,
};

inline constexpr std::array kMutantNames = {
    "all zeros",        "first input passed through",
    "last element off", "scaled",
    "inputs narrowed",  "NaN turned into 0"};

// The relative error of kScaled. It depends on the dtype and on the family of
// the op, and never on a bound.
double ScaleError(const Op& op, DType dtype);

// A completed case's outputs by the reference, each rounded once.
std::vector<Tensor> RightOutputs(const Op& op, const Case& c);

// The outputs of a kernel that is wrong in that way, where it can be.
std::optional<std::vector<Tensor>> WrongOutputs(
    Mutant mutant, const CaseSpace& space, const Case& c,
    const std::vector<Tensor>& right);

// Times 1 + error, but for elements that would leave the dtype's range.
Tensor Scaled(Tensor x, double error);

}  // namespace tc

#endif  // PROPS_MUTANTS_H_
