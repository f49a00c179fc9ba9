// The geometry of sliding windows, one spatial axis at a time.
#ifndef TENSOR_WINDOWS_H_
#define TENSOR_WINDOWS_H_

#include <cstdint>
#include <string>

namespace tc {

struct WindowAxis {
  int64_t input = 1;
  int64_t window = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
  bool ceil_mode = false;

  bool operator==(const WindowAxis&) const = default;

  int64_t span() const { return (window - 1) * dilation + 1; }

  // Where a tap of the window at an output position reads. It may be outside.
  int64_t Source(int64_t position, int64_t tap) const {
    return position * stride + tap * dilation - pad_begin;
  }

  // Less than 1 if no window fits.
  int64_t output() const;
  bool EveryWindowHoldsInput() const;

  // Sets the pads that a padding other than "explicit" stands for.
  void FillPads(const std::string& padding);
};

}  // namespace tc

#endif  // TENSOR_WINDOWS_H_
