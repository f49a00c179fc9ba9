// What the algebraic properties draw, and how they compare.
#ifndef TESTS_ALGEBRA_OPERANDS_H_
#define TESTS_ALGEBRA_OPERANDS_H_

#include <gtest/gtest.h>
#include <tensorcheck/op.h>
#include <tensorcheck/rapidcheck.h>

// This one needs GoogleTest's header before it.
#include <rapidcheck/gtest.h>

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace algebra {

using Ints = std::vector<int64_t>;

// Exact results are slow, and a wrong formula shows in few elements.
inline tc::Contract Small(int least_rank = 0, int most_rank = 4) {
  return {.rank = {least_rank, most_rank}, .max_elements = 64};
}

inline tc::Tensor Eval(const std::string& op, std::vector<tc::Tensor> inputs,
                       const tc::Attrs& attrs = {}) {
  return tc::Evaluate(op, std::move(inputs), attrs)[0];
}

// Small integers in f64, whose sums and products are exact.
inline tc::Tensor WholeNumbers(tc::Choices& choices, const tc::Shape& shape) {
  const tc::Contract limits = {.tensors = {{"x", {.range = {{-8, 8}}}}}};
  return Eval("cast", {tc::gen::Values(choices, tc::i32, shape, limits)},
              {{"to", "f64"}});
}

// These draw within a property.

inline tc::Shape PickShape(const tc::Contract& contract) {
  return *tc::AsGen(tc::gen::AnyShape, contract);
}
inline int64_t PickInteger(int64_t least, int64_t most) {
  return *tc::AsGen(tc::gen::Integer, least, most);
}
inline int64_t PickAxis(const tc::Tensor& x) {
  return *tc::AsGen(tc::gen::Axis, x.rank());
}
inline tc::Tensor PickWhole(const tc::Shape& shape) {
  return *tc::AsGen(WholeNumbers, shape);
}
inline tc::Tensor PickFinite(const tc::Shape& shape) {
  return *tc::AsGen(tc::gen::Values, tc::f32, shape,
                    tc::Contract{.values = "finite"});
}
inline Ints PickPads(const tc::Tensor& x) {
  Ints pads(x.rank());
  for (int64_t& pad : pads) pad = PickInteger(0, 4 - x.rank());
  return pads;
}

// The shape and the values, so that the two zeros are equal.
inline std::pair<tc::Shape, std::vector<double>> Contents(const tc::Tensor& x) {
  std::vector<double> values(x.size());
  for (int64_t i = 0; i < x.size(); ++i) values[i] = x[i];
  return {x.shape(), values};
}

// What a convolution and the pools have in common.
inline tc::Attrs WindowAttrs(const tc::gen::WindowedDims& dims) {
  return {{"strides", dims.strides},
          {"padding", dims.padding},
          {"pads_begin", dims.pads_begin},
          {"pads_end", dims.pads_end}};
}
inline tc::Attrs ConvAttrs(const tc::gen::WindowedDims& dims) {
  tc::Attrs attrs = WindowAttrs(dims);
  attrs.insert({{"dilations", dims.dilations}, {"groups", dims.groups}});
  return attrs;
}

// Two shapes that multiply, with batch dims that broadcast.
inline std::vector<tc::Shape> MatmulShapes(tc::Choices& choices) {
  std::vector<tc::Shape> shapes = tc::gen::BroadcastableShapes(
      choices, 2, {.rank = {0, 2}, .max_elements = 4});
  const tc::Shape mkn =
      tc::gen::AnyShape(choices, {.rank = {3, 3}, .max_elements = 64});
  shapes[0].insert(shapes[0].end(), {mkn[0], mkn[1]});
  shapes[1].insert(shapes[1].end(), {mkn[1], mkn[2]});
  return shapes;
}

}  // namespace algebra

#endif  // TESTS_ALGEBRA_OPERANDS_H_
