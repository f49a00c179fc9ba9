// How a fuzz target states a property.
#ifndef TESTS_PARSERS_REQUIRE_H_
#define TESTS_PARSERS_REQUIRE_H_

#include <tensorcheck/tensor.h>

#include <cstdio>
#include <cstdlib>

namespace tc {

inline void Require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "It does not hold that %s.\n", property);
  std::abort();
}

// Bad input may get an Error. Any other exception ends the process.
template <typename Body>
bool Accepts(Body body) {
  try {
    body();
    return true;
  } catch (const Error& error) {
    Require(*error.what() != '\0', "an error names its cause");
    return false;
  }
}

}  // namespace tc

#endif  // TESTS_PARSERS_REQUIRE_H_
