// The part of CaseSpace that draws and checks layouts.
#include <algorithm>

#include "gen/layouts.h"
#include "ops/space/space.h"
#include "tensor/contract.h"
#include "tensor/layout.h"
#include "tensor/packed/nibbles.h"
#include "tensor/text.h"

namespace tc {
namespace {

// Its elements must be free to differ along every axis.
bool IsStructured(const Op& op, size_t input) {
  return std::ranges::any_of(op.values.structures, [&](const Structure& one) {
    return one.input == input || std::ranges::count(one.pools, input) > 0;
  });
}

}  // namespace

bool CaseSpace::IsWritten(const Case& c, size_t input) const {
  const size_t count = c.inputs.size();
  return (c.in_place && input == 0) || op_->schema.MayChange(input, count) ||
         LimitsOf(contract_, op_->schema.operand(input, count).name).destroyed;
}

bool CaseSpace::StaysPlain(const Case& c, size_t input) const {
  return op_->schema.operand(input, c.inputs.size()).stays_plain ||
         IsPacked(c.inputs[input].dtype());
}

void CaseSpace::DrawLayouts(Choices& choices, Case& c) const {
  choices.NextSection();
  // Fast paths need every tensor plain at once, which chance would make rare.
  unsigned allowed = choices.Flag(0.75) ? layouts_ : 0;
  // Its gaps would take more memory than its elements.
  if (choices.scale() && choices.scale()->elements > kElementLimit / 4)
    allowed &= kUnaligned;
  c.in_place = choices.Flag(0.25) && CanWorkInPlace(c);
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    choices.NextSection();
    unsigned kinds = StaysPlain(c, i) ? 0 : allowed;
    if (c.in_place && i == 0) kinds &= OutputKinds(allowed);
    if (IsWritten(c, i) || IsStructured(*op_, i)) kinds &= ~kExpanded;
    if (c.inputs[i].repeats()) kinds &= kUnaligned;
    c.inputs[i].layout() =
        DrawLayout(choices, c.inputs[i].shape(), InputOrder(c, i), kinds);
  }
  for (size_t i = 0; i < c.outputs.size(); ++i) {
    choices.NextSection();
    c.outputs[i].layout =
        DrawLayout(choices, c.outputs[i].shape, OutputOrder(i),
                   IsPacked(*c.outputs[i].dtype) ? 0 : OutputKinds(allowed));
  }
  if (choices.scale() && choices.scale()->span > 0) SpreadRows(choices, c);
  if (c.in_place) c.outputs[0].layout = c.inputs[0].layout();
  // Only there does a read of one element too many trap. One of the common
  // offsets stands for it, since a new choice would shift all stored ones.
  constexpr int64_t kOffsetForPages = 2;
  if (c.inputs[0].layout().offset == kOffsetForPages) EndAtPages(c);
}

void CaseSpace::SpreadRows(Choices& choices, Case& c) const {
  const int64_t span = choices.scale()->span;
  if (span > MostSpan(contract_)) return;
  c.in_place = false;
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    Tensor& x = c.inputs[i];
    if (StaysPlain(c, i)) continue;
    SpreadOut(choices, x.shape(), InputOrder(c, i), layouts_, span, x.layout());
  }
  for (size_t i = 0; i < c.outputs.size(); ++i) {
    Output& y = c.outputs[i];
    if (IsPacked(*y.dtype)) continue;
    SpreadOut(choices, y.shape, OutputOrder(i), OutputKinds(layouts_), span,
              y.layout);
  }
}

void CaseSpace::EndAtPages(Case& c) const {
  const auto move = [](const Shape& shape, DType dtype, const Ints& order,
                       int64_t spare_bytes, Layout& layout) {
    if (IsPacked(dtype)) return;
    const int64_t bytes = Info(dtype).bytes;
    const int64_t period = kAlignment / bytes;
    const int64_t end = ReachOf(shape, StridesOf(shape, layout, order)).end +
                        (spare_bytes + bytes - 1) / bytes;
    layout.offset = (period - end % period) % period;
  };
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    Tensor& x = c.inputs[i];
    move(x.shape(), x.dtype(), InputOrder(c, i), contract_.overread,
         x.layout());
  }
  for (size_t i = 0; i < c.outputs.size(); ++i) {
    Output& y = c.outputs[i];
    move(y.shape, *y.dtype, OutputOrder(i), 0, y.layout);
  }
  if (c.in_place) c.outputs[0].layout = c.inputs[0].layout();
}

void CaseSpace::CheckLayouts(const Case& c) const {
  const auto fits = [&](const Shape& shape, DType dtype, const Layout& layout,
                        const Ints& order, unsigned allowed) {
    CheckPacking(dtype, shape, layout);
    if ((allowed & kPadded) != 0 && IsPadded(shape, layout.strides, order))
      allowed |= kStrided;
    return (KindsOf(shape, dtype, layout, order) & ~allowed) == 0 &&
           (layout.strides.empty() ||
            ReachOf(shape, layout.strides).span() <= MostSpan(contract_));
  };
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    const Tensor& x = c.inputs[i];
    if (!fits(x.shape(), x.dtype(), x.layout(), InputOrder(c, i), layouts_)) {
      Fail(op_->schema.operand(i, c.inputs.size()).name, " has ",
           ToText(x.layout()));
    }
  }
  for (size_t i = 0; i < c.outputs.size(); ++i) {
    const Output& y = c.outputs[i];
    if (!fits(y.shape, *y.dtype, y.layout, OutputOrder(i),
              OutputKinds(layouts_)))
      Fail(OutputKey(i), " has ", ToText(y.layout));
  }
}

bool CaseSpace::CanWorkInPlace(const Case& c) const {
  return (layouts_ & kInPlace) != 0 &&
         std::ranges::none_of(
             op_->schema.outputs,
             [](const Operand& y) { return y.updates.has_value(); }) &&
         c.inputs[0].shape() == c.outputs[0].shape &&
         c.inputs[0].dtype() == c.outputs[0].dtype &&
         InputOrder(c, 0) == OutputOrder(0);
}

}  // namespace tc
