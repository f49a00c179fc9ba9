// The numbers of the top tier: Boost.Multiprecision over MPFR.
#ifndef ORACLE_NUMBERS_PRECISE_H_
#define ORACLE_NUMBERS_PRECISE_H_

#include <boost/multiprecision/mpfr.hpp>

namespace tc {

using Precise =
    boost::multiprecision::number<boost::multiprecision::mpfr_float_backend<0>,
                                  boost::multiprecision::et_off>;

inline void UseBits(int bits) {
  Precise::default_precision(bits * 302 / 1000 + 1);
}

}  // namespace tc

#endif  // ORACLE_NUMBERS_PRECISE_H_
