// Highway's vectors, with the operators and functions that numbers have. They
// fuse nothing, and so round as numbers do. Only lanes.h includes this.
#ifndef TENSOR_SIMD_VECTORS_H_
#define TENSOR_SIMD_VECTORS_H_

#define HWY_COMPILE_ONLY_STATIC
#define HWY_IS_DEBUG_BUILD 0  // Its assertions are in its library.
// A user's program may have another Highway, and the linker would keep only one
// copy of each function.
#define hwy TensorcheckHighway
#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <cstdint>

#include "tensor/format.h"

HWY_BEFORE_NAMESPACE();
namespace tc::TC_INSTRUCTION_SET {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr hn::ScalableTag<double> kRealTag;
inline constexpr hn::ScalableTag<uint64_t> kWordTag;

// NOLINTBEGIN(google-explicit-constructor): a number stands for all lanes.
struct Mask {
  using Raw = hn::Mask<hn::ScalableTag<double>>;

  HWY_INLINE Mask(Raw mask) : raw(mask) {}
  HWY_INLINE Mask(bool holds)
      : raw(hn::Set(kRealTag, holds ? 1.0 : 0.0) > hn::Zero(kRealTag)) {}

  Raw raw;
};

struct Reals {
  using Raw = hn::Vec<hn::ScalableTag<double>>;
  static constexpr int64_t kLanes = HWY_LANES(double);

  Reals() = default;
  HWY_INLINE Reals(Raw vector) : raw(vector) {}
  HWY_INLINE Reals(double x) : raw(hn::Set(kRealTag, x)) {}

  HWY_INLINE static Reals Load(const double* from) {
    return hn::LoadU(kRealTag, from);
  }
  HWY_INLINE void Store(double* to) const { hn::StoreU(raw, kRealTag, to); }

  Raw raw;
};

struct Words {
  using Raw = hn::Vec<hn::ScalableTag<uint64_t>>;
  static constexpr int64_t kLanes = Reals::kLanes;

  HWY_INLINE Words(Raw vector) : raw(vector) {}
  HWY_INLINE Words(uint64_t x) : raw(hn::Set(kWordTag, x)) {}

  HWY_INLINE static Words Load(const uint64_t* from) {
    return hn::LoadU(kWordTag, from);
  }
  HWY_INLINE void Store(uint64_t* to) const { hn::StoreU(raw, kWordTag, to); }

