#include <tensorcheck/tensor.h>

#include <algorithm>
#include <utility>

#include "base/errors.h"
#include "base/memory.h"
#include "tensor/elements.h"
#include "tensor/shape.h"
#include "tensor/text.h"

namespace tc {
namespace {

template <typename T>
const T& Get(const Attrs& attrs, std::string_view name, const char* type) {
  const auto found = attrs.find(name);
  if (found == attrs.end())
    Fail("there is no attribute '", std::string(name), "'");
  const T* value = std::get_if<T>(&found->second.value);
  if (value == nullptr)
    Fail("the attribute '", found->first, "' is not ", type);
  return *value;
}

Shape Storable(Shape shape) {
  RequireWithin(kElementLimit, shape);
  return shape;
}

}  // namespace

bool Attrs::Flag(std::string_view name) const {
  return Get<bool>(*this, name, "a flag");
}
int64_t Attrs::Int(std::string_view name) const {
  return Get<int64_t>(*this, name, "an integer");
}
double Attrs::Real(std::string_view name) const {
  const auto found = find(name);
  if (found != end() && std::holds_alternative<int64_t>(found->second.value))
    return static_cast<double>(Int(name));
  return Get<double>(*this, name, "a real number");
}
const Ints& Attrs::List(std::string_view name) const {
  return Get<Ints>(*this, name, "a list");
}
const std::string& Attrs::Text(std::string_view name) const {
  return Get<std::string>(*this, name, "text");
}

Tensor::Tensor(DType dtype, Shape shape)
    : Tensor(dtype, Storable(std::move(shape)), kElementLimit) {}

Tensor::Tensor(DType dtype, Shape shape, int64_t period)
    : dtype_(dtype),
      shape_(std::move(shape)),
      size_(ElementCount(shape_)),
      stored_(std::min(size_, std::max<int64_t>(period, 1))) {
  if (std::ranges::any_of(shape_, [](int64_t extent) { return extent < 0; })) {
    Fail("the shape ", ToText(shape_), " has a negative extent");
  }
  RequireWithin(kShapeLimit, shape_);
  const size_t bytes = stored_ * Info(dtype).bytes;
  bytes_.reserve(bytes);
  PreferHugePages(bytes_.data(), bytes);
  bytes_.resize(bytes);
}

bool Tensor::operator==(const Tensor& other) const {
  return dtype_ == other.dtype_ && shape_ == other.shape_ &&
         stored_ == other.stored_ && layout_ == other.layout_ &&
         (size_ == 0 || std::memcmp(data(), other.data(), byte_size()) == 0);
}

double Tensor::operator[](int64_t i) const {
  return ReadPart(*this, i * PartCount(dtype_));
}

}  // namespace tc
