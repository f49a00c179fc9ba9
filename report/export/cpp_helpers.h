// The text of the helpers that an exported C++ program may need.
#ifndef REPORT_EXPORT_CPP_HELPERS_H_
#define REPORT_EXPORT_CPP_HELPERS_H_

namespace tc::cpp_helpers {

inline constexpr const char* kTensor = R"(
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

using Ints = std::vector<int64_t>;

// Strides count elements, and `data` lies `offset` elements past a 256-byte
// boundary. Each byte that is given no value is 0xff, so that it reads as NaN.
template <typename T>
struct Tensor {
  Ints shape, strides;
  int64_t size = 1;
  std::vector<unsigned char> memory;
  T* data;

  Tensor(const Ints& extents, const std::vector<T>& values = {},
         const Ints& steps = {}, int64_t offset = 0)
      : shape(extents), strides(steps) {
    strides.resize(shape.size());
    int64_t below = 0, above = 0, dense = 1;
    for (size_t axis = shape.size(); axis-- > 0;) {
      const int64_t last = std::max<int64_t>(shape[axis] - 1, 0);
      if (steps.empty()) strides[axis] = dense;
      (strides[axis] < 0 ? below : above) += last * std::abs(strides[axis]);
      dense *= last + 1;
      size *= shape[axis];
    }
    memory.assign((below + above) * sizeof(T) + 1024, 0xff);
    unsigned char* first = &memory[below * sizeof(T) + 256];
    first += (offset * sizeof(T) - reinterpret_cast<uintptr_t>(first)) % 256;
    data = reinterpret_cast<T*>(first);
    for (int64_t i = 0; i < size && !values.empty(); ++i) {
      (*this)[i] = values[i % values.size()];  // Fewer values repeat.
    }
  }
  Tensor(const Tensor&) = delete;

  // Element i in row-major order.
  T& operator[](int64_t i) const {
    T* at = data;
    for (size_t axis = shape.size(); axis-- > 0; i /= shape[axis]) {
      at += i % shape[axis] * strides[axis];
    }
    return *at;
  }
};
)";

inline constexpr const char* kSmallFloat = R"(
// The bits of a float that C++17 has no type for. Cast a pointer to your own.
template <typename Bits, int kFraction, int kMinExponent, int kOverflow,
          int kNan>
struct SmallFloat {
  static constexpr int kSign = 1 << (8 * sizeof(Bits) - 1);
  Bits bits;

  SmallFloat(double value = 0) {
    const double size = std::fmin(std::abs(value), 1e39);
    const int exponent = std::max(std::ilogb(size), kMinExponent);
    const int digits = ((exponent - kMinExponent) << kFraction) +
                       std::lrint(std::ldexp(size, kFraction - exponent));
    bits = std::isnan(value) ? kNan : std::min(digits, kOverflow);
    if (std::signbit(value)) bits |= kSign;
  }
  operator double() const {
    const int digits = bits % kSign;
    const int binade = std::max(digits >> kFraction, 1) - 1;
    double size = std::ldexp(digits - (binade << kFraction),
                             binade + kMinExponent - kFraction);
    if (digits >= kOverflow) size = INFINITY;
    if (digits > kOverflow || digits == kNan) size = NAN;
    return bits >= kSign ? -size : size;
  }
};
)";

inline constexpr const char* kFiniteByte = R"(
// The bits of a float with one NaN, and no infinity or -0. One without a
// fraction has no sign and no subnormals either.
template <int kFraction, int kMinExponent>
struct FiniteByte {
  uint8_t bits = kFraction > 0 ? 0x80 : 0xff;

  FiniteByte(double value = 0) {
    const uint8_t nan = bits;
    uint8_t best = nan;
    double least = INFINITY;
    for (int i = 0; i < 256; ++i) {
      bits = i;
      const double gap = std::abs(*this - value);
      if (gap < least || (gap == least && (kFraction == 0 || i % 2 == 0))) {
        best = i, least = gap;
      }
    }
    bits = std::isfinite(value) ? best : nan;
  }
  operator double() const {
    if (bits == (kFraction > 0 ? 0x80 : 0xff)) return NAN;
    if (kFraction == 0) return std::ldexp(1, bits + kMinExponent);
    const int binade = std::max(bits % 128 >> kFraction, 1) - 1;
    const double size = std::ldexp(bits % 128 - (binade << kFraction),
                                   binade + kMinExponent - kFraction);
    return bits >= 128 ? -size : size;
  }
};
)";

