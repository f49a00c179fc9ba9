#include "shrink/case_hash.h"

#include <absl/hash/hash.h>

#include <string_view>
#include <variant>

namespace tc {

size_t HashOf(const Case& c) {
  size_t hash = absl::HashOf(c.op, c.in_place, c.inputs.size());
  for (const auto& [name, attr] : c.attrs) hash = absl::HashOf(hash, name, attr.value);
  for (const Tensor& x : c.inputs) {
    const std::string_view bytes(reinterpret_cast<const char*>(x.data()), x.byte_size());
    hash = absl::HashOf(hash, x.dtype(), x.shape(), x.layout().strides, x.layout().offset, bytes);
  }
  for (const Output& y : c.outputs)
    hash = absl::HashOf(hash, y.dtype, y.shape, y.layout.strides, y.layout.offset);
  return hash;
}

}  // namespace tc
