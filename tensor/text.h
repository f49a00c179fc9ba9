// Tensors and their parts as people read them.
#ifndef TENSOR_TEXT_H_
#define TENSOR_TEXT_H_

#include <tensorcheck/tensor.h>

#include <cstdint>
#include <string>

#include "tensor/elements.h"
#include "tensor/shape.h"

namespace tc {

// The fewest digits that give the same value of that dtype.
std::string ToText(Scalar part, DType dtype);
std::string ElementText(const Tensor& tensor, int64_t i);

// "[2, 3]"
std::string ToText(const Ints& list);
std::string ToText(const Attr& attr);
// Empty for the plain layout.
std::string ToText(const Layout& layout);
// "f32[1, 2] [[0, 89]]". A large tensor is told by its commonest value and
// the first few others.
std::string ToText(const Tensor& tensor);

// "6,144"
std::string WithCommas(int64_t count);

// An element that has the value of more than half of them, if any has.
int64_t MajorityElement(const Tensor& tensor);
bool SameElement(const Tensor& tensor, int64_t i, int64_t j);

}  // namespace tc

#endif  // TENSOR_TEXT_H_
