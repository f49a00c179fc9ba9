#include "tensor/simd/runs.h"

namespace tc {
namespace {

// How many of a run's first parts the routines can take.
int64_t InVectors(const Tensor& tensor, int64_t first, int64_t count) {
  const DType part = PartType(tensor.dtype());
  const bool suits = (part == f32 || part == f16 || part == bf16) &&
                     first + count <= PartCount(tensor) &&
                     ActiveRunRoutines() != nullptr;
  return suits ? InWholeVectors(count) : 0;
}

}  // namespace

void ReadRun(const Tensor& tensor, int64_t first, std::span<double> values) {
  const DType part = PartType(tensor.dtype());
  const int64_t done = InVectors(tensor, first, std::ssize(values));
  if (done > 0) {
    ActiveRunRoutines()->read(part, tensor.data() + first * Info(part).bytes,
                              values.first(done));
  }
  WithReader(tensor, [&](auto read) {
    for (int64_t i = done; i < std::ssize(values); ++i)
      values[i] = read(first + i);
  });
}

void WriteRun(std::span<const double> values, int64_t first, Tensor& tensor) {
  const DType part = PartType(tensor.dtype());
  const int64_t done = InVectors(tensor, first, std::ssize(values));
  if (done > 0) {
    ActiveRunRoutines()->write(part, values.first(done),
                               tensor.data() + first * Info(part).bytes);
  }
  for (int64_t i = done; i < std::ssize(values); ++i)
    WritePart(tensor, first + i, values[i]);
}

}  // namespace tc
