#include "tensor/simd/lanes.h"
#include "tensor/simd/runs.h"

TC_BEGIN_LANES
namespace {

// Each has as many lanes as Reals.
constexpr hn::Rebind<float, hn::ScalableTag<double>> kFloatTag;
constexpr hn::Rebind<uint32_t, hn::ScalableTag<double>> kFloatBitsTag;
constexpr hn::Rebind<hwy::float16_t, hn::ScalableTag<double>> kHalfTag;
constexpr hn::Rebind<uint16_t, hn::ScalableTag<double>> kHalfBitsTag;

HWY_INLINE auto LoadFloats(DType dtype, const std::byte* from, size_t i) {
  if (dtype == f32)
    return hn::LoadU(kFloatTag, reinterpret_cast<const float*>(from) + i);
  const auto bits =
      hn::LoadU(kHalfBitsTag, reinterpret_cast<const uint16_t*>(from) + i);
  if (dtype == f16)
    return hn::PromoteTo(kFloatTag, hn::BitCast(kHalfTag, bits));
  return hn::BitCast(kFloatTag,
                     hn::ShiftLeft<16>(hn::PromoteTo(kFloatBitsTag, bits)));
}

void ReadFloats(DType dtype, const std::byte* from, std::span<double> values) {
  for (size_t i = 0; i < values.size(); i += Reals::kLanes)
    Reals(hn::PromoteTo(kRealTag, LoadFloats(dtype, from, i)))
        .Store(&values[i]);
}

// Through f32, a value that is not yet in the format would be rounded twice.
HWY_INLINE auto BitsOfHalves(DType dtype, Reals x) {
  const Reals rounded = RoundTo(dtype == f16 ? kF16 : kBf16, x);
  const auto floats = hn::DemoteTo(kFloatTag, rounded.raw);
  if (dtype == f16)
    return hn::BitCast(kHalfBitsTag, hn::DemoteTo(kHalfTag, floats));
  const hn::Rebind<int32_t, hn::ScalableTag<double>> signed_tag;
  const auto top = hn::ShiftRight<16>(hn::BitCast(kFloatBitsTag, floats));
  return hn::DemoteTo(kHalfBitsTag, hn::BitCast(signed_tag, top));
}

void WriteFloats(DType dtype, std::span<const double> values, std::byte* to) {
  for (size_t i = 0; i < values.size(); i += Reals::kLanes) {
    const Reals x = Reals::Load(&values[i]);
    if (dtype == f32) {
      hn::StoreU(hn::DemoteTo(kFloatTag, x.raw), kFloatTag,
                 reinterpret_cast<float*>(to) + i);
    } else {
      hn::StoreU(BitsOfHalves(dtype, x), kHalfBitsTag,
                 reinterpret_cast<uint16_t*>(to) + i);
    }
  }
}

}  // namespace

const RunRoutines kRunRoutines = {ReadFloats, WriteFloats};

TC_END_LANES
