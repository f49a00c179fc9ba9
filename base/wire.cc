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

}  // namespace tc
