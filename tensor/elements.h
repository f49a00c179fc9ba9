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
#include "tensor/small_float.h"

namespace tc {

// Where a value of that many bytes is stored, as the tensor's values may
// repeat.
inline size_t StoredAt(const Tensor& tensor, int64_t i, size_t bytes) {
  const size_t at = i * bytes;
  return at < tensor.byte_size() ? at : at % tensor.byte_size();
}

template <typename T>
T LoadAs(const Tensor& tensor, int64_t i) {
  T value;
  std::memcpy(&value, tensor.data() + StoredAt(tensor, i, sizeof(T)),
              sizeof(T));
  return value;
}

template <typename T>
void StoreAs(Tensor& tensor, int64_t i, T value) {
  std::memcpy(tensor.data() + StoredAt(tensor, i, sizeof(T)), &value,
              sizeof(T));
}

// How one dtype's parts are stored. Each is made from its row of the table.
struct Codec {
  double (*read)(const Tensor&, int64_t part);
  void (*write)(Tensor&, int64_t part, double value);
  Int128 (*read_integer)(const Tensor&, int64_t i);  // Null for a float.
};
extern const std::array<Codec, kDTypeCount> kCodecs;

inline const Codec& CodecOf(const Tensor& tensor) {
  return kCodecs[static_cast<size_t>(tensor.dtype())];
}

// A bool's byte is read as it is, so that a 2 does not pass for true.
inline Int128 ReadInteger(const Tensor& tensor, int64_t i) {
  return CodecOf(tensor).read_integer(tensor, i);
}

// Keeps the low bits of value.
inline void WriteInteger(Tensor& tensor, int64_t i, Int128 value) {
  switch (Info(tensor.dtype()).bytes) {
    case 1:
      return StoreAs(
          tensor, i,
          static_cast<uint8_t>(IsPacked(tensor.dtype()) ? value & 15 : value));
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
  if (tensor.dtype() == f32) return LoadAs<float>(tensor, part);
  return CodecOf(tensor).read(tensor, part);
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
  const auto plainly = [&](int64_t part) { return ReadPart(tensor, part); };
  if (tensor.repeats()) return body(plainly);
  if (PartType(tensor.dtype()) == f32) return as(float{}, std::identity());
  if (PartType(tensor.dtype()) == f64) return as(double{}, std::identity());
  if (tensor.dtype() == f16)
    return as(uint16_t{}, [](uint16_t bits) {
      return SmallFloat<kF16, uint16_t>::Decode(bits);
    });
  if (tensor.dtype() == bf16)
    return as(uint16_t{},
              [](uint32_t bits) { return std::bit_cast<float>(bits << 16); });
  body(plainly);
}

// Rounds to nearest. For an integer dtype, value is a whole number.
inline void WritePart(Tensor& tensor, int64_t part, double value) {
  if (tensor.dtype() == f32)
    return StoreAs(tensor, part, static_cast<float>(value));
  CodecOf(tensor).write(tensor, part, value);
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

// Of those that it stores.
inline int64_t PartCount(const Tensor& tensor) {
  return tensor.stored() * PartCount(tensor.dtype());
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

// Writes `bytes` bytes of its values, from byte `first` on, going round.
void CopyRepeating(const Tensor& tensor, size_t first, size_t bytes,
                   std::byte* to);

// The first values of x, as many as the period or the new shape has, in a plain
// layout.
Tensor Repeating(const Tensor& x, Shape shape, int64_t period);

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
