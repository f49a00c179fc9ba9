#include "ops/core/case_size.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "tensor/layout.h"
#include "tensor/text.h"

namespace tc {

CaseSize SizeOf(const Op& op, const Form& form,
                const std::vector<Output>& outputs) {
  CaseSize size;
  const auto add = [&](const Shape& shape) {
    size.largest = std::max(size.largest, ElementCount(shape));
    size.elements += ElementCount(shape);
  };
  for (const Shape& shape : form.shapes) add(shape);
  for (const Output& y : outputs) add(y.shape);
  size.span = size.largest;
  size.work = static_cast<double>(size.largest);
  const Signature signature = op.shapes.signature(form);
  if (signature.work.empty()) return size;
  const Ints dims = BindDims(signature, form.shapes);
  for (const Work& work : signature.work) {
    const auto steps = static_cast<double>(
        ElementCount(ShapeOf(work.axes, dims, signature.groups)));
    size.work = std::max(size.work,
                         steps / static_cast<double>(work.steps_per_element));
  }
  return size;
}

CaseSize SizeOf(const Op& op, const Case& c) {
  if (c.outputs.empty()) return {};
  CaseSize size = SizeOf(op, FormOf(c), c.outputs);
  const auto add = [&](const Shape& shape, const Layout& layout) {
    if (!layout.strides.empty())
      size.span = std::max(size.span, ReachOf(shape, layout.strides).span());
  };
  for (const Tensor& x : c.inputs) add(x.shape(), x.layout());
  for (const Output& y : c.outputs) add(y.shape, y.layout);
  return size;
}

bool IsLarge(const Op& op, const Case& c) {
  // No op does a large case's work on so few elements.
  constexpr int64_t kFew = 1 << 10;
  const auto is_small = [](const Shape& shape, const Layout& layout) {
    return ElementCount(shape) <= kFew && !IsSpreadOut(shape, layout.strides);
  };
  const bool is_plainly_small =
      std::ranges::all_of(
          c.inputs,
          [&](const Tensor& x) { return is_small(x.shape(), x.layout()); }) &&
      std::ranges::all_of(c.outputs, [&](const Output& y) {
        return is_small(y.shape, y.layout);
      });
  return !is_plainly_small && SizeOf(op, c).is_large();
}

std::string ExtentsText(const Op& op, const Form& form) {
  const Signature signature = op.shapes.signature(form);
  std::vector<std::string> parts;
  std::vector<std::string> told;
  std::vector<int> dims_told;
  for (size_t input = 0; input < form.shapes.size(); ++input) {
    const Axes& axes = signature.inputs[input];
    const Shape& shape = form.shapes[input];
    const auto needs_shape = [&](size_t i) {
      return axes[i].name.empty() && !axes[i].follows && shape[i] > 1 &&
             std::ranges::count(dims_told, axes[i].dim) == 0;
    };
    const Ints all = Iota(std::ssize(axes));
    if (std::ranges::any_of(all, needs_shape) && parts.size() < 3) {
      parts.push_back(op.schema.InputName(input, form.shapes.size()) +
                      ToText(shape));
      for (const Axis& axis : axes) {
        dims_told.push_back(axis.dim);
        told.push_back(axis.name);
      }
    }
    for (const Axis& axis : axes) {
      if (axis.name.empty() || std::ranges::count(told, axis.name) > 0)
        continue;
      told.push_back(axis.name);
      std::vector<std::string> extents;
      for (const int64_t i : all) {
        if (axes[i].name == axis.name) extents.push_back(WithCommas(shape[i]));
      }
      parts.push_back(
          absl::StrCat(axis.name, " = ", absl::StrJoin(extents, " x ")));
    }
  }
  if (parts.empty())
    return op.schema.InputName(0, form.shapes.size()) + ToText(form.shapes[0]);
  return absl::StrJoin(parts, ", ");
}

}  // namespace tc
