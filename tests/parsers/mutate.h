// Changing bytes nearly always breaks JSON. These changes keep it whole, and so
// reach the checks behind the parser.
#ifndef TESTS_PARSERS_MUTATE_H_
#define TESTS_PARSERS_MUTATE_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "gen/choices/random.h"
#include "ops/core/op.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t most);

namespace tc {

// Gives one number another value, or a neighbour in its list.
inline void ChangeNumber(Random& random, std::string& text) {
  std::vector<size_t> starts;
  for (size_t at = text.find_first_of("[,:"); at != std::string::npos;
       at = text.find_first_of("[,:", at + 1)) {
    if (text.find_first_of("-0123456789", at) == at + 1)
      starts.push_back(at + 1);
  }
  if (starts.empty()) return;
  const size_t start = starts[random.Between(0, std::ssize(starts) - 1)];
  const std::string number =
      random.Chance(0.6)
          ? std::to_string(random.Between(-2, 5))
          : random.OneOf<const char*>(
                {"64", "8192", "33554432", "67108864", "67108865", "2147483648",
                 "4294967296", "4611686018427387904", "9223372036854775807",
                 "-9223372036854775807", "-9223372036854775808",
                 "18446744073709551615", "0.5", "1e308", "-1e308", "5e-324"});
  if (random.Chance(0.2)) {
    text.insert(start, number + ",");
  } else {
    text.replace(start, text.find_first_of(",]}", start) - start, number);
  }
}

inline void ChangeOp(Random& random, std::string& text,
                     const std::string& before) {
  static const std::vector<std::string> names = OpNames();
  const size_t found = text.find(before);
  if (found == std::string::npos) return;
  const size_t start = found + before.size();
  text.replace(start, text.find_first_of("\"\n", start) - start,
               names[random.Between(0, std::ssize(names) - 1)]);
}

// For LLVMFuzzerCustomMutator. The op's name follows the first before_op.
inline size_t MutateText(uint8_t* data, size_t size, size_t most, unsigned seed,
                         const std::string& before_op) {
  Random random(seed);
  if (random.Chance(0.4)) return LLVMFuzzerMutate(data, size, most);
  std::string text(data, data + size);
  if (random.Chance(0.2)) {
    ChangeOp(random, text, before_op);
  } else {
    ChangeNumber(random, text);
  }
  if (text.size() > most) return size;
  std::ranges::copy(text, data);
  return text.size();
}

}  // namespace tc

#endif  // TESTS_PARSERS_MUTATE_H_
