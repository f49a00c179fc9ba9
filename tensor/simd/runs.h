// Reading and writing runs of a tensor's parts.
#ifndef TENSOR_SIMD_RUNS_H_
#define TENSOR_SIMD_RUNS_H_

#include <span>

#include "tensor/elements.h"
#include "tensor/simd/instruction_sets.h"

namespace tc {

// As ReadPart and WritePart, from part `first` on.
void ReadRun(const Tensor& tensor, int64_t first, std::span<double> values);
void WriteRun(std::span<const double> values, int64_t first, Tensor& tensor);

// For whole vectors of f32, f16 or bf16.
struct RunRoutines {
  void (*read)(DType, const std::byte*, std::span<double>);
  void (*write)(DType, std::span<const double>, std::byte*);
};
TC_SIMD_ROUTINES(RunRoutines)

}  // namespace tc

#endif  // TENSOR_SIMD_RUNS_H_
