// What the mocks of NVIDIA's libraries share. They work on the memory of the
// stand-in driver, and only once it is waited for.
#ifndef TESTS_CUDA_VENDOR_MOCK_MOCK_H_
#define TESTS_CUDA_VENDOR_MOCK_MOCK_H_

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>
#include <library_types.h>

#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <type_traits>
#include <utility>

#include "tests/cuda/tensor_core.h"
#include "tests/kernel/device/stand_in.h"

namespace mock {

// A test sets a variable of a function's name to the status it is to give.
inline int Setting(const char* name, int otherwise = 0) {
  const char* text = std::getenv(name);
  return text != nullptr ? static_cast<int>(std::strtol(text, nullptr, 10))
                         : otherwise;
}

template <typename Visitor>
void VisitElement(cudaDataType type, const void* data, int64_t i,
                  Visitor visit) {
  const auto as = [&]<typename T>(T) {
    visit(stand_in::At(static_cast<T*>(const_cast<void*>(data)) + i));
  };
  switch (type) {
    case CUDA_R_8F_E4M3:
      return as(__nv_fp8_e4m3());
    case CUDA_R_8F_E5M2:
      return as(__nv_fp8_e5m2());
    case CUDA_R_16F:
      return as(__half());
    case CUDA_R_16BF:
      return as(__nv_bfloat16());
    case CUDA_R_32F:
      return as(float{});
    default:
      return as(double{});
  }
}

inline double Read(cudaDataType type, const void* data, int64_t i) {
  double value = 0;
  VisitElement(type, data, i, [&](auto x) {
    value = static_cast<std::conditional_t<sizeof(x) == 8, double, float>>(x);
  });
  return value;
}

inline void Write(cudaDataType type, void* data, int64_t i, double value) {
  VisitElement(type, data, i,
               [&]<typename T>(T& y) { y = static_cast<T>(value); });
}

// A sum of products, as a GPU adds it up.
class Dot {
 public:
  Dot(cudaDataType a, cudaDataType b, bool in_tf32)
      : type_(a), in_tf32_(in_tf32) {
    const auto least = [](cudaDataType fp8) {
      return fp8 == CUDA_R_8F_E4M3 ? -6 : -14;
    };
    core_ = a == CUDA_R_16F    ? emulator::kF16Core
            : a == CUDA_R_16BF ? emulator::kBf16Core
            : a == CUDA_R_32F
                ? emulator::kTf32Core
                : emulator::TensorCore{32, least(a), least(b), 13};
  }

  void Add(double a, double b) {
    if (type_ == CUDA_R_64F) {
      sum_ = std::fma(a, b, sum_);
    } else if (type_ == CUDA_R_32F && !in_tf32_) {
      sum_ = std::fmaf(static_cast<float>(a), static_cast<float>(b),
                       static_cast<float>(sum_));
    } else {
      a_[waiting_] = emulator::RoundedToTf32(static_cast<float>(a));
      b_[waiting_] = emulator::RoundedToTf32(static_cast<float>(b));
      if (++waiting_ == core_.depth) Total();
    }
  }

  double Total() {
    emulator::TensorCore part = core_;
    part.depth = std::exchange(waiting_, 0);
    if (part.depth > 0) sum_ = part.Add(static_cast<float>(sum_), a_, b_);
    return sum_;
  }

 private:
  cudaDataType type_;
  bool in_tf32_;
  emulator::TensorCore core_;
  float a_[32];
  float b_[32];
  int waiting_ = 0;
  double sum_ = 0;
};

}  // namespace mock

#endif  // TESTS_CUDA_VENDOR_MOCK_MOCK_H_
