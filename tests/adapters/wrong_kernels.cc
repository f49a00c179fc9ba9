// Tests for gtest_test.py to run. All but the first must fail.
#include <tensorcheck/gtest.h>
#include <tensorcheck/op.h>

#include <cstdint>
#include <cstdlib>

namespace {

// Gives 0 from element `limit` on.
void Negate(const tc::Call& call, int64_t limit) {
  const auto x = call.Input<float>(0);
  float* y = call.Output<float>(0).data();
  for (int64_t i = 0; i < x.size(); ++i) y[i] = i < limit ? -x.data()[i] : 0;
}

TENSORCHECK_TEST(Negate, Right, "negative", {.dtypes = {tc::f32}}) {
  Negate(call, INT64_MAX);
}

TENSORCHECK_TEST(Negate, StopsEarly, "negative", {.dtypes = {tc::f32}}) {
  Negate(call, 4);
}

TENSORCHECK_TEST(Negate, Aborts, "negative", {.dtypes = {tc::f32}}) {
  std::abort();
}

TENSORCHECK_OP(negated_double)
    .Input("x", "...")
    .Output("y", "...")
    .Reference([](const tc::Inputs& in, const tc::Attrs&) {
      return in[0] * -2;
    });

TENSORCHECK_TEST(Negate, OfItsOwnOp, "negated_double", {.dtypes = {tc::f32}}) {
  Negate(call, INT64_MAX);
}

TENSORCHECK_TEST(Negate, Misspelt, "negtaive", {.dtypes = {tc::f32}}) {}

}  // namespace