  Raw raw;
};
// NOLINTEND(google-explicit-constructor)

HWY_INLINE Mask operator!(Mask a) { return hn::Not(a.raw); }
HWY_INLINE Mask operator&&(Mask a, Mask b) { return hn::And(a.raw, b.raw); }
HWY_INLINE Mask operator||(Mask a, Mask b) { return hn::Or(a.raw, b.raw); }
HWY_INLINE Mask operator!=(Mask a, Mask b) { return hn::Xor(a.raw, b.raw); }
HWY_INLINE bool AnyLane(Mask a) { return !hn::AllFalse(kRealTag, a.raw); }
HWY_INLINE bool AllLanes(Mask a) { return hn::AllTrue(kRealTag, a.raw); }
// A bit for each lane.
HWY_INLINE unsigned FlagsOf(Mask a) {
  uint8_t bytes[8];
  hn::StoreMaskBits(kRealTag, a.raw, bytes);
  return bytes[0];
}

HWY_INLINE Words operator+(Words a, Words b) { return a.raw + b.raw; }
HWY_INLINE Words operator-(Words a, Words b) { return a.raw - b.raw; }
HWY_INLINE Words operator&(Words a, Words b) { return hn::And(a.raw, b.raw); }
HWY_INLINE Words operator|(Words a, Words b) { return hn::Or(a.raw, b.raw); }
HWY_INLINE Words operator^(Words a, Words b) { return hn::Xor(a.raw, b.raw); }
HWY_INLINE Words operator~(Words a) { return hn::Not(a.raw); }
HWY_INLINE Words operator<<(Words a, int bits) {
  return hn::ShiftLeftSame(a.raw, bits);
}
HWY_INLINE Words operator>>(Words a, int bits) {
  return hn::ShiftRightSame(a.raw, bits);
}
HWY_INLINE Mask operator==(Words a, Words b) {
  return hn::RebindMask(kRealTag, a.raw == b.raw);
}
HWY_INLINE Mask operator!=(Words a, Words b) { return !(a == b); }
// The whole product of the low 32 bits of each.
HWY_INLINE Words LowProduct(Words a, Words b) {
  const hn::ScalableTag<uint32_t> halves;
  return hn::MulEven(hn::BitCast(halves, a.raw), hn::BitCast(halves, b.raw));
}
// The compiler's, since Highway has this only from 1.0.1.
HWY_INLINE Words operator*(Words a, Words b) {
  using Native = uint64_t __attribute__((vector_size(sizeof(a))));
  return Words::Raw{reinterpret_cast<decltype(a.raw.raw)>(
      reinterpret_cast<Native>(a.raw.raw) *
      reinterpret_cast<Native>(b.raw.raw))};
}

HWY_INLINE Words ToBits(Reals x) { return hn::BitCast(kWordTag, x.raw); }
HWY_INLINE Reals FromBits(Words x) { return hn::BitCast(kRealTag, x.raw); }

HWY_INLINE Reals operator-(Reals a) { return hn::Neg(a.raw); }
HWY_INLINE Reals operator+(Reals a, Reals b) { return a.raw + b.raw; }
HWY_INLINE Reals operator-(Reals a, Reals b) { return a.raw - b.raw; }
HWY_INLINE Reals operator*(Reals a, Reals b) { return a.raw * b.raw; }
HWY_INLINE Reals operator/(Reals a, Reals b) { return a.raw / b.raw; }
HWY_INLINE void operator+=(Reals& a, Reals b) { a = a + b; }
HWY_INLINE void operator-=(Reals& a, Reals b) { a = a - b; }
HWY_INLINE void operator*=(Reals& a, Reals b) { a = a * b; }
HWY_INLINE Mask operator<(Reals a, Reals b) { return a.raw < b.raw; }
HWY_INLINE Mask operator>(Reals a, Reals b) { return a.raw > b.raw; }
HWY_INLINE Mask operator<=(Reals a, Reals b) { return a.raw <= b.raw; }
HWY_INLINE Mask operator>=(Reals a, Reals b) { return a.raw >= b.raw; }
HWY_INLINE Mask operator==(Reals a, Reals b) { return a.raw == b.raw; }
HWY_INLINE Mask operator!=(Reals a, Reals b) { return !(a == b); }

HWY_INLINE Reals abs(Reals x) { return hn::Abs(x.raw); }
HWY_INLINE Reals copysign(Reals size, Reals sign) {
  return hn::CopySign(size.raw, sign.raw);
}
HWY_INLINE Mask isfinite(Reals x) { return abs(x) < kInfinity; }
HWY_INLINE Mask isinf(Reals x) { return abs(x) == kInfinity; }
HWY_INLINE Mask isnan(Reals x) { return !(abs(x) <= kInfinity); }
HWY_INLINE Mask signbit(Reals x) { return copysign(1, x) < 0; }

HWY_INLINE Reals Blend(Mask mask, Reals a, Reals b) {
  return hn::IfThenElse(mask.raw, a.raw, b.raw);
}

// As std::min and std::max. Only x86's own instructions treat NaN and -0 so.
HWY_INLINE Reals Lesser(Reals a, Reals b) {
  return HWY_ARCH_X86 ? Reals(hn::Min(b.raw, a.raw)) : Blend(b < a, b, a);
}
HWY_INLINE Reals Greater(Reals a, Reals b) {
  return HWY_ARCH_X86 ? Reals(hn::Max(b.raw, a.raw)) : Blend(a < b, b, a);
}

HWY_INLINE double SumOfLanes(Reals x) {
  return hn::GetLane(hn::SumOfLanes(kRealTag, x.raw));
}
HWY_INLINE double LeastOfLanes(Reals x) {
  return hn::GetLane(hn::MinOfLanes(kRealTag, x.raw));
}

// To nearest. Each half is put under an exponent, which is then taken away.
HWY_INLINE Reals WordToReal(Words x) {
  return (FromBits(x >> 32 | ToBits(0x1p84)) - (0x1p84 + 0x1p52)) +
         FromBits((x & 0xffffffff) | ToBits(0x1p52));
}

HWY_INLINE Reals ElementAt(const double* table, Words places) {
  return hn::GatherIndex(kRealTag, table,
                         hn::BitCast(hn::ScalableTag<int64_t>(), places.raw));
}

// Three vectors in a row hold as many triples as one has lanes. As 3 and that
// number share no factor, each lane has a different member in each vector. So a
// member is gathered by two blends and one permutation. Highway has this only
// from 0.17, and Ubuntu 22.04 has 0.16.
struct TripleTables {
  constexpr TripleTables() {
    for (int64_t i = 0; i < 3 * Reals::kLanes; ++i) {
      member[i] = static_cast<double>(i % 3);
      lane_of_triple[i % 3][i / 3] = i % Reals::kLanes;
      triple_of_lane[i % 3][i % Reals::kLanes] = i / 3;
    }
  }

  double member[3 * Reals::kLanes] = {};
  int64_t lane_of_triple[3][Reals::kLanes] = {};
  int64_t triple_of_lane[3][Reals::kLanes] = {};
};
inline constexpr TripleTables kTriples;

HWY_INLINE Mask HoldsMember(int vector, int member) {
  return Reals::Load(kTriples.member + vector * Reals::kLanes) == member;
}
HWY_INLINE Reals Permuted(Reals x, const int64_t* lanes) {
  return hn::TableLookupLanes(x.raw, hn::SetTableIndices(kRealTag, lanes));
}
HWY_INLINE Reals MemberOfTriples(const double* from, int member) {
  const Reals later =
      Blend(HoldsMember(1, member), Reals::Load(from + Reals::kLanes),
            Reals::Load(from + 2 * Reals::kLanes));
  return Permuted(Blend(HoldsMember(0, member), Reals::Load(from), later),
                  kTriples.lane_of_triple[member]);
}
HWY_INLINE void LoadTriples(const double* from, Reals& a, Reals& b, Reals& c) {
  a = MemberOfTriples(from, 0);
  b = MemberOfTriples(from, 1);
  c = MemberOfTriples(from, 2);
}
HWY_INLINE void StoreTriples(Reals a, Reals b, Reals c, double* to) {
  a = Permuted(a, kTriples.triple_of_lane[0]);
  b = Permuted(b, kTriples.triple_of_lane[1]);
  c = Permuted(c, kTriples.triple_of_lane[2]);
#pragma GCC unroll 3
  for (int vector = 0; vector < 3; ++vector) {
    Blend(HoldsMember(vector, 0), a, Blend(HoldsMember(vector, 1), b, c))
        .Store(to + vector * Reals::kLanes);
  }
}

using tc::LowestBit;
HWY_INLINE Reals LowestBit(Reals x) {
  const Reals size = abs(x);
  const Words bits = ToBits(size);
  return Blend((bits << 12) == 0, size, size - FromBits(bits & (bits - 1)));
}

}  // namespace tc::TC_INSTRUCTION_SET
HWY_AFTER_NAMESPACE();

#endif  // TENSOR_SIMD_VECTORS_H_
