#include "tensor/windows.h"

#include <algorithm>

namespace tc {

int64_t WindowAxis::output() const {
  const int64_t room =
      input + pad_begin + pad_end - span() + (ceil_mode ? stride - 1 : 0);
  if (room < 0) return 0;
  const int64_t last = room / stride;
  // As in PyTorch, a last window that would start in the end pad is dropped.
  return ceil_mode && Source(last, 0) >= input ? last : last + 1;
}

bool WindowAxis::EveryWindowHoldsInput() const {
  const int64_t count = output();
  // After this many, the windows' taps fall on the same places again.
  const int64_t distinct = std::min(count, dilation);
  for (int64_t position = 0; position < distinct; ++position) {
    const int64_t start = Source(position, 0);
    if (start >= 0) break;
    const int64_t first_tap = (dilation - 1 - start) / dilation;
    if (first_tap >= window || Source(position, first_tap) >= input) {
      return false;
    }
  }
  // Later windows hold input too, unless the last starts past the end.
  return Source(count - 1, 0) < input;
}

void WindowAxis::FillPads(const std::string& padding) {
  if (padding == "explicit") return;
  int64_t total = 0;
  if (padding != "valid") {
    const int64_t outputs = (input + stride - 1) / stride;
    total = std::max<int64_t>((outputs - 1) * stride + span() - input, 0);
  }
  pad_begin = (total + (padding == "same_lower")) / 2;
  pad_end = total - pad_begin;
}

}  // namespace tc
