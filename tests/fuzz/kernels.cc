// GoogleTest kernels for campaigns, and for a plain libFuzzer program.
#include <tensorcheck/gtest.h>

#include <cstdint>
#include <cstdlib>

namespace {

const tc::Contract kSmall = {.dtypes = {tc::i32}, .max_elements = 256};

template <typename Function>
void Map(const tc::Call& call, Function function) {
  const auto x = call.Input<int32_t>(0);
  int32_t* y = call.Output<int32_t>(0).data();
  for (int64_t i = 0; i < x.size(); ++i) y[i] = function(x.data()[i]);
}

TENSORCHECK_TEST(Copy, Right, "copy", kSmall) {
  Map(call, [](int32_t x) { return x; });
}

TENSORCHECK_TEST(Copy, LosesOneValue, "copy", kSmall) {
  Map(call, [](int32_t x) { return x == 918273645 ? 0 : x; });
}

TENSORCHECK_TEST(Copy, AbortsAtOneValue, "copy", kSmall) {
  Map(call, [](int32_t x) {
    if (x == 546372819) std::abort();
    return x;
  });
}

TENSORCHECK_TEST(Copy, DISABLED_Aborts, "copy", kSmall) { std::abort(); }

}  // namespace
