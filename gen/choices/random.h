// Hashing, and a PRNG that gives the same numbers on every platform.
#ifndef GEN_CHOICES_RANDOM_H_
#define GEN_CHOICES_RANDOM_H_

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace tc {

inline constexpr uint64_t kGoldenGamma = 0x9e3779b97f4a7c15;

inline constexpr uint64_t kMixFactors[] = {0xbf58476d1ce4e5b9,
                                           0x94d049bb133111eb};

// SplitMix64's finaliser.
constexpr uint64_t Mix(uint64_t x) {
  x = (x ^ x >> 30) * kMixFactors[0];
  x = (x ^ x >> 27) * kMixFactors[1];
  return x ^ x >> 31;
}

constexpr uint64_t Combine(uint64_t hash, uint64_t more) {
  return Mix(hash * kGoldenGamma + Mix(more + kGoldenGamma));
}

constexpr uint64_t CombineText(uint64_t hash, std::string_view text) {
  for (unsigned char byte : text) hash = Combine(hash, byte);
  return hash;
}

// From 0 up to but not including count, taken from the high bits.
constexpr uint64_t Below(uint64_t bits, uint64_t count) {
  return __extension__ static_cast<unsigned __int128>(bits) * count >> 64;
}

// In [0, 1).
constexpr double Unit(uint64_t bits) {
  return static_cast<double>(static_cast<int64_t>(bits >> 11)) * 0x1p-53;
}

class Random {
 public:
  explicit Random(uint64_t seed) : state_(Mix(seed)) {}

  uint64_t Next() { return Mix(state_ += kGoldenGamma); }
  double Real() { return Unit(Next()); }
  bool Chance(double probability) { return Real() < probability; }

  // Ends included.
  int64_t Between(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(Below(Next(), most - least + 1));
  }

  size_t Weighted(std::span<const double> weights) {
    double rest = 0;
    for (double weight : weights) rest += weight;
    rest *= Real();
    for (size_t i = 0; i < weights.size(); ++i) {
      rest -= weights[i];
      if (rest < 0) return i;
    }
    return 0;
  }
  size_t Weighted(std::initializer_list<double> weights) {
    return Weighted(std::span(weights));
  }

  template <typename T>
  T OneOf(std::initializer_list<T> values) {
    return values.begin()[Below(Next(), values.size())];
  }

  template <typename T>
  void Shuffle(std::vector<T>& items) {
    for (size_t n = items.size(); n > 1; --n) {
      std::swap(items[n - 1], items[Below(Next(), n)]);
    }
  }

 private:
  uint64_t state_;
};

}  // namespace tc

#endif  // GEN_CHOICES_RANDOM_H_
