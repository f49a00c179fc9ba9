#include "picky/preconditions.h"

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <iterator>

namespace zoo {
namespace {

constexpr uintptr_t kAlignment = 256;

int64_t ElementCount(const DLTensor& tensor) {
  return View<char>(tensor).size();
}

uintptr_t FirstByte(const DLTensor& tensor) {
  return reinterpret_cast<uintptr_t>(tensor.data);
}

uintptr_t EndByte(const DLTensor& tensor) {
  return FirstByte(tensor) + ElementCount(tensor) * (tensor.dtype.bits / 8);
}

void RequireLayout(const DLTensor& tensor, const TensorSpec& spec) {
  Require(tensor.byte_offset == 0 && FirstByte(tensor) % kAlignment == 0,
          spec.name, "be 256-byte aligned");
  int64_t stride = 1;
  for (auto axis = spec.order.rbegin(); axis != spec.order.rend(); ++axis) {
    Require(tensor.strides[*axis] == stride, spec.name,
            "have the dense strides of its order");
    stride *= tensor.shape[*axis];
  }
}

void RequireTensor(const DLTensor& tensor, const TensorSpec& spec,
                   const Signature& signature) {
  Require(tensor.device.device_type == kDLCPU, spec.name, "be on the CPU");
  Require(tensor.dtype.code == spec.dtype.code &&
              tensor.dtype.bits == spec.dtype.bits && tensor.dtype.lanes == 1,
          spec.name, "have its declared dtype");
  Require(tensor.ndim == std::ssize(spec.order), spec.name,
          "have its declared rank");
  int64_t counted = 1;
  for (int64_t extent : View<char>(tensor).shape) {
    Require(extent > 0 || signature.may_be_empty, spec.name, "not be empty");
    counted *= std::max<int64_t>(extent, 1);
  }
  Require(counted <= signature.max_elements, spec.name,
          "have at most max_elements elements");
  // An empty tensor has no element to be in the wrong place.
  if (ElementCount(tensor) > 0) RequireLayout(tensor, spec);
}

}  // namespace

void Require(bool holds, const char* subject, const char* expectation) {
  if (holds) return;
  std::fprintf(stderr, "case outside the contract: %s must %s\n", subject,
               expectation);
  std::abort();
}

void RequireSignature(const Call& call, const Signature& signature) {
  const tc_call& raw = call.raw();
  Require(raw.input_count == signature.inputs.size() && raw.output_count == 1,
          "the call", "have the op's inputs and one output");
  const DLTensor& output = raw.outputs[0];
  RequireTensor(output, signature.output, signature);
  for (size_t i = 0; i < raw.input_count; ++i) {
    const DLTensor& input = raw.inputs[i];
    RequireTensor(input, signature.inputs[i], signature);
    Require(EndByte(input) <= FirstByte(output) ||
                EndByte(output) <= FirstByte(input),
            signature.inputs[i].name, "not overlap the output");
  }
}

}  // namespace zoo
