#include "shrink/complexity.h"

#include <algorithm>
#include <cstdlib>

#include "tensor/text.h"

namespace tc {
namespace {

int64_t LayoutCost(const Layout& layout) {
  constexpr int64_t kHavingStrides = int64_t{1} << 40;
  constexpr int64_t kOddStride = int64_t{1} << 32;
  int64_t cost = layout.offset + (layout.strides.empty() ? 0 : kHavingStrides);
  for (int64_t stride : layout.strides) {
    cost += std::abs(stride) + (stride <= 0 ? kOddStride : 0);
  }
  return cost;
}

int64_t AttrCost(const AttrSpec& spec, const Attr& attr) {
  if (const auto* list = std::get_if<Ints>(&attr.value)) {
    int64_t cost = spec.kind == AttrKind::kList ? std::ssize(*list) : 0;
    for (int64_t i = 0; i < std::ssize(*list); ++i) {
      const int64_t entry =
          std::clamp((*list)[i], -kElementLimit, kElementLimit);
      cost += spec.kind == AttrKind::kPermutation ? entry != i
              : spec.kind == AttrKind::kAxes
                  ? 1
                  : 2 * std::abs(entry) + (entry < 0);
    }
    return cost;
  }
  if (const auto* integer = std::get_if<int64_t>(&attr.value)) return *integer;
  if (spec.samples.empty()) return attr != Attr(1.0);
  return std::ranges::find(spec.samples, attr) - spec.samples.begin();
}

}  // namespace

int64_t ValueCost(Scalar value) {
  constexpr int64_t kInfinite = 10'000;
  const auto near = static_cast<double>(value);
  const int64_t sign = std::signbit(near) ? 1 : 0;
  if (near == 0) return 3 * sign;
  if (!std::isfinite(near))
    return kInfinite + (std::isnan(near) ? 2 : 0) + sign;
  const int top = std::ilogb(near);
  // Only a 64-bit integer is more than a double holds.
  const int bottom =
      near == value ? std::ilogb(LowestBit(near))
                    : std::countr_zero(static_cast<uint64_t>(std::abs(value)));
  return 1 + sign + 2 * std::abs(top) + 3 * (top - bottom) +
         (bottom < 0 ? 4 : 0);
}

Complexity ComplexityOf(const Op& op, const Case& c) {
  Complexity complexity = {.input_elements = c.InputElements(),
                           .layouts = c.in_place};
  for (const Tensor& input : c.inputs) {
    complexity.volume += Volume(input.shape());
    complexity.long_axes += input.rank() - std::ranges::count(input.shape(), 1);
    complexity.axes += input.rank();
    complexity.layouts += LayoutCost(input.layout());
    // Large tensors mostly repeat one value by now.
    const int parts = PartCount(input.dtype());
    int64_t cost = 0;
    for (int64_t i = 0; i < input.stored(); ++i) {
      if (i == 0 || !SameElement(input, i, i - 1)) {
        cost = ValueCost(ReadScalar(input, i * parts));
        if (parts == 2) cost += ValueCost(ReadScalar(input, i * parts + 1));
      }
      complexity.values += cost;
      if (cost > 0) complexity.positions += i;
    }
  }
  for (const Output& output : c.outputs) {
    complexity.volume += Volume(output.shape);
    complexity.layouts += LayoutCost(output.layout);
  }
  for (const AttrSpec& spec : op.schema.attrs) {
    if (spec.derived) continue;
    complexity.attributes += AttrCost(spec, c.attrs.at(spec.name));
  }
  return complexity;
}

}  // namespace tc
