// Tests for gtest_test.py to run with the stand-in.
#include <tensorcheck/gtest.h>

#include "tests/kernel/device/stand_in.h"

namespace {

void Negate(const tc::Call& call, float sign) {
  const auto x = call.Input<float>(0);
  stand_in::Launch([from = x.data(), to = call.Output<float>(0).data(),
                    size = x.size(), sign] {
    for (int64_t i = 0; i < size; ++i)
      stand_in::At(to + i) = sign * stand_in::At(from + i);
  });
}

TENSORCHECK_TEST(OnDevice, RightOnlyOnTheFirst, "negative",
                 {.dtypes = {tc::f32}, .device = "cuda"}) {
  Negate(call, stand_in::CurrentDevice() == 1 ? 1 : -1);
}

TENSORCHECK_TEST(OnOwnDevice, Negate, "negative",
                 {.dtypes = {tc::f32}, .device = "simulator", .rank = {1, 1}}) {
  tensorcheck_kernel_v1(0)->run(&call.raw(), nullptr);
}

}  // namespace
