// A reducer lifts each element to a State, merges states in any order, and
// finishes the last one, given how many elements there were.
#ifndef TENSORCHECK_BACKENDS_CUDA_REDUCERS_CUH_
#define TENSORCHECK_BACKENDS_CUDA_REDUCERS_CUH_

#include <cstdint>

#include "backends/cuda/scalars.cuh"

namespace tc::cuda {

enum Folding { kSum, kMean, kNorm, kProd, kMax, kMin };

template <typename W>
struct Fold {
  using State = W;

  TC_HOST_DEVICE W Identity() const {
    if (folding == kMax) return -INFINITY;
    if (folding == kMin) return INFINITY;
    return folding == kProd ? 1 : 0;
  }
  TC_HOST_DEVICE W Lift(W x, int64_t /*index*/) const {
    return folding == kNorm ? x * x : x;
  }
  TC_HOST_DEVICE W operator()(W a, W b) const {
    if (folding == kMax) return Max(a, b);
    if (folding == kMin) return Min(a, b);
    return folding == kProd ? a * b : a + b;
  }
  TC_HOST_DEVICE W Finish(W state, int64_t count) const {
    if (folding == kMean) return state / static_cast<W>(count);
    return folding == kNorm ? sqrt(state) : state;
  }

  int folding;
};

template <typename W>
struct LogSumExp {
  struct State {
    W max;
    W sum;  // Of exp(x - max).
  };

  TC_HOST_DEVICE State Identity() const { return {-INFINITY, 0}; }
  TC_HOST_DEVICE State Lift(W x, int64_t /*index*/) const { return {x, 1}; }
  TC_HOST_DEVICE State operator()(State a, State b) const {
    // The gap between equal infinities would be NaN.
    const W scale = a.max == b.max ? 1 : exp(-fabs(a.max - b.max));
    return {Max(a.max, b.max),
            a.max > b.max ? a.sum + b.sum * scale : b.sum + a.sum * scale};
  }
  TC_HOST_DEVICE W Finish(State state, int64_t /*count*/) const {
    return state.max + log(state.sum);
  }
};

// Chan's method.
template <typename W>
struct Variance {
  struct State {
    int64_t count;
    W mean;
    W squares;  // Of the distances from the mean.
  };

  TC_HOST_DEVICE State Identity() const { return {0, 0, 0}; }
  TC_HOST_DEVICE State Lift(W x, int64_t /*index*/) const {
    return {1, x, x - x};  // An infinity has no distance from itself.
  }
  TC_HOST_DEVICE State operator()(State a, State b) const {
    if (a.count == 0) return b;
    if (b.count == 0) return a;
    const int64_t count = a.count + b.count;
    const W gap = b.mean - a.mean;
    const W shift = gap * (static_cast<W>(b.count) / static_cast<W>(count));
    return {count, a.mean + shift,
            a.squares + b.squares + gap * shift * static_cast<W>(a.count)};
  }
  TC_HOST_DEVICE W Finish(State state, int64_t count) const {
    return state.squares / static_cast<W>(count - correction);
  }

  int64_t correction;
};

// Finds the first greatest of sign * x, where NaN is greatest of all.
template <typename W>
struct ArgMax {
  struct State {
    W value;
    int64_t index;
  };

  TC_HOST_DEVICE State Identity() const { return {-INFINITY, INT64_MAX}; }
  TC_HOST_DEVICE State Lift(W x, int64_t index) const {
    return {sign < 0 ? -x : x, index};
  }
  TC_HOST_DEVICE State operator()(State a, State b) const {
    if (a.value == b.value || (isnan(a.value) && isnan(b.value))) {
      return a.index < b.index ? a : b;
    }
    return a.value > b.value || isnan(a.value) ? a : b;
  }
  TC_HOST_DEVICE int64_t Finish(State state, int64_t /*count*/) const {
    return state.index;
  }

  int sign;
};

}  // namespace tc::cuda

#endif  // TENSORCHECK_BACKENDS_CUDA_REDUCERS_CUH_
