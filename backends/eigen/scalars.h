// The scalar types that Eigen is given, and their dtypes.
#ifndef TENSORCHECK_BACKENDS_EIGEN_SCALARS_H_
#define TENSORCHECK_BACKENDS_EIGEN_SCALARS_H_

#include <Eigen/Core>
#include <complex>
#include <cstdint>
#include <type_traits>

#include "backends/eigen/catalog.h"

namespace tc::eigen {

using F16 = Eigen::half;
using Bf16 = Eigen::bfloat16;
using C64 = std::complex<float>;
using C128 = std::complex<double>;

inline constexpr Types<bool> kBool;
inline constexpr Types<F16, Bf16, float, double> kFloats;
inline constexpr Types<float, double> kWide;
inline constexpr Types<C64, C128> kComplex;
// Eigen 3.4 has x86 packets for no integer but i32. The others share its scalar
// code, so a narrow unsigned type and a wide signed one stand for them.
inline constexpr Types<int32_t> kI32;
inline constexpr Types<uint8_t, int32_t, int64_t> kIntegers;
// For ops that only move elements: every packet type and every element size.
inline constexpr auto kMovable = kFloats + kComplex + kI32 + Types<uint8_t>();

template <typename T>
constexpr Dtype DtypeOf() {
  constexpr int kBits = 8 * sizeof(T);
  constexpr int kBoolCode = 6;  // DLPack 0.6 has no name for it.
  if (std::is_same_v<T, bool>) return {"bool", kBoolCode, kBits};
  if (std::is_same_v<T, int32_t>) return {"i32", kDLInt, kBits};
  if (std::is_same_v<T, int64_t>) return {"i64", kDLInt, kBits};
  if (std::is_same_v<T, uint8_t>) return {"u8", kDLUInt, kBits};
  if (std::is_same_v<T, uint32_t>) return {"u32", kDLUInt, kBits};
  if (std::is_same_v<T, F16>) return {"f16", kDLFloat, kBits};
  if (std::is_same_v<T, Bf16>) return {"bf16", kDLBfloat, kBits};
  if (std::is_same_v<T, float>) return {"f32", kDLFloat, kBits};
  if (std::is_same_v<T, double>) return {"f64", kDLFloat, kBits};
  if (std::is_same_v<T, C64>) return {"c64", kDLComplex, kBits};
  if (std::is_same_v<T, C128>) return {"c128", kDLComplex, kBits};
  return {};
}

template <typename T>
using Array = Eigen::Array<T, Eigen::Dynamic, 1>;

// Dense elements, as one Eigen array.
template <typename T>
auto Flat(T* data, int64_t size) {
  return Array<std::remove_const_t<T>>::Map(data, size);
}

// Holds a count of elements, which f16 and bf16 cannot.
template <typename T>
using Count = std::conditional_t<std::is_same_v<T, double>, double, float>;

}  // namespace tc::eigen

#endif  // TENSORCHECK_BACKENDS_EIGEN_SCALARS_H_
