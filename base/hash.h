#ifndef BASE_HASH_H_
#define BASE_HASH_H_

#include <absl/hash/hash.h>

#include <cstddef>
#include <tuple>

namespace tc {

// Differs from process to process. Ubuntu 22.04's Abseil has no HashOf.
template <typename... Values>
size_t HashTogether(const Values&... values) {
  return absl::Hash<std::tuple<const Values&...>>()(std::tie(values...));
}

}  // namespace tc

#endif  // BASE_HASH_H_
