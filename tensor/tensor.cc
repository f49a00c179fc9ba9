#include <tensorcheck/tensor.h>

#include <algorithm>
#include <utility>

#include "tensor/elements.h"
#include "tensor/errors.h"
#include "tensor/shape.h"
#include "tensor/text.h"

namespace tc {

Tensor::Tensor(DType dtype, Shape shape)
    : dtype_(dtype), shape_(std::move(shape)), size_(ElementCount(shape_)) {
  if (std::ranges::any_of(shape_, [](int64_t extent) { return extent < 0; })) {
    Fail("the shape ", ToText(shape_), " has a negative extent");
  }
  if (Volume(shape_) > kElementLimit) {
    Fail("the shape ", ToText(shape_), " is past the limit of ", kElementLimit,
         " elements");
  }
  bytes_.resize(size_ * Info(dtype).bytes);
}

bool Tensor::operator==(const Tensor& other) const {
  return dtype_ == other.dtype_ && shape_ == other.shape_ &&
         layout_ == other.layout_ &&
         (size_ == 0 || std::memcmp(data(), other.data(), byte_size()) == 0);
}

double Tensor::operator[](int64_t i) const {
  return ReadPart(*this, i * PartCount(dtype_));
}

}  // namespace tc
