// A SwiGLU kernel and its backward pass.
#ifndef EXAMPLES_SWIGLU_H_
#define EXAMPLES_SWIGLU_H_

#include <tensorcheck/call.h>

#include <cmath>
#include <cstdint>

inline float Sigmoid(float x) { return 1 / (1 + std::exp(-x)); }

inline void SwiGlu(const tc::Call& call) {
  const float* gate = call.Input<float>(0).data();
  const float* up = call.Input<float>(1).data();
  const auto y = call.Output<float>(0);
  for (int64_t i = 0, size = y.size(); i < size; ++i) {
    y.data()[i] = gate[i] * Sigmoid(gate[i]) * up[i];
  }
}

// The op's inputs and then the cotangent of y go in, and a gradient for each
// input comes out.
inline void SwiGluBackward(const tc::Call& call) {
  const float* gate = call.Input<float>(0).data();
  const float* up = call.Input<float>(1).data();
  const auto dy = call.Input<float>(2);
  float* dgate = call.Output<float>(0).data();
  float* dup = call.Output<float>(1).data();
  for (int64_t i = 0, size = dy.size(); i < size; ++i) {
    const float s = Sigmoid(gate[i]);
    dgate[i] = dy.data()[i] * up[i] * s * (1 + gate[i] * (1 - s));
    dup[i] = dy.data()[i] * gate[i] * s;
  }
}

#endif  // EXAMPLES_SWIGLU_H_
