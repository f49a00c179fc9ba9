// A fuzzer's bytes, and the case that they stand for. Any bytes give a valid
// one.
#ifndef FUZZ_SEARCH_INPUT_H_
#define FUZZ_SEARCH_INPUT_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gen/choices/choices.h"
#include "ops/space/space.h"

namespace tc {

// An exact value, put into an input once that is drawn. A recipe has no way to
// name one.
struct Patch {
  uint8_t input = 0;  // This and part go round.
  uint32_t part = 0;
  uint64_t bits = 0;
  // Unless it is 0, all other parts get neighbours of the value, among the
  // nearest 2^(spread - 1).
  uint8_t spread = 0;

  bool operator==(const Patch&) const = default;
};

inline constexpr size_t kMostPatches = 7;
// The first byte of what ToBytes writes, which no case file starts with.
inline constexpr char kInputMark = '\xc5';

struct FuzzInput {
  uint32_t key = 0;  // Of its kernel and dtype.
  // Unless it is 0, an invalid case follows the case.
  uint16_t invalid_case_seed = 0;
  // Only a note, which spares drawing the case to learn that.
  bool is_large = false;
  std::vector<Patch> patches = {};
  ChoiceSequence choices = {};

  bool operator==(const FuzzInput&) const = default;
};

FuzzInput FromBytes(std::string_view bytes);
std::string ToBytes(const FuzzInput& input);

uint32_t KeyOf(const std::string& kernel, DType dtype);
// The place of key among keys, or for an unknown one some place.
size_t PlaceOf(uint32_t key, const std::vector<uint32_t>& keys);

struct Trial {
  FuzzInput input;  // With the choices that were really made.
  Case subject;
};

Trial Draw(const CaseSpace& space, DType dtype, FuzzInput input);
// Draws the choices that are missing or blank at random, aiming at that size.
Trial Draw(const CaseSpace& space, DType dtype, FuzzInput input, uint64_t seed,
           int64_t size);

uint64_t BitsOfPart(const Tensor& tensor, int64_t part);
// Those of the dtype's value that is nearest.
uint64_t BitsOf(Scalar value, DType dtype);

}  // namespace tc

#endif  // FUZZ_SEARCH_INPUT_H_
