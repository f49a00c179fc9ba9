// What an instrumented kernel did in the calls for one case. The compiler's
// hooks record only while the kernel runs, so our own code guides nothing.
#ifndef FUZZ_SEARCH_TRACE_H_
#define FUZZ_SEARCH_TRACE_H_

#include <cstdint>
#include <span>
#include <vector>

#include "fuzz/search/features.h"

namespace tc {

// Of all that one comparison was given, the nearest two that differed.
struct Comparison {
  uint64_t wanted;  // The constant, if one is. Reals are doubles' bits.
  uint64_t seen;
  bool is_real;
  bool has_constant;
};

// Forgets the last case.
void StartTrace();
void TraceCrossing(bool inside);

// Its edges, and how near its comparisons came to going the other way.
void AddTraceFeatures(Features& features);
std::vector<Comparison> TracedComparisons();

// Whether Clang counts the edges of some code there.
bool HoldsCounters(std::span<const uint8_t> memory);

}  // namespace tc

#endif  // FUZZ_SEARCH_TRACE_H_