inline constexpr const char* kSparse = R"(
template <typename T>
std::vector<T> Sparse(size_t size, T fill,
                      const std::vector<std::pair<int, T>>& others) {
  std::vector<T> values(size, fill);
  for (const auto& [i, value] : others) values[i] = value;
  return values;
}
)";

inline constexpr const char* kUnpack = R"(
// Reads little-endian elements from hexadecimal.
template <typename T>
std::vector<T> Unpack(const char* hex) {
  const auto digit = [](char c) { return c < 'a' ? c - '0' : c - 'a' + 10; };
  std::vector<T> values;
  for (T value; *hex != 0; values.push_back(value)) {
    if (*hex == '\n') ++hex;
    auto* bytes = reinterpret_cast<unsigned char*>(&value);
    for (size_t i = 0; i < sizeof(T); ++i, hex += 2) {
      bytes[i] = 16 * digit(hex[0]) + digit(hex[1]);
    }
  }
  return values;
}
)";

inline constexpr const char* kShow = R"(
template <typename T>
void Show(const char* name, const Tensor<T>& t) {
  std::cout.precision(sizeof(T) < 4 || sizeof(std::real(+t[0])) == 4 ? 9 : 17);
  std::cout << name << " = [";
  for (int64_t i = 0; i < std::min<int64_t>(t.size, 32); ++i) {
    std::cout << (i > 0 ? ", " : "") << +t[i];
  }
  std::cout << (t.size > 32 ? ", ...]" : "]") << std::endl;
}
)";

inline constexpr const char* kCompare = R"code(
// Prints the elements that differ most. All NaNs count as equal.
template <typename T>
void Compare(const char* name, const Tensor<T>& got, const Tensor<T>& expected,
             int precision = 0, int min_exponent = 0) {
  std::vector<std::pair<double, int64_t>> differences;
  for (int64_t i = 0; i < got.size; ++i) {
    const std::complex<long double> a = +got[i], b = +expected[i];
    long double error = -1, size = 0;
    for (const auto& [p, q] : {std::pair(a.real(), b.real()),
                               std::pair(a.imag(), b.imag())}) {
      if (std::isfinite(q)) size = std::max(size, std::abs(q));
      if (std::isnan(p) && std::isnan(q)) continue;
      if (p == q && std::signbit(p) == std::signbit(q)) continue;
      error = std::isnan(p - q) ? INFINITY : std::max(error, std::abs(p - q));
    }
    if (error < 0) continue;
    const int exponent = std::max(std::ilogb(size), min_exponent);
    if (precision > 0) error = std::ldexp(error, precision - 1 - exponent);
    differences.emplace_back(-error, i);
  }
  std::cout << name << ": " << differences.size() << " of " << got.size
            << " elements differ"
            << (differences.empty() ? "\n" : ", which need not be a fault\n");
  std::sort(differences.begin(), differences.end());
  if (differences.size() > 10) differences.resize(10);
  for (const auto& [minus_error, i] : differences) {
    std::string at;
    int64_t rest = i;
    for (size_t axis = got.shape.size(); axis-- > 0; rest /= got.shape[axis]) {
      at = (axis > 0 ? ", " : "") + std::to_string(rest % got.shape[axis]) + at;
    }
    std::cout.precision(precision > 24 ? 17 : 9);
    std::cout << "  " << name << "[" << at << "] = " << +got[i] << ", expected "
              << +expected[i];
    std::cout.precision(6);
    if (precision > 0 && std::isfinite(minus_error)) {
      std::cout << " (" << -minus_error << " ulp)";
    }
    std::cout << "\n";
  }
}
)code";

inline constexpr const char* kWatch = R"(
// Returns a function that tells of changes in an input, or around a tensor.
template <typename T>
auto Watch(const char* name, const Tensor<T>& t, bool is_output) {
  return [name, &t, is_output, before = t.memory]() mutable {
    for (int64_t i = 0; is_output && i < t.size; ++i) {
      const auto* element = reinterpret_cast<unsigned char*>(&t[i]);
      std::memcpy(&before[element - t.memory.data()], element, sizeof(T));
    }
    size_t changed = 0;
    for (size_t i = 0; i < before.size(); ++i) {
      changed += before[i] != t.memory[i];
    }
    std::cout << name << ": " << changed << " bytes changed that must not\n";
  };
}
)";

inline constexpr const char* kNoKernel = R"(
int NoKernelYet() {
  std::cout << "No kernel is called yet.\n";
  return 0;
}
)";

}  // namespace tc::cpp_helpers

#endif  // REPORT_EXPORT_CPP_HELPERS_H_
