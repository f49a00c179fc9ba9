// What makes a case worth keeping: it has a feature that none had before. Those
// here need nothing of the kernel but its results.
#ifndef FUZZ_SEARCH_FEATURES_H_
#define FUZZ_SEARCH_FEATURES_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "ops/space/space.h"

namespace tc {

// Features are hashes, of which there are this many.
inline constexpr size_t kFeatureCount = size_t{1} << 16;

class Features {
 public:
  template <typename... Numbers>
  void Add(std::string_view name, Numbers... numbers) {
    uint64_t hash = 0;
    for (const char letter : name) hash = 31 * hash + letter;
    ((hash = Mix(hash) + static_cast<uint64_t>(numbers)), ...);
    hashes_.push_back(static_cast<uint16_t>(Mix(hash)));
  }
  void Add(const Features& more) {
    hashes_.insert(hashes_.end(), more.hashes_.begin(), more.hashes_.end());
  }
  // Turns each into another.
  void Disguise() {
    for (uint16_t& hash : hashes_) hash = ~hash;
  }

  const std::vector<uint16_t>& hashes() const { return hashes_; }

 private:
  std::vector<uint16_t> hashes_;
};

// Classes of shape, attribute, layout and value.
void AddCaseFeatures(const CaseSpace& space, const Case& c, Features& features);

// How near the error came to its bound, and about where.
void AddErrorFeatures(const Op& op, const Case& c, const Closest& closest,
                      Features& features);

// The element of an elementwise op's input that gave this one of its output.
int64_t SourceOf(const Case& c, size_t input, int64_t index);

}  // namespace tc

#endif  // FUZZ_SEARCH_FEATURES_H_
