// The table of dtypes.
#ifndef TENSOR_DTYPE_H_
#define TENSOR_DTYPE_H_

#include <tensorcheck/tensor.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include <algorithm>
#include <bit>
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
  const char* name = nullptr;
  const char* long_name =
      nullptr;  // As NumPy, ml_dtypes and the frameworks spell it.
  Kind kind = kBool;
  int bytes = 0;
  uint8_t dlpack_code = 0;
  char numpy_letter = 0;           // 0 if NumPy lacks it.
  const Format* format = nullptr;  // Of a float, or of a complex's parts.
  // It is drawn, listed and audited only where it is asked for by name.
  bool is_opt_in = false;
  bool is_packed = false;  // A kernel gets two in a byte.
};

// It has no default, so a dtype without a row does not compile.
constexpr DTypeInfo DTypeRow(DType dtype) {
  switch (dtype) {
      // clang-format off
    case boolean:  return {"bool",     "bool",          kBool,      1,  6, '?'};
    case i8:       return {"i8",       "int8",          kSigned,    1,  0, 'b'};
    case i16:      return {"i16",      "int16",         kSigned,    2,  0, 'h'};
    case i32:      return {"i32",      "int32",         kSigned,    4,  0, 'i'};
    case i64:      return {"i64",      "int64",         kSigned,    8,  0, 'q'};
    case u8:       return {"u8",       "uint8",         kUnsigned,  1,  1, 'B'};
    case u16:      return {"u16",      "uint16",        kUnsigned,  2,  1, 'H'};
    case u32:      return {"u32",      "uint32",        kUnsigned,  4,  1, 'I'};
    case u64:      return {"u64",      "uint64",        kUnsigned,  8,  1, 'Q'};
    case f8e4m3fn: return {"f8e4m3fn", "float8_e4m3fn", kFloat,     1, 10, 0,   &kF8e4m3fn};
    case f8e5m2:   return {"f8e5m2",   "float8_e5m2",   kFloat,     1, 12, 0,   &kF8e5m2};
    case f16:      return {"f16",      "float16",       kFloat,     2,  2, 'e', &kF16};
    case bf16:     return {"bf16",     "bfloat16",      kFloat,     2,  4, 0,   &kBf16};
    case f32:      return {"f32",      "float32",       kFloat,     4,  2, 'f', &kF32};
    case f64:      return {"f64",      "float64",       kFloat,     8,  2, 'd', &kF64};
    case c64:      return {"c64",      "complex64",     kComplex,   8,  5, 'F', &kF32};
    case c128:     return {"c128",     "complex128",    kComplex,  16,  5, 'D', &kF64};
    case f8e4m3fnuz: return {"f8e4m3fnuz", "float8_e4m3fnuz", kFloat,    1, 11, 0, &kF8e4m3fnuz, true};
    case f8e5m2fnuz: return {"f8e5m2fnuz", "float8_e5m2fnuz", kFloat,    1, 13, 0, &kF8e5m2fnuz, true};
    case f8e8m0:     return {"f8e8m0",     "float8_e8m0fnu",  kFloat,    1, 14, 0, &kF8e8m0,     true};
    case f4e2m1:     return {"f4e2m1",     "float4_e2m1fn",   kFloat,    1, 17, 0, &kF4e2m1,     true, true};
    case i4:         return {"i4",         "int4",            kSigned,   1,  0, 0, nullptr,      true, true};
    case u4:         return {"u4",         "uint4",           kUnsigned, 1,  1, 0, nullptr,      true, true};
      // clang-format on
  }
  return {};  // Past the last.
}

inline constexpr size_t kDTypeCount = [] {
  size_t count = 0;
  while (DTypeRow(static_cast<DType>(count)).name != nullptr) ++count;
  return count;
}();

inline constexpr std::array<DTypeInfo, kDTypeCount> kDTypeTable = [] {
  std::array<DTypeInfo, kDTypeCount> table = {};
  for (size_t i = 0; i < table.size(); ++i)
    table[i] = DTypeRow(static_cast<DType>(i));
  return table;
}();

