#include "tensor/simd/instruction_sets.h"

namespace tc {

// Highway's own answer would need its library, of which a user's program may
// have another version. Its headers need none.
int BestInstructionSet() {
#if defined(__x86_64__)
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") ||
      !__builtin_cpu_supports("bmi2"))
    return 0;
  const bool has_avx512 = __builtin_cpu_supports("avx512vl") &&
                          __builtin_cpu_supports("avx512dq") &&
                          __builtin_cpu_supports("avx512bw");
  return has_avx512 ? 2 : 1;
#elif defined(__aarch64__)
  return 1;
#else
  return 0;
#endif
}

}  // namespace tc
