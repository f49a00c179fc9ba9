#include "base/wire.h"

namespace tc {

void Wire::PassBytes(void* data, size_t size) {
  if (size == 0) return;
  if (!reading_) {
    output_.append(static_cast<const char*>(data), size);
    return;
  }
  assert(size <= input_.size());
  std::memcpy(data, input_.data(), size);
  input_.remove_prefix(size);
}

void Wire::Pass(std::string& text) {
  text.resize(Passed(text.size()));
  PassBytes(text.data(), text.size());
}

void Wire::Pass(Layout& layout) { PassAll(layout.strides, layout.offset); }

void Wire::Pass(Tensor& tensor) {
  const DType dtype = Passed(tensor.dtype());
  Shape shape = Passed(tensor.shape());
  if (reading_) tensor = Tensor(dtype, std::move(shape));
  Pass(tensor.layout());
  PassBytes(tensor.data(), tensor.byte_size());
}

void Wire::Pass(Attr& attr) {
  // In the order of the variant's types.
  static const Attr kBlanks[] = {Ints(), false, 0, 0.0, ""};
  const size_t type = Passed(attr.value.index());
  if (reading_) attr = kBlanks[type];
  std::visit([this](auto& value) { this->Pass(value); }, attr.value);
}

void Wire::Pass(Output& output) {
  PassAll(output.dtype, output.shape, output.layout);
}

void Wire::Pass(Case& c) {
  const size_t count = Passed(c.attrs.size());
  auto next = c.attrs.begin();
  for (size_t i = 0; i < count; ++i) {
    Pass(c.attrs[Passed(reading_ ? std::string() : (next++)->first)]);
  }
  PassAll(c.op, c.inputs, c.outputs, c.in_place);
}

}  // namespace tc
