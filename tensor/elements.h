// Reading and writing elements whose dtype is only known at run time. Floats
// are addressed by part: complex element i is parts 2i and 2i + 1.
#ifndef TENSOR_ELEMENTS_H_
#define TENSOR_ELEMENTS_H_

#include <tensorcheck/tensor.h>

#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>

#include "tensor/dtype.h"

namespace tc {

template <typename T>
T LoadAs(const Tensor& tensor, int64_t i) {
  T value;
  std::memcpy(&value, tensor.data() + i * sizeof(T), sizeof(T));
  return value;
}

template <typename T>
void StoreAs(Tensor& tensor, int64_t i, T value) {
  std::memcpy(tensor.data() + i * sizeof(T), &value, sizeof(T));
}

// The formats that C++ has no type for. Shifting one's bits into a double's
// fields gives its value but for the exponent's bias, subnormals included.
template <const Format& kFormat, typename Bits>
struct SmallFloat {
  static constexpr int kShift = 53 - kFormat.precision;
  static constexpr int kRebias = 1022 + kFormat.min_exponent;
  static constexpr unsigned kSign = 1u << (8 * sizeof(Bits) - 1);
  static constexpr unsigned kOverflow =
      (std::bit_cast<uint64_t>(kFormat.max * PowerOfTwo(-kRebias)) >> kShift) +
      1;

  static double Decode(Bits bits) {
    const unsigned digits = bits & (kSign - 1);
    double magnitude = kNan;
    if (digits < kOverflow) {
      magnitude = std::bit_cast<double>(uint64_t{digits} << kShift) *
                  PowerOfTwo(kRebias);
    } else if (digits == kOverflow && kFormat.has_infinity) {
      magnitude = kInfinity;
    }
    return std::bit_cast<double>(std::bit_cast<uint64_t>(magnitude) |
                                 uint64_t{bits >= kSign} << 63);
  }

