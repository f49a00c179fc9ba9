// The real numbers that are written into a kernel's code. Clang reports no
// comparison of floats, and a closed library reports nothing.
#ifndef FUZZ_SEARCH_CONSTANTS_H_
#define FUZZ_SEARCH_CONSTANTS_H_

#include <cstdint>
#include <span>
#include <vector>

namespace tc {

// What looks like an f32 or an f64 of a moderate size.
std::vector<double> ConstantsIn(std::span<const uint8_t> bytes);

// Of the read-only data of the plug-ins and instrumented code that are loaded.
const std::vector<double>& KernelsConstants();

}  // namespace tc

#endif  // FUZZ_SEARCH_CONSTANTS_H_
