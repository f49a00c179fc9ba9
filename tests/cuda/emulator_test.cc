// The emulation is worth something only if it fails the kernels that a GPU may.
#include "tests/cuda/emulator.h"

#include <gtest/gtest.h>

#include <stdexcept>

#include "tests/cuda/wmma.h"

namespace {

constexpr unsigned kAll = 0xffffffff;

TEST(Emulator, RefusesTheSizesThatCudaDoes) {
  const auto launch = [](dim3 grid, dim3 block) {
    emulator::Launch(grid, block, [] {});
    return cudaGetLastError();
  };
  EXPECT_EQ(launch(0, 32), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch({1, 65536}, 1), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch(1, {64, 32}), cudaErrorInvalidConfiguration);
  EXPECT_EQ(launch({1, 65535}, 1), cudaSuccess);
}

TEST(Emulator, ShowsAMissingBarrier) {
  for (const bool barrier : {false, true}) {
    int shared = 0;
    int seen = -1;
    emulator::Launch(1, 64, [&] {
      if (threadIdx.x == 63) shared = 1;
      if (barrier) __syncthreads();
      if (threadIdx.x == 0) seen = shared;
    });
    EXPECT_EQ(seen, barrier);
  }
}

TEST(Emulator, ShufflesInSegmentsAndPoisonsAbsentLanes) {
  float got[20];
  emulator::Launch(1, 20, [&] {
    got[threadIdx.x] = __shfl_sync(kAll, 1.0f * threadIdx.x, 7, 8);
  });
  EXPECT_EQ(got[0], 7);
  EXPECT_EQ(got[8], 15);
  EXPECT_TRUE(isnan(got[16]));
}

TEST(Emulator, RefusesBarriersThatOnlySomeThreadsReach) {
  const auto launch = [](void (*kernel)()) { emulator::Launch(1, 32, kernel); };
  EXPECT_THROW(launch([] { threadIdx.x > 0 ? __syncthreads() : void(); }),
               std::logic_error);
  EXPECT_THROW(launch([] { threadIdx.x > 0 ? __syncthreads() : __syncwarp(); }),
               std::logic_error);
  EXPECT_THROW(launch([] { __syncwarp(1); }), std::logic_error);
  EXPECT_NO_THROW(launch(__syncthreads));
}

namespace wmma = nvcuda::wmma;

template <typename Use, typename Layout>
using Halves = wmma::fragment<Use, 16, 16, 16, __half, Layout>;

TEST(Wmma, MultipliesInCudasLayouts) {
  alignas(32) __half a[16][24];
  alignas(32) __half b[16][16];
  alignas(32) float y[16][20];
  for (int i = 0; i < 16; ++i) {
    for (int j = 0; j < 16; ++j) {
      a[i][j] = static_cast<float>(i - 2 * j);
      b[i][j] = static_cast<float>(3 * i + j);
    }
  }
  emulator::Launch(1, 32, [&] {
    Halves<wmma::matrix_a, wmma::row_major> rows;
    Halves<wmma::matrix_b, wmma::row_major> columns;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;
    wmma::fill_fragment(sums, 1);
    wmma::load_matrix_sync(rows, a[0], 24);
    wmma::load_matrix_sync(columns, b[0], 16);
    wmma::mma_sync(sums, rows, columns, sums);
    wmma::store_matrix_sync(y[0], sums, 20, wmma::mem_row_major);
  });
  for (int i = 0; i < 16; ++i) {
    for (int j = 0; j < 16; ++j) {
      int sum = 1;
      for (int k = 0; k < 16; ++k) sum += (i - 2 * k) * (3 * k + j);
      EXPECT_EQ(y[i][j], sum);
    }
  }
}

TEST(Wmma, RefusesWhatCudaLeavesUndefined) {
  alignas(32) const __half tile[1024] = {};
  const auto load = [&](int offset, int stride, int per_lane, int lanes) {
    emulator::Launch(1, lanes, [&] {
      Halves<wmma::matrix_a, wmma::row_major> rows;
      wmma::load_matrix_sync(rows, tile + offset + per_lane * threadIdx.x,
                             stride);
    });
  };
  EXPECT_THROW(load(8, 16, 0, 32), std::logic_error);
  EXPECT_THROW(load(0, 20, 0, 32), std::logic_error);
  EXPECT_THROW(load(0, 16, 16, 32), std::logic_error);
  EXPECT_THROW(load(0, 16, 0, 31), std::logic_error);
  EXPECT_NO_THROW(load(16, 24, 0, 32));
}

TEST(TensorCore, AlignsASubnormalFactorAsIfItWereNormal) {
  float a[16] = {0x1p-24, 0x1p-14};
  float b[16] = {0x1p15, 0x1p-11};
  // The first product is 2^-9, but counts as 2^1, which leaves no bit at 2^-25.
  EXPECT_EQ(emulator::kF16Core.Add(0, a, b), 0x1p-9);
  EXPECT_EQ(emulator::kBf16Core.Add(0, a, b), 0x1p-9 + 0x1p-25);
}

}  // namespace
