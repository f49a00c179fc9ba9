// Tests for gtest_test.py to run. All but Right* and Elsewhere fail.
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

TENSORCHECK_TEST(Negate, NeedsAnElement, "negative", {.dtypes = {tc::f32}}) {
  if (call.Input<float>(0).size() == 0) std::abort();
  Negate(call, INT64_MAX);
}

TENSORCHECK_TEST(Negate, RightForModels, "negative",
                 tc::ForModelInputs({.dtypes = {tc::f32}})) {
  if (call.Input<float>(0).size() == 0 || call.Input<float>(0).rank() == 0)
    std::abort();
  Negate(call, INT64_MAX);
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

TENSORCHECK_TEST(Negate, TooLoosely, "sin",
                 {.dtypes = {tc::f32}, .values = "finite", .ulps = 1e9}) {
  Negate(call, 0);
}

TENSORCHECK_TEST(Negate, Elsewhere, "negative", {.dtypes = {tc::f32}}) {
  throw tc::Unavailable("it needs AVX-1024");
}

TENSORCHECK_TEST(Negate, Misspelt, "negtaive", {.dtypes = {tc::f32}}) {}

// The first `checked` extents of x and of its cotangent are compared.
void NegateGradient(const tc::Call& call, int checked) {
  const auto x = call.Input<float>(0);
  const auto dy = call.Input<float>(1);
  for (int axis = 0; axis < checked; ++axis) {
    if (x.dim(axis) != dy.dim(axis)) throw tc::InvalidArgument("shapes differ");
  }
  if (!call.has_outputs()) return;
  float* dx = call.Output<float>(0).data();
  for (int64_t i = 0; i < dy.size(); ++i) dx[i] = -dy.data()[i];
}

const tc::Contract kValidates = {
    .dtypes = {tc::f32}, .rank = {2, 2}, .validates = true};

TENSORCHECK_TEST(Validates, Rightly, "negative.vjp", kValidates) {
  NegateGradient(call, 2);
}

TENSORCHECK_TEST(Validates, OnlyRows, "negative.vjp", kValidates) {
  NegateGradient(call, 1);
}

TENSORCHECK_TEST(Validates, TooMuch, "negative.vjp", kValidates) {
  throw tc::InvalidArgument("no reason");
}

}  // namespace
