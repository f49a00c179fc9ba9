// Matrix products in double, by Eigen's blocked GEMM.
#ifndef ORACLE_NUMBERS_GEMM_H_
#define ORACLE_NUMBERS_GEMM_H_

#include <cstdint>

namespace tc {

// It is compiled for AVX2 and FMA on x86.
inline bool HasGemm() {
#ifdef __x86_64__
  return __builtin_cpu_supports("avx2") != 0 &&
         __builtin_cpu_supports("fma") != 0;
#else
  return true;
#endif
}

// Adds to c [m, n] the dot products of the rows of a [m, k] and b [n, k]. All
// are dense and row-major.
void AddProducts(const double* a, const double* b, int64_t m, int64_t n,
                 int64_t k, double* c);

}  // namespace tc

#endif  // ORACLE_NUMBERS_GEMM_H_
