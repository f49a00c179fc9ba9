// The dot products of one node, by rows or one at a time.
#ifndef ORACLE_EVAL_DOTS_H_
#define ORACLE_EVAL_DOTS_H_

#include <algorithm>
#include <functional>
#include <span>
#include <type_traits>

#include "oracle/eval/pages.h"
#include "oracle/expr/indices.h"

namespace tc {

// T is an Arithmetic's Value, or its Terms.
template <typename Arithmetic, typename T>
class DotProducts {
 public:
  using Panel = typename Arithmetic::Panel;
  // Packs some rows of argument 0 or 1.
  using Pack =
      std::function<void(int side, int64_t first, int64_t rows, Panel&)>;

  // Whole rows, from that one on.
  void FillRows(const Arithmetic& arithmetic, const DotsNode& dots,
                const Pack& pack, int64_t first, std::span<T> page) {
    const auto [length, m, n] = dots;
    const auto rows_within =
        [k = std::max<int64_t>(length, 1)](int64_t values) {
          return std::max<int64_t>(values / k, 1);
        };
    // A broadcast side can be far larger than any tensor, so pack a little.
    const int64_t most_of_a =
        std::max(rows_within(64 * kBlock),
                 std::min<int64_t>(rows_within(kMostPacked / 2), 256));
    const int64_t most_of_b = rows_within(kMostPacked);
    const int64_t end = first + std::ssize(page) / n;
    for (int64_t row = first, rows = 0; row < end; row += rows) {
      rows = std::min({most_of_a, end - row, m - row % m});
      pack(0, row, rows, a_);
      for (int64_t column = 0; column < n; column += most_of_b) {
        const int64_t columns = std::min(most_of_b, n - column);
        if (const int64_t wanted = row / m * n + column; wanted != first_of_b_)
          pack(1, first_of_b_ = wanted, columns, b_);
        if constexpr (requires { &Arithmetic::PrepareDots; })
          Arithmetic::PrepareDots(a_, b_);
        for (int64_t i = 0; i < rows; ++i) {
          T* out = &page[(row - first + i) * n + column];
          if constexpr (requires { arithmetic.DotsOfRow(a_, i, b_, out); }) {
            arithmetic.DotsOfRow(a_, i, b_, out);
          } else {
            for (int64_t j = 0; j < columns; ++j)
              out[j] = Dot(arithmetic, a_, i, b_, j);
          }
        }
      }
    }
  }

  // A sample's elements share their rows, so those are kept.
  T One(const Arithmetic& arithmetic, const DotsNode& dots, const Pack& pack,
        int64_t index, int64_t bytes_in_row) {
    const auto packed = [&](int side, int64_t row) -> const Panel& {
      return rows_[side].At(row, bytes_in_row, /*may_drop=*/true,
                            [&](Panel& panel) { pack(side, row, 1, panel); });
    };
    const int64_t n = dots.b_rows;
    const Panel& a = packed(0, index / n);
    return Dot(arithmetic, a, 0,
               packed(1, index / n / dots.a_rows * n + index % n), 0);
  }

 private:
  static T Dot(const Arithmetic& arithmetic, const Panel& a, int64_t i,
               const Panel& b, int64_t j) {
    if constexpr (std::is_same_v<T, typename Arithmetic::Value>) {
      return arithmetic.Dot(a, i, b, j);
    } else {
      return arithmetic.OpenDot(a, i, b, j);
    }
  }

  Panel a_;
  Panel b_;
  int64_t first_of_b_ = -1;
  PageStore<Panel> rows_[2];
};

}  // namespace tc

#endif  // ORACLE_EVAL_DOTS_H_
