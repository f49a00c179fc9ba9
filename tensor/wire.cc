#include "tensor/wire.h"

namespace tc {

void PassOver(Wire& wire, Layout& layout) {
  wire.PassAll(layout.strides, layout.offset);
}

void PassOver(Wire& wire, Tensor& tensor) {
  const DType dtype = wire.Passed(tensor.dtype());
  Shape shape = wire.Passed(tensor.shape());
  const int64_t stored = wire.Passed(tensor.stored());
  if (wire.reading()) tensor = Tensor(dtype, std::move(shape), stored);
  wire.Pass(tensor.layout());
  wire.PassBytes(tensor.data(), tensor.byte_size());
}

void PassOver(Wire& wire, Attr& attr) {
  // In the order of the variant's types.
  static const Attr kBlanks[] = {Ints(), false, 0, 0.0, ""};
  const size_t type = wire.Passed(attr.value.index());
  if (wire.reading()) attr = kBlanks[type];
  std::visit([&](auto& value) { wire.Pass(value); }, attr.value);
}

void PassOver(Wire& wire, Output& output) {
  wire.PassAll(output.dtype, output.shape, output.layout);
}

void PassOver(Wire& wire, Case& c) {
  const size_t count = wire.Passed(c.attrs.size());
  auto next = c.attrs.begin();
  for (size_t i = 0; i < count; ++i) {
    wire.Pass(
        c.attrs[wire.Passed(wire.reading() ? std::string() : (next++)->first)]);
  }
  wire.PassAll(c.op, c.inputs, c.outputs, c.in_place);
}

void PassOver(Wire& wire, Range& range) { wire.PassAll(range.low, range.high); }

void PassOver(Wire& wire, TensorLimits& limits) {
  auto& [dtype, order, range, destroyed, int8_block] = limits;
  wire.PassAll(dtype, order, range, destroyed, int8_block);
}

void PassOver(Wire& wire, DimLimits& limits) {
  auto& [min, max, multiple, in, equals] = limits;
  wire.PassAll(min, max, multiple, in, equals);
}

void PassOver(Wire& wire, MaxError& error) {
  wire.PassAll(error.ulps, error.absolute, error.relative);
}

// The bindings make a key that is left out here a compile error.
void PassOver(Wire& wire, Contract& contract) {
  auto& [dtypes, tensors, device, rank, attrs, dims, broadcast, empty,
         max_elements, layouts, values, ulps, accumulate, multiply, subnormals,
         signed_zeros, deterministic, validates, algorithm, overread,
         offset_bits, max_error, needless_overflow] = contract;
  wire.PassAll(dtypes, tensors, device, rank, attrs, dims, broadcast, empty,
               max_elements, layouts, values, ulps, accumulate, multiply,
               subnormals, signed_zeros, deterministic, validates, algorithm,
               overread, offset_bits, max_error, needless_overflow);
}

}  // namespace tc
