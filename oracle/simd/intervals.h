// An instruction set's view of a block of intervals. Only for _simd.cc files.
#ifndef ORACLE_SIMD_INTERVALS_H_
#define ORACLE_SIMD_INTERVALS_H_

#include "oracle/bounds/simd.h"
#include "oracle/numbers/interval.h"

TC_BEGIN_LANES

inline Interval<double>* Own(tc::Interval<double>* x) {
  return reinterpret_cast<Interval<double>*>(x);
}
inline const Interval<double>* Own(const tc::Interval<double>* x) {
  return reinterpret_cast<const Interval<double>*>(x);
}

TC_END_LANES

#endif  // ORACLE_SIMD_INTERVALS_H_
