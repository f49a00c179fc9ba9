// What one large case is to be like. A run has few, so each is given a purpose.
#ifndef GEN_CHOICES_SCALE_H_
#define GEN_CHOICES_SCALE_H_

#include <cstdint>
#include <tuple>

namespace tc {

enum class Proportions : uint8_t {
  kEven,      // Its main dims are about equal.
  kLongDim,   // One of them is `number` times as long as the others.
  kModelDim,  // One of them is `number`, or with 0 some model's extent.
  kBatched,   // All its dims are about equal, batches and heads too.
  // Both axes of an image, or else the last two dims, are that many times as
  // long as the others.
  kWidePlanes,
  kSmallPlanes,  // They are that many times as short, as in a deep layer.
  kOneTensor,    // One tensor is as large as it can be, and the rest is small.
  kOfExamples,   // It has the shapes of its op's examples.
};

// Dense values show what is dropped or misplaced, and sparse ones lost digits.
enum class LargeValues : uint8_t {
  kUniform,
  kWhole,       // Small integers, whose sums are exact.
  kSparse,      // One input is mostly zeros.
  kUneven,      // One input changes along an axis, and has outliers.
  kAsUsual,     // As in an ordinary case.
  kOneSigned,   // Small and positive, so that a narrow accumulator stalls.
  kSharp,       // Each sum has only a few terms that count.
  kCancelling,  // The same, and they add up to 0.
};

constexpr bool IsSharp(LargeValues values) {
  return values == LargeValues::kSharp || values == LargeValues::kCancelling;
}

inline constexpr int kLongestList = 32;

struct Scale {
  auto fields() {
    return std::tie(elements, proportions, place, number, is_ragged, values,
                    span, listed);
  }
  // Such a case is meant to be like a layer of a network for images.
  bool is_of_planes() const {
    return proportions == Proportions::kWidePlanes ||
           proportions == Proportions::kSmallPlanes;
  }

  int64_t elements = 0;  // In its largest tensor.
  Proportions proportions = Proportions::kEven;
  // Which dim or tensor that is about: 0 is the first, 1 the middle, 2 the
  // last.
  int place = 0;
  int64_t number = 0;
  bool is_ragged = true;  // Or else its extents are round.
  LargeValues values = LargeValues::kUniform;
  int64_t span = 0;  // Unless it is 0, rows are spread over that many elements.
  // Unless it is -1, each dim whose extents are listed takes that one of them,
  // counting from the greatest, however large the case gets.
  int listed = -1;
};

}  // namespace tc

#endif  // GEN_CHOICES_SCALE_H_
