// ctypes cannot pass a vector, so these loops call SLEEF's 256-bit functions.
// A function of one argument ignores the second.

#include <stddef.h>
#include <string.h>

#define DEFINE_LOOP(name, type)                                      \
  typedef type name##_vector __attribute__((vector_size(32)));       \
  void name(name##_vector (*function)(name##_vector, name##_vector), \
            const char* a, const char* b, char* y, size_t bytes) {   \
    for (size_t i = 0; i < bytes; i += 32) {                         \
      const size_t n = bytes - i < 32 ? bytes - i : 32;              \
      name##_vector first = {0}, second = {0};                       \
      memcpy(&first, a + i, n);                                      \
      memcpy(&second, b + i, n);                                     \
      const name##_vector result = function(first, second);          \
      memcpy(y + i, &result, n);                                     \
    }                                                                \
  }

DEFINE_LOOP(map_float32, float)
DEFINE_LOOP(map_float64, double)
