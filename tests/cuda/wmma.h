// CUDA's warp-level matrix functions, for the emulator. As on a GPU, each lane
// holds only a part of a fragment, and all of a warp must make the same call.
#ifndef TENSORCHECK_TESTS_CUDA_WMMA_H_
#define TENSORCHECK_TESTS_CUDA_WMMA_H_

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <type_traits>

#include "tests/cuda/emulator.h"
#include "tests/cuda/tensor_core.h"

namespace emulator {

inline void RequireMatrix(const void* memory, size_t stride_bytes) {
  const auto address = reinterpret_cast<uintptr_t>(memory);
  if (address % 32 != 0) Misuse("a fragment is not aligned to 32 bytes");
  if (stride_bytes % 16 != 0) Misuse("a stride is no multiple of 16 bytes");
  if (Shuffle(~0u, address + stride_bytes, (Lane() + 1) % kLanes) !=
      address + stride_bytes) {
    Misuse("a warp's lanes do not all name one fragment");
  }
}

}  // namespace emulator

// NOLINTBEGIN(bugprone-reserved-identifier): these names are CUDA's.
namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major, mem_col_major };

namespace precision {
struct tf32;
}

inline float __float_to_tf32(float x) { return emulator::RoundedToTf32(x); }

// The lanes share out a as [m, k], b as [n, k] and the sums as [m, n].
template <typename Use, int kM, int kN, int kK, typename T,
          typename Layout = void>
struct fragment {
  static_assert(kM == 16 && kN == 16, "other shapes are not emulated");
  static constexpr int kWidth = std::is_same_v<Use, accumulator> ? kN : kK;
  static constexpr int num_elements = kM * kWidth / emulator::kLanes;
  static int First() { return emulator::Lane() * num_elements; }

  float x[num_elements];
};

template <typename Fragment>
void fill_fragment(Fragment& part, float value) {
  std::ranges::fill(part.x, value);
}

template <typename Use, int kK, typename Factor, typename Layout, typename T>
void load_matrix_sync(fragment<Use, 16, 16, kK, Factor, Layout>& part,
                      const T* memory, unsigned stride) {
  emulator::RequireMatrix(memory, stride * sizeof(T));
  constexpr bool kAlongK =
      std::is_same_v<Use, matrix_a> == std::is_same_v<Layout, row_major>;
  for (int i = 0; i < part.num_elements; ++i) {
    const int line = (part.First() + i) / kK;
    const int k = (part.First() + i) % kK;
    part.x[i] = static_cast<float>(
        memory[kAlongK ? line * stride + k : k * stride + line]);
    if (std::is_same_v<T, float>) part.x[i] = emulator::CutToTf32(part.x[i]);
  }
}

template <int kK>
using Sums = fragment<accumulator, 16, 16, kK, float>;

template <int kK>
void store_matrix_sync(float* memory, const Sums<kK>& part, unsigned stride,
                       layout_t layout) {
  emulator::RequireMatrix(memory, stride * sizeof(float));
  for (int i = 0; i < part.num_elements; ++i) {
    const int row = (part.First() + i) / 16;
    const int column = (part.First() + i) % 16;
    memory[layout == mem_row_major ? row * stride + column
                                   : column * stride + row] = part.x[i];
  }
}

template <int kK, typename Factor, typename LayoutA, typename LayoutB>
void mma_sync(Sums<kK>& d,
              const fragment<matrix_a, 16, 16, kK, Factor, LayoutA>& a,
              const fragment<matrix_b, 16, 16, kK, Factor, LayoutB>& b,
              const Sums<kK>& c) {
  constexpr emulator::TensorCore kCore =
      std::is_same_v<Factor, __half>          ? emulator::kF16Core
      : std::is_same_v<Factor, __nv_bfloat16> ? emulator::kBf16Core
                                              : emulator::kTf32Core;
  static_assert(kCore.depth == kK);
  // No other warp runs until this one waits for its block.
  static float rows[16 * kK];
  static float columns[16 * kK];
  std::ranges::copy(a.x, rows + a.First());
  std::ranges::copy(b.x, columns + b.First());
  __syncwarp();
  for (int i = 0; i < d.num_elements; ++i) {
    const int at = d.First() + i;
    d.x[i] = kCore.Add(c.x[i], rows + at / 16 * kK, columns + at % 16 * kK);
  }
  __syncwarp();
}

}  // namespace nvcuda::wmma
// NOLINTEND(bugprone-reserved-identifier)

#endif  // TENSORCHECK_TESTS_CUDA_WMMA_H_