  static Bits Encode(double value) {
    const double magnitude = std::abs(kFormat.Round(value));
    unsigned digits = kOverflow;
    if (magnitude <= kFormat.max) {
      digits =
          std::bit_cast<uint64_t>(magnitude * PowerOfTwo(-kRebias)) >> kShift;
    } else if (std::isnan(magnitude)) {
      digits |= 1u << (kFormat.precision - 2);  // The quiet bit.
    }
    return digits | (std::signbit(value) ? kSign : 0);
  }
};

// A bool's byte is read as it is, so that a 2 does not pass for true.
inline Int128 ReadInteger(const Tensor& tensor, int64_t i) {
  switch (tensor.dtype()) {
    case i8:
      return LoadAs<int8_t>(tensor, i);
    case i16:
      return LoadAs<int16_t>(tensor, i);
    case i32:
      return LoadAs<int32_t>(tensor, i);
    case i64:
      return LoadAs<int64_t>(tensor, i);
    case u16:
      return LoadAs<uint16_t>(tensor, i);
    case u32:
      return LoadAs<uint32_t>(tensor, i);
    case u64:
      return LoadAs<uint64_t>(tensor, i);
    default:
      return LoadAs<uint8_t>(tensor, i);
  }
}

// Keeps the low bits of value.
inline void WriteInteger(Tensor& tensor, int64_t i, Int128 value) {
  switch (Info(tensor.dtype()).bytes) {
    case 1:
      return StoreAs(tensor, i, static_cast<uint8_t>(value));
    case 2:
      return StoreAs(tensor, i, static_cast<uint16_t>(value));
    case 4:
      return StoreAs(tensor, i, static_cast<uint32_t>(value));
    default:
      return StoreAs(tensor, i, static_cast<uint64_t>(value));
  }
}

// Exact, but for 64-bit integers.
inline double ReadPart(const Tensor& tensor, int64_t part) {
  switch (tensor.dtype()) {
    case f32:
    case c64:
      return LoadAs<float>(tensor, part);
    case f64:
    case c128:
      return LoadAs<double>(tensor, part);
    case f16:
      return SmallFloat<kF16, uint16_t>::Decode(LoadAs<uint16_t>(tensor, part));
    case bf16:
      return SmallFloat<kBf16, uint16_t>::Decode(
          LoadAs<uint16_t>(tensor, part));
    case f8e4m3fn:
      return SmallFloat<kF8e4m3fn, uint8_t>::Decode(
          LoadAs<uint8_t>(tensor, part));
    case f8e5m2:
      return SmallFloat<kF8e5m2, uint8_t>::Decode(
          LoadAs<uint8_t>(tensor, part));
    case u64:
      return static_cast<double>(LoadAs<uint64_t>(tensor, part));
    default:
      return static_cast<double>(
          static_cast<int64_t>(ReadInteger(tensor, part)));
  }
}

// Calls body(read), where read(part) is ReadPart with the dtype looked up once.
template <typename Body>
void WithReader(const Tensor& tensor, Body body) {
  const auto as = [&, data = tensor.data()]<typename Bits>(Bits, auto decode) {
    body([data, decode](int64_t part) -> double {
      Bits bits;
      std::memcpy(&bits, data + part * sizeof(Bits), sizeof(Bits));
      return decode(bits);
    });
  };
  if (PartType(tensor.dtype()) == f32) return as(float{}, std::identity());
  if (PartType(tensor.dtype()) == f64) return as(double{}, std::identity());
  if (tensor.dtype() == f16)
    return as(uint16_t{}, [](uint16_t bits) {
      return SmallFloat<kF16, uint16_t>::Decode(bits);
    });
  if (tensor.dtype() == bf16)
    return as(uint16_t{},
              [](uint32_t bits) { return std::bit_cast<float>(bits << 16); });
  body([&](int64_t part) { return ReadPart(tensor, part); });
}

// Rounds to nearest. For an integer dtype, value is a whole number.
inline void WritePart(Tensor& tensor, int64_t part, double value) {
  switch (tensor.dtype()) {
    case f32:
    case c64:
      return StoreAs(tensor, part, static_cast<float>(value));
    case f64:
    case c128:
      return StoreAs(tensor, part, value);
    case f16:
      return StoreAs(tensor, part, SmallFloat<kF16, uint16_t>::Encode(value));
    case bf16:
      return StoreAs(tensor, part, SmallFloat<kBf16, uint16_t>::Encode(value));
    case f8e4m3fn:
      return StoreAs(tensor, part,
                     SmallFloat<kF8e4m3fn, uint8_t>::Encode(value));
    case f8e5m2:
      return StoreAs(tensor, part, SmallFloat<kF8e5m2, uint8_t>::Encode(value));
    default:
      return WriteInteger(tensor, part, static_cast<Int128>(value));
  }
}

// A part of any dtype, exactly.
using Scalar = long double;
static_assert(std::numeric_limits<Scalar>::digits >= 64,
              "long double must hold every 64-bit integer");

inline Scalar ReadScalar(const Tensor& tensor, int64_t part) {
  if (tensor.dtype() == i64) return LoadAs<int64_t>(tensor, part);
  if (tensor.dtype() == u64) return LoadAs<uint64_t>(tensor, part);
  return ReadPart(tensor, part);
}

inline void WriteScalar(Tensor& tensor, int64_t part, Scalar value) {
  if (Is(tensor.dtype(), kInexact)) {
    WritePart(tensor, part, static_cast<double>(value));
  } else {
    WriteInteger(tensor, part, static_cast<Int128>(value));
  }
}

inline int64_t PartCount(const Tensor& tensor) {
  return tensor.size() * PartCount(tensor.dtype());
}

// Calls body with a constant for the size of an element, so that copying one
// compiles to a move.
template <typename Body>
void WithElementSize(DType dtype, Body body) {
  switch (Info(dtype).bytes) {
    case 1:
      return body(std::integral_constant<int64_t, 1>());
    case 2:
      return body(std::integral_constant<int64_t, 2>());
    case 4:
      return body(std::integral_constant<int64_t, 4>());
    case 8:
      return body(std::integral_constant<int64_t, 8>());
    default:
      return body(std::integral_constant<int64_t, 16>());
  }
}

inline bool AllFinite(const Tensor& tensor) {
  bool finite = true;
  WithReader(tensor, [&, count = PartCount(tensor)](auto read) {
    for (int64_t part = 0; finite && part < count; ++part)
      finite = std::isfinite(read(part));
  });
  return finite;
}

}  // namespace tc

#endif  // TENSOR_ELEMENTS_H_
