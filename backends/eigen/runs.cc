#include "backends/eigen/runs.h"

#include <algorithm>

namespace tc::eigen {
namespace {

struct Axis {
  int64_t extent;
  std::array<int64_t, ElementRun::kMaxOperands> strides;
};

int64_t BroadcastStride(const Operand& operand, size_t axes_inside) {
  if (axes_inside >= operand.shape.size()) return 0;
  const size_t axis = operand.shape.size() - 1 - axes_inside;
  return operand.shape[axis] == 1 ? 0 : operand.strides[axis];
}

bool Continues(const Axis& outer, const Axis& inner) {
  for (size_t i = 0; i < outer.strides.size(); ++i) {
    if (outer.strides[i] != inner.strides[i] * inner.extent) return false;
  }
  return true;
}

// Innermost first, and at least one.
std::vector<Axis> MergedAxes(std::span<const Operand> operands) {
  const std::vector<int64_t>& shape = operands[0].shape;
  std::vector<Axis> axes;
  for (size_t inside = 0; inside < shape.size(); ++inside) {
    Axis axis = {.extent = shape[shape.size() - 1 - inside], .strides = {}};
    if (axis.extent == 1) continue;
    for (size_t i = 0; i < operands.size(); ++i) {
      axis.strides[i] = BroadcastStride(operands[i], inside);
    }
    if (!axes.empty() && Continues(axis, axes.back())) {
      axes.back().extent *= axis.extent;
    } else {
      axes.push_back(axis);
    }
  }
  if (axes.empty()) axes.push_back({.extent = 1, .strides = {1, 1, 1, 1}});
  return axes;
}

}  // namespace

Operand::Operand(const DLTensor& tensor)
    : data(static_cast<std::byte*>(tensor.data)),
      element_size(tensor.dtype.bits / 8),
      shape(tensor.shape, tensor.shape + tensor.ndim),
      strides(tensor.strides, tensor.strides + tensor.ndim) {}

Operand::Operand(const void* dense, int64_t bytes_each, Extents extents)
    : data(static_cast<std::byte*>(const_cast<void*>(dense))),
      element_size(bytes_each),
      shape(extents.begin(), extents.end()) {
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    strides.push_back(Product(extents.subspan(axis + 1)));
  }
}

void ForEachRun(std::span<const Operand> operands,
                void (*visit)(const ElementRun&)) {
  const int64_t size = Product(operands[0].shape);
  if (size == 0) return;
  const std::vector<Axis> axes = MergedAxes(operands);
  const Axis& inner = axes[0];
  const bool is_dense =
      std::ranges::all_of(std::span(inner.strides).first(operands.size()),
                          [](int64_t stride) { return stride == 1; });
  ElementRun run = {.length = is_dense ? inner.extent : 1, .data = {}};
  for (int64_t index = 0; index < size / inner.extent; ++index) {
    for (size_t i = 0; i < operands.size(); ++i) {
      int64_t offset = 0;
      int64_t rest = index;
      for (const Axis& axis : std::span(axes).subspan(1)) {
        offset += rest % axis.extent * axis.strides[i];
        rest /= axis.extent;
      }
      run.data[i] = operands[i].data + offset * operands[i].element_size;
    }
    for (int64_t done = 0; done < inner.extent; done += run.length) {
      visit(run);
      for (size_t i = 0; i < operands.size(); ++i)
        run.data[i] = static_cast<std::byte*>(run.data[i]) +
                      inner.strides[i] * operands[i].element_size;
    }
  }
}

void ForEachRun(const tc_call& call, void (*visit)(const ElementRun&)) {
  std::vector<Operand> operands = {Operand(call.outputs[0])};
  for (const DLTensor& input : std::span(call.inputs, call.input_count)) {
    operands.emplace_back(input);
  }
  ForEachRun(operands, visit);
}

}  // namespace tc::eigen
