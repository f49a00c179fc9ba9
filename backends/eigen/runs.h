// Cuts operands that broadcast together, in any layout, into the longest runs
// that a dense Eigen map can cover. Dense operands of one shape make a single
// run. Where there are gaps each element is one, as a strided map would use no
// packets either, and would double the time to compile.
#ifndef TENSORCHECK_BACKENDS_EIGEN_RUNS_H_
#define TENSORCHECK_BACKENDS_EIGEN_RUNS_H_

#include <tensorcheck/plugin.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "backends/eigen/axes.h"

namespace tc::eigen {

struct Operand {
  explicit Operand(const DLTensor& tensor);
  // Dense, in row-major order.
  template <typename T>
  Operand(const T* dense, Extents extents)
      : Operand(dense, sizeof(T), extents) {}
  Operand(const void* dense, int64_t bytes_each, Extents extents);

  std::byte* data;
  int64_t element_size;
  std::vector<int64_t> shape;
  std::vector<int64_t> strides;
};

// Adjacent elements of each operand.
struct ElementRun {
  static constexpr size_t kMaxOperands = 4;

  int64_t length;
  std::array<void*, kMaxOperands> data;
};

// The first operand is the output, to whose shape the others broadcast.
void ForEachRun(std::span<const Operand> operands,
                void (*visit)(const ElementRun&));

// The same, on a call's output and then its inputs.
void ForEachRun(const tc_call& call, void (*visit)(const ElementRun&));

}  // namespace tc::eigen

#endif  // TENSORCHECK_BACKENDS_EIGEN_RUNS_H_
