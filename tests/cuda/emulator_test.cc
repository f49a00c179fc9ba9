// The emulation is worth something only if it fails the kernels that a GPU may.
#include "tests/cuda/emulator.h"

#include <gtest/gtest.h>

#include <stdexcept>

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

}  // namespace
