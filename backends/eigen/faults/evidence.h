// Prints what Eigen gives beside what is right, and counts where they agree.
#ifndef TENSORCHECK_BACKENDS_EIGEN_FAULTS_EVIDENCE_H_
#define TENSORCHECK_BACKENDS_EIGEN_FAULTS_EVIDENCE_H_

#include <Eigen/Core>
#include <cmath>
#include <complex>
#include <initializer_list>
#include <iomanip>
#include <iostream>
#include <limits>
#include <string_view>

// Many of the faults are in code for one instruction set.
#if defined(EIGEN_VECTORIZE_AVX2) && defined(EIGEN_VECTORIZE_FMA)
inline constexpr bool kHasAvx2AndFma = true;
#else
inline constexpr bool kHasAvx2AndFma = false;
#endif

// Eigen 3.4 has 4 here, since its first number is the "world" version.
inline constexpr bool kIsEigen5 = EIGEN_MAJOR_VERSION >= 5;

// The exit status that ctest takes for a skipped test.
inline constexpr int kSkipped = 77;

// Keeps the compiler from working out a result in its own, better way.
template <typename T>
T Opaque(T value) {
  const T* volatile address = &value;
  return *address;
}

class Evidence {
 public:
  template <typename Given, typename Right>
  void Show(std::string_view what, Given given, Right right, bool is_wrong) {
    std::cout << (is_wrong ? "wrong   " : "MENDED  ") << what << " gives "
              << given << ", and " << right << " is right\n";
    mended_ += is_wrong ? 0 : 1;
  }

  // `given` is more than `ulps` units in the last place from `right`.
  template <typename T>
    requires(!Eigen::NumTraits<T>::IsComplex)
  void Off(std::string_view what, T given, long double right, int ulps = 16) {
    std::cout << std::setprecision(kDigits<T>);
    const auto wide = static_cast<long double>(static_cast<double>(given));
    Show(what, wide, right, !IsNear(wide, right, ulps * Ulp<T>(right)));
  }

  // Each part's error is measured against the modulus.
  template <typename T>
  void Off(std::string_view what, std::complex<T> given,
           std::complex<long double> right, int ulps = 16) {
    std::cout << std::setprecision(kDigits<T>);
    const long double bound = ulps * Ulp<T>(std::abs(right));
    Show(what, given, right,
         !IsNear(given.real(), right.real(), bound) ||
             !IsNear(given.imag(), right.imag(), bound));
  }

  void ShowAll(std::initializer_list<void (*)(Evidence&)> faults) {
    for (const auto show : faults) show(*this);
  }

  int ExitStatus() const { return mended_ == 0 ? 0 : 1; }

 private:
  template <typename T>
  static constexpr int kDigits = sizeof(T) < sizeof(double) ? 9 : 17;

  template <typename T>
  static long double Ulp(long double value) {
    using Limits = std::numeric_limits<T>;
    const long double magnitude = std::fmin(
        std::fmax(std::abs(value), static_cast<double>(Limits::min())),
        static_cast<double>(Limits::max()));
    return std::ldexp(1.0L, std::ilogb(magnitude) + 1 - Limits::digits);
  }

  static bool IsNear(long double given, long double right, long double bound) {
    return given == right || std::abs(given - right) <= bound ||
           (std::isnan(given) && std::isnan(right));
  }

  int mended_ = 0;
};

#endif  // TENSORCHECK_BACKENDS_EIGEN_FAULTS_EVIDENCE_H_
