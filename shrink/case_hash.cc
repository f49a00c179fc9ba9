#include "shrink/case_hash.h"

#include <bit>
#include <string_view>
#include <variant>

#include "base/hash.h"

namespace tc {

size_t HashOf(const Case& c) {
  size_t hash = HashTogether(c.op, c.in_place, c.inputs.size());
  for (const auto& [name, attr] : c.attrs) {
    hash = HashTogether(hash, name, attr.value.index());
    // As bits, so that -0 differs from 0.
    const auto* real = std::get_if<double>(&attr.value);
    hash =
        real != nullptr
            ? HashTogether(hash, std::bit_cast<uint64_t>(*real))
            : std::visit(
                  [&](const auto& value) { return HashTogether(hash, value); },
                  attr.value);
  }
  for (const Tensor& x : c.inputs) {
    const std::string_view bytes(reinterpret_cast<const char*>(x.data()),
                                 x.byte_size());
    hash = HashTogether(hash, x.dtype(), x.shape(), x.layout().strides,
                        x.layout().offset, bytes);
  }
  for (const Output& y : c.outputs)
    hash = HashTogether(hash, y.dtype.has_value(), y.dtype.value_or(f32),
                        y.shape, y.layout.strides, y.layout.offset);
  return hash;
}

}  // namespace tc
