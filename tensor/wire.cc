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

}  // namespace tc
