// A file whose name ends in _simd.cc is compiled once for each instruction set,
// and defines a table of routines. This chooses among those tables.
#ifndef TENSOR_SIMD_INSTRUCTION_SETS_H_
#define TENSOR_SIMD_INSTRUCTION_SETS_H_

#include <cstdint>

namespace tc {

// Sets are numbered from 1, and a processor that has one has those before it.
// 0 is none.
int BestInstructionSet();

// Only tests lower it.
inline int active_instruction_set = BestInstructionSet();

// Every set's vectors divide this many values. Which values go through vectors
// depends on it alone, and so not on the processor.
inline constexpr int64_t kWidestVector = 8;

constexpr int64_t InWholeVectors(int64_t count) {
  return count - count % kWidestVector;
}

}  // namespace tc

#define TC_TABLE_OF_SET(set, Routines) \
  namespace set {                      \
  extern const Routines k##Routines;   \
  }

// cmake/simd.cmake has the same lists.
#if defined(__x86_64__)
#define TC_TABLES(Routines) \
  TC_TABLE_OF_SET(avx2, Routines) TC_TABLE_OF_SET(avx512, Routines)
#define TC_ADDRESSES(Routines) &avx2::k##Routines, &avx512::k##Routines
#elif defined(__aarch64__)
#define TC_TABLES(Routines) TC_TABLE_OF_SET(neon, Routines)
#define TC_ADDRESSES(Routines) &neon::k##Routines
#else
#define TC_TABLES(Routines)
#define TC_ADDRESSES(Routines)
#endif

// Declares kRoutines for each set, and defines ActiveRoutines(), which is null
// where there is none.
#define TC_SIMD_ROUTINES(Routines)                                          \
  TC_TABLES(Routines)                                                       \
  inline auto Active##Routines() {                                          \
    static const Routines* const all[] = {nullptr, TC_ADDRESSES(Routines)}; \
    return all[active_instruction_set];                                     \
  }

#endif  // TENSOR_SIMD_INSTRUCTION_SETS_H_
