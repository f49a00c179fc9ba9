// The table of dtypes.
#ifndef TENSOR_DTYPE_H_
#define TENSOR_DTYPE_H_

#include <tensorcheck/tensor.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "tensor/format.h"

namespace tc {

// Holds the values of every integer dtype in their natural order.
__extension__ using Int128 = __int128;

// Bits, so that a set of kinds is their union.
enum Kind : unsigned {
  kBool = 1,
  kSigned = 2,
  kUnsigned = 4,
  kFloat = 8,
  kComplex = 16,
};
inline constexpr unsigned kIntegers = kSigned | kUnsigned;
inline constexpr unsigned kReals = kIntegers | kFloat;
inline constexpr unsigned kInexact = kFloat | kComplex;
inline constexpr unsigned kNumbers = kReals | kComplex;
inline constexpr unsigned kAllKinds = kNumbers | kBool;

struct DTypeInfo {
  const char* name;
  Kind kind;
  int bytes;
  uint8_t dlpack_code;
  const Format* format = nullptr;  // Of a float, or of a complex's parts.
};

// In the order of DType.
inline constexpr std::array<DTypeInfo, 17> kDTypeTable = {{
    {"bool", kBool, 1, 6},
    {"i8", kSigned, 1, 0},
    {"i16", kSigned, 2, 0},
    {"i32", kSigned, 4, 0},
    {"i64", kSigned, 8, 0},
    {"u8", kUnsigned, 1, 1},
    {"u16", kUnsigned, 2, 1},
    {"u32", kUnsigned, 4, 1},
    {"u64", kUnsigned, 8, 1},
    {"f8e4m3fn", kFloat, 1, 10, &kF8e4m3fn},
    {"f8e5m2", kFloat, 1, 12, &kF8e5m2},
    {"f16", kFloat, 2, 2, &kF16},
    {"bf16", kFloat, 2, 4, &kBf16},
    {"f32", kFloat, 4, 2, &kF32},
    {"f64", kFloat, 8, 2, &kF64},
    {"c64", kComplex, 8, 5, &kF32},
    {"c128", kComplex, 16, 5, &kF64},
}};

constexpr const DTypeInfo& Info(DType dtype) {
  return kDTypeTable[static_cast<size_t>(dtype)];
}
constexpr const char* Name(DType dtype) { return Info(dtype).name; }
constexpr bool Is(DType dtype, unsigned kinds) {
  return (Info(dtype).kind & kinds) != 0;
}

// A complex element has two parts, and any other has one.
constexpr int PartCount(DType dtype) { return Is(dtype, kComplex) ? 2 : 1; }
constexpr DType PartType(DType dtype) {
  return dtype == c64 ? f32 : dtype == c128 ? f64 : dtype;
}

// The range of an integer dtype, or of bool.
constexpr Int128 Greatest(DType dtype) {
  if (dtype == boolean) return 1;
  return (Int128{1} << (8 * Info(dtype).bytes - Is(dtype, kSigned))) - 1;
}
constexpr Int128 Least(DType dtype) {
  return Is(dtype, kSigned) ? -Greatest(dtype) - 1 : 0;
}
constexpr Int128 Wrap(Int128 value, DType dtype) {
  if (dtype == boolean) return value != 0;
  const Int128 least = Least(dtype);
  return ((value - least) & (Greatest(dtype) - least)) + least;
}

std::vector<DType> DTypesOf(unsigned kinds);
std::vector<std::string> Names(const std::vector<DType>& dtypes);
DType ParseDType(const std::string& name);

}  // namespace tc

#endif  // TENSOR_DTYPE_H_