constexpr const DTypeInfo& Info(DType dtype) {
  return kDTypeTable[static_cast<size_t>(dtype)];
}
constexpr const char* Name(DType dtype) { return Info(dtype).name; }
constexpr bool Is(DType dtype, unsigned kinds) {
  return (Info(dtype).kind & kinds) != 0;
}

constexpr bool IsPacked(DType dtype) { return Info(dtype).is_packed; }
// The bits of an element.
constexpr int Width(DType dtype) {
  return IsPacked(dtype) ? 4 : 8 * Info(dtype).bytes;
}

// A complex element has two parts, and any other has one.
constexpr int PartCount(DType dtype) { return Is(dtype, kComplex) ? 2 : 1; }
constexpr DType PartType(DType dtype) {
  if (!Is(dtype, kComplex)) return dtype;
  return Info(dtype).bytes == 8 ? f32 : f64;
}
static_assert(std::ranges::all_of(kDTypeTable,
                                  [](const DTypeInfo& info) {
                                    return info.kind != kComplex ||
                                           info.bytes == 8 || info.bytes == 16;
                                  }),
              "PartType knows only complex dtypes of f32 and of f64");

constexpr bool NumpyLacks(DType dtype) { return Info(dtype).numpy_letter == 0; }

class DTypeSet {
 public:
  constexpr DTypeSet() = default;
  constexpr DTypeSet(std::initializer_list<DType> dtypes) {
    for (const DType dtype : dtypes)
      bits_ |= uint64_t{1} << static_cast<int>(dtype);
  }

  bool operator==(const DTypeSet&) const = default;
  void operator|=(DTypeSet other) { bits_ |= other.bits_; }
  bool Includes(DTypeSet other) const { return (other.bits_ & ~bits_) == 0; }

  template <typename Visit>
  void ForEach(Visit visit) const {
    for (uint64_t rest = bits_; rest != 0; rest &= rest - 1)
      visit(static_cast<DType>(std::countr_zero(rest)));
  }
  unsigned kinds() const {
    unsigned kinds = 0;
    ForEach([&](DType dtype) { kinds |= Info(dtype).kind; });
    return kinds;
  }

 private:
  static_assert(kDTypeCount <= 64);
  uint64_t bits_ = 0;
};

// The range of an integer dtype, or of bool.
constexpr Int128 Greatest(DType dtype) {
  if (dtype == boolean) return 1;
  return (Int128{1} << (Width(dtype) - Is(dtype, kSigned))) - 1;
}
constexpr Int128 Least(DType dtype) {
  return Is(dtype, kSigned) ? -Greatest(dtype) - 1 : 0;
}
constexpr Int128 Wrap(Int128 value, DType dtype) {
  if (dtype == boolean) return value != 0;
  const Int128 least = Least(dtype);
  return ((value - least) & (Greatest(dtype) - least)) + least;
}

// Of a step that takes both. A float wins over any integer.
constexpr DType Promoted(DType a, DType b) {
  if (a == b || b == boolean) return a;
  if (a == boolean) return b;
  if (Is(a, kInexact) != Is(b, kInexact)) return Is(a, kInexact) ? a : b;
  if (Width(a) < Width(b)) return Promoted(b, a);
  if (Is(a, kIntegers))
    return Least(a) <= Least(b) && Greatest(a) >= Greatest(b) ? a : i64;
  return Width(a) > Width(b) || Is(a, kComplex) ? a : Is(b, kComplex) ? b : f32;
}

std::vector<DType> DTypesOf(unsigned kinds);
std::vector<std::string> Names(const std::vector<DType>& dtypes);
DType ParseDType(const std::string& name);
DType FromDlpack(uint8_t code, int bits);

}  // namespace tc

#endif  // TENSOR_DTYPE_H_
