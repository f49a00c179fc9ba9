// All that we ask of libFuzzer, and that it asks of us.
#ifndef FUZZ_SEARCH_LIBFUZZER_H_
#define FUZZ_SEARCH_LIBFUZZER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/search/features.h"

namespace tc {

inline constexpr size_t kMostInputBytes = size_t{1} << 14;

class FuzzTarget {
 public:
  virtual ~FuzzTarget() = default;

  // Returns whether libFuzzer may keep the input.
  virtual bool Run(std::string_view bytes) = 0;
  // With no other input it is a mutation.
  virtual std::string Vary(std::string_view bytes, std::string_view other,
                           uint64_t seed) = 0;
};

// The one that libFuzzer's calls go to.
void SetTarget(FuzzTarget* target);
int RunTarget(const uint8_t* data, size_t size);

// Throws, with what to install, if the program was built without it.
void RequireLibFuzzer();
[[noreturn]] void RunLibFuzzer(std::vector<std::string> flags);

// Of the input in hand. Each salt makes them other features.
void ShowToLibFuzzer(const Features& features, uint32_t salt = 0);

// By its own mutations, which draw on -dict. It does nothing outside libFuzzer.
void MutateWithLibFuzzer(uint64_t& number);

}  // namespace tc

#endif  // FUZZ_SEARCH_LIBFUZZER_H_
