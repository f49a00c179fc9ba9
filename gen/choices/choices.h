// The source of a generator's decisions. Each is a bounded number, of which 0
// is the simplest, and any sequence of them gives a valid result.
#ifndef GEN_CHOICES_CHOICES_H_
#define GEN_CHOICES_CHOICES_H_

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <vector>

#include "base/errors.h"
#include "gen/choices/random.h"
#include "gen/choices/scale.h"
#include "tensor/shape.h"

namespace tc {

// Tells the shrinker which changes are worth trying.
enum class ChoiceKind : uint8_t {
  kPlain,
  kCount,   // Of groups of choices that follow.
  kExtent,  // The next choice is its origin.
  kOpaque,  // A seed or an origin: no value is simpler, but for 0.
  kBlank,   // Only in a script: it holds a choice's place, and has no value.
};

struct Choice {
  uint64_t value = 0;
  int section = 0;
  ChoiceKind kind = ChoiceKind::kPlain;

  bool operator==(const Choice&) const = default;
};

using ChoiceSequence = std::vector<Choice>;

class Choices {
 public:
  // Draws at random, aiming at tensors of up to size elements.
  Choices(uint64_t seed, int64_t size) : Choices({}, seed, size) {}
  // Draws a large case at random.
  Choices(uint64_t seed, const Scale& scale) : Choices(seed, 4096) {
    scale_ = scale;
  }
  // Replays. A value that is too large is clamped, and a missing one is 0.
  explicit Choices(ChoiceSequence script) : script_(std::move(script)) {}
  // Replays, but draws what is missing or blank at random.
  Choices(ChoiceSequence script, uint64_t seed, int64_t size)
      : random_(seed), size_(size), script_(std::move(script)) {}

  // A number from 0 to most. sample(Random&) gives it when drawing at random,
  // so its odds can be anything without making it harder to shrink.
  template <typename Sample>
  uint64_t Draw(uint64_t most, Sample sample,
                ChoiceKind kind = ChoiceKind::kPlain) {
    uint64_t value = 0;
    if (const Choice* scripted = NextScripted()) {
      value = scripted->value;
    } else if (random_) {
      value = static_cast<uint64_t>(sample(*random_));
    }
    record_.push_back({std::min(value, most), section_, kind});
    return record_.back().value;
  }

  int64_t UpTo(int64_t most) {
    return Draw(most, [&](Random& random) { return random.Between(0, most); });
  }
  bool Flag(double chance) {
    return Draw(1, [&](Random& random) { return random.Chance(chance); });
  }
  size_t Weighted(std::initializer_list<double> weights) {
    return Draw(weights.size() - 1,
                [&](Random& random) { return random.Weighted(weights); });
  }
  template <typename T>
  const T& OneOf(const std::vector<T>& values) {
    return values[UpTo(std::ssize(values) - 1)];
  }
  uint64_t Seed() {
    const auto any = [](Random& random) { return random.Next(); };
    return Draw(UINT64_MAX, any, ChoiceKind::kOpaque);
  }

  // Starts a section, which replays the same however many choices those before
  // it used. So a change of rank does not scramble the values.
  void NextSection() { ++section_; }

  // By shape, where the shapes that a user's generator drew were cut from, so
  // that values drawn for one later stay put as it shrinks.
  std::map<Shape, std::vector<int64_t>>& origins() { return origins_; }

  // For planning several samples together. Null in a replay.
  Random* random() { return random_ ? &*random_ : nullptr; }
  int64_t size() const { return size_; }
  void AimAt(int64_t size) { size_ = size; }
  // Set only for a large case.
  std::optional<Scale>& scale() { return scale_; }
  // Asks for values on which bounds are tight. They are drawn at random, and
  // are not in the record.
  void AimAtSharpness() { is_sharp_ = true; }
  bool is_sharp() const {
    return is_sharp_ || (scale_ && IsSharp(scale_->values));
  }
  const ChoiceSequence& record() const { return record_; }

  // Repeats attempt() until it gives a value, and records only that try. This
  // is for limits that interact, such as a contract's pads, strides and sizes.
  template <typename Attempt>
  auto Until(Attempt attempt) {
    const int most_tries = scale_ && scale_->elements > 1 ? 200 : 20000;
    const size_t recorded = record_.size();
    const int section = section_;
    const bool replaying = !random_;
    const bool retrying = retrying_;
    const int64_t size = size_;
    for (int tries = 0; tries < most_tries; ++tries) {
      if (auto result = attempt()) {
        if (replaying) random_.reset();
        retrying_ = retrying;
        size_ = size;
        return *std::move(result);
      }
      record_.resize(recorded);
      section_ = section;
      retrying_ = true;
      if (!random_) random_.emplace(0);
      // Some contracts are met only by larger cases.
      if (tries % 32 == 31) size_ = size_ < kElementLimit ? 2 * size_ : size;
    }
    Fail("no case can meet the contract");
  }

 private:
  const Choice* NextScripted() {
    if (retrying_) return nullptr;
    while (next_ < script_.size() && script_[next_].section < section_) ++next_;
    if (next_ == script_.size() || script_[next_].section > section_)
      return nullptr;
    const Choice& choice = script_[next_++];
    return choice.kind == ChoiceKind::kBlank ? nullptr : &choice;
  }

  std::optional<Random> random_;
  int64_t size_ = 16;
  std::optional<Scale> scale_;
  bool is_sharp_ = false;
  ChoiceSequence script_;
  size_t next_ = 0;
  bool retrying_ = false;  // The script led nowhere, and is set aside.
  ChoiceSequence record_;
  int section_ = 0;
  std::map<Shape, std::vector<int64_t>> origins_;
};

}  // namespace tc

#endif  // GEN_CHOICES_CHOICES_H_
