#include "tensor/elements.h"

#include <tuple>
#include <type_traits>
#include <utility>

namespace tc {

namespace {

// A width that is not among these does not compile.
template <int kBytes>
using UnsignedOf =
    std::tuple_element_t<std::has_single_bit<unsigned>(kBytes)
                             ? std::countr_zero<unsigned>(kBytes)
                             : 4,
                         std::tuple<uint8_t, uint16_t, uint32_t, uint64_t>>;

template <typename Stored>
constexpr Codec IntegerCodec() {
  return {[](const Tensor& tensor, int64_t i) {
            return static_cast<double>(LoadAs<Stored>(tensor, i));
          },
          [](Tensor& tensor, int64_t i, double value) {
            StoreAs(tensor, i, static_cast<Stored>(static_cast<Int128>(value)));
          },
          [](const Tensor& tensor, int64_t i) -> Int128 {
            return LoadAs<Stored>(tensor, i);
          }};
}

template <DType kDType>
constexpr Codec NibbleCodec() {
  constexpr auto kRead = [](const Tensor& tensor, int64_t i) {
    return Wrap(LoadAs<uint8_t>(tensor, i), kDType);
  };
  return {[](const Tensor& tensor, int64_t i) {
            return static_cast<double>(decltype(kRead)()(tensor, i));
          },
          [](Tensor& tensor, int64_t i, double value) {
            WriteInteger(tensor, i, static_cast<Int128>(value));
          },
          kRead};
}

template <typename Stored>
struct NativeFloat {
  static double Decode(Stored value) { return value; }
  static Stored Encode(double value) { return static_cast<Stored>(value); }
};

template <typename Float>
constexpr Codec FloatCodec() {
  using Stored = decltype(Float::Encode(0));
  return {[](const Tensor& tensor, int64_t part) {
            return Float::Decode(LoadAs<Stored>(tensor, part));
          },
          [](Tensor& tensor, int64_t part, double value) {
            StoreAs(tensor, part, Float::Encode(value));
          },
          nullptr};
}

template <DType kDType>
constexpr Codec MakeCodec() {
  constexpr DTypeInfo kPart = Info(PartType(kDType));
  using Bits = UnsignedOf<kPart.bytes>;
  if constexpr (kPart.is_packed && kPart.kind != kFloat) {
    return NibbleCodec<kDType>();
  } else if constexpr (kDType == f8e8m0) {
    return FloatCodec<PowerOfTwoByte>();
  } else if constexpr (kPart.kind == kSigned) {
    return IntegerCodec<std::make_signed_t<Bits>>();
  } else if constexpr (kPart.kind == kUnsigned || kPart.kind == kBool) {
    return IntegerCodec<Bits>();
  } else if constexpr (PartType(kDType) == f32) {
    return FloatCodec<NativeFloat<float>>();
  } else if constexpr (PartType(kDType) == f64) {
    return FloatCodec<NativeFloat<double>>();
  } else {
    static_assert(kPart.kind == kFloat && kPart.bytes <= 2);
    return FloatCodec<SmallFloat<*kPart.format, Bits, Width(kDType)>>();
  }
}

}  // namespace

void CopyRepeating(const Tensor& tensor, size_t first, size_t bytes,
                   std::byte* to) {
  const size_t period = tensor.byte_size();
  size_t done = 0;
  for (size_t count = 0; done < std::min(bytes, period); done += count) {
    const size_t at = (first + done) % period;
    count = std::min(period - at, std::min(bytes, period) - done);
    std::memcpy(to + done, tensor.data() + at, count);
  }
  // Doubling helps a short period, until the source would leave the cache.
  constexpr size_t kMostAtOnce = size_t{1} << 18;
  for (size_t block = done; done < bytes;) {
    const size_t count = std::min(block, bytes - done);
    std::memcpy(to + done, to, count);
    done += count;
    if (block < kMostAtOnce) block = done;
  }
}

Tensor Repeating(const Tensor& x, Shape shape, int64_t period) {
  Tensor y(x.dtype(), std::move(shape), period);
  if (x.size() > 0) CopyRepeating(x, 0, y.byte_size(), y.data());
  return y;
}

constinit const std::array<Codec, kDTypeCount> kCodecs =
    []<size_t... kIndex>(std::index_sequence<kIndex...>) {
      return std::array{MakeCodec<static_cast<DType>(kIndex)>()...};
    }(std::make_index_sequence<kDTypeCount>());

}  // namespace tc
