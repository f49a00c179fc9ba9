#include "plans.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <random>
#include <utility>
#include <vector>

namespace tc_cuda::vendor {
namespace {

using Ints = std::vector<int64_t>;

int64_t Count(const Ints& shape) {
  int64_t count = 1;
  for (int64_t extent : shape) count *= extent;
  return count;
}

struct Tensor {
  // The index may have more axes in front, and extents of 1 broadcast.
  int64_t At(const Ints& index) const {
    int64_t flat = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t i = index[index.size() - shape.size() + axis];
      flat = flat * shape[axis] + (shape[axis] == 1 ? 0 : i);
    }
    return values.at(flat);
  }

  Ints shape;
  Ints values;
};

Ints Unflatten(int64_t flat, const Ints& shape) {
  Ints index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; flat /= shape[axis]) {
    index[axis] = flat % shape[axis];
  }
  return index;
}

Ints WithMatrix(Ints batch, int64_t rows, int64_t columns, bool transposed) {
  if (transposed) std::swap(rows, columns);
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

// BLAS's definition, with its demands on the leading dimensions. It adds to the
// result, so that an element that is written twice shows.
void ColumnMajorGemm(const GemmPlan& plan, const Ints& left, const Ints& right,
                     Ints& result) {
  ASSERT_GE(plan.left.leading,
            std::max(1, plan.left.transposed ? plan.k : plan.m));
  ASSERT_GE(plan.right.leading,
            std::max(1, plan.right.transposed ? plan.n : plan.k));
  ASSERT_GE(plan.result.leading, std::max(1, plan.m));
  const auto place = [](const GemmOperand& matrix, int batch, int row,
                        int column) {
    if (matrix.transposed) std::swap(row, column);
    return batch * matrix.batch_stride + row + column * matrix.leading;
  };
  for (const GemmOffsets& at : plan.calls) {
    for (int batch = 0; batch < plan.batches; ++batch) {
      for (int i = 0; i < plan.m; ++i) {
        for (int j = 0; j < plan.n; ++j) {
          for (int p = 0; p < plan.k; ++p) {
            result.at(at.result + place(plan.result, batch, i, j)) +=
                left.at(at.left + place(plan.left, batch, i, p)) *
                right.at(at.right + place(plan.right, batch, p, j));
          }
        }
      }
    }
  }
}

TEST(PlanGemm, GivesTheRowMajorProduct) {
  std::mt19937 random(1);
  const auto draw = [&](int64_t least, int64_t most) {
    return std::uniform_int_distribution<int64_t>(least, most)(random);
  };
  const auto extent = [&] { return draw(0, 15) == 0 ? 0 : draw(1, 4); };
  const auto fill = [&](const Ints& shape) {
    Tensor tensor = {shape, Ints(Count(shape))};
    for (int64_t& value : tensor.values) value = draw(-99, 99);
    return tensor;
  };
  for (int trial = 0; trial < 2000; ++trial) {
    SCOPED_TRACE(trial);
    Ints batch(draw(0, 3));
    std::ranges::generate(batch, extent);
    Ints batch_a = batch;
    Ints batch_b = batch;
    for (size_t axis = 0; axis < batch.size(); ++axis) {
      if (draw(0, 1) == 0) (draw(0, 1) == 0 ? batch_a : batch_b)[axis] = 1;
    }
    Ints& shorter = draw(0, 1) == 0 ? batch_a : batch_b;
    while (!shorter.empty() && shorter[0] == 1) shorter.erase(shorter.begin());
    const int64_t m = extent();
    const int64_t n = extent();
    const int64_t k = extent();
    const bool transpose_a = draw(0, 1) == 0;
    const bool transpose_b = draw(0, 1) == 0;
    const Tensor a = fill(WithMatrix(batch_a, m, k, transpose_a));
    const Tensor b = fill(WithMatrix(batch_b, k, n, transpose_b));
    const Ints shape = WithMatrix(batch, m, n, false);

    Ints expected(Count(shape));
    for (int64_t flat = 0; flat < Count(shape); ++flat) {
      const Ints outer = Unflatten(flat / (m * n), batch);
      for (int64_t p = 0; p < k; ++p) {
        expected[flat] +=
            a.At(WithMatrix(outer, flat / n % m, p, transpose_a)) *
            b.At(WithMatrix(outer, p, flat % n, transpose_b));
      }
    }
    const GemmPlan plan =
        PlanGemm(a.shape, transpose_a, b.shape, transpose_b, shape);
    Ints actual(Count(shape));
    ColumnMajorGemm(plan, b.values, a.values, actual);
    ASSERT_EQ(actual, expected);
    ASSERT_EQ(plan.calls.empty(), expected.empty());
  }
}

TEST(PlanGemm, BatchesTheLongestAxis) {
  const GemmPlan plan =
      PlanGemm(Ints{9, 1, 3, 4}, false, Ints{2, 4, 5}, false, Ints{9, 2, 3, 5});
  EXPECT_EQ(plan.batches, 9);
  EXPECT_EQ(plan.calls.size(), 2);
}

TEST(PlanConv, GivesALoneAxisAnother) {
  const ConvPlan plan = PlanConv(Ints{2, 3, 9}, Ints{4, 3, 2}, Ints{2, 4, 4},
                                 Ints{1}, Ints{1}, Ints{2}, Ints{3});
  EXPECT_EQ(plan.x, (std::vector{2, 3, 1, 9}));
  EXPECT_EQ(plan.padded, plan.x);
  EXPECT_EQ(plan.w, (std::vector{4, 3, 1, 2}));
  EXPECT_EQ(plan.y, (std::vector{2, 4, 1, 4}));
  EXPECT_EQ(plan.pads, (std::vector{0, 1}));
  EXPECT_EQ(plan.strides, (std::vector{1, 2}));
  EXPECT_EQ(plan.dilations, (std::vector{1, 3}));
}

TEST(PlanConv, CopiesOnlyUnevenPadding) {
  const Ints ones = {1, 1, 1};
  const ConvPlan plan =
      PlanConv(Ints{2, 3, 4, 5, 6}, Ints{1, 3, 1, 1, 1}, Ints{2, 1, 8, 7, 11},
               Ints{3, 0, 3}, Ints{1, 2, 2}, ones, ones);
  EXPECT_EQ(plan.pads, (std::vector{1, 0, 2}));
  EXPECT_EQ(plan.padded, (std::vector{2, 3, 6, 7, 7}));
  EXPECT_EQ(DenseStrides(plan.padded), (std::vector{882, 294, 49, 7, 1}));
  EXPECT_EQ(plan.offset, 2 * 49 + 1);
}

}  // namespace
}  // namespace tc_cuda::vendor
