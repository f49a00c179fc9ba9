// Elements of 4 bits, as a kernel has them: two in a byte, the first in its low
// half.
#ifndef TENSOR_PACKED_NIBBLES_H_
#define TENSOR_PACKED_NIBBLES_H_

#include <tensorcheck/tensor.h>

namespace tc {

// Of the bytes. The last extent is halved, as frameworks have it. If that is
// odd, as only in an invalid case, they are one row.
Shape PackedShape(const Shape& shape);

// A tensor of u8.
Tensor PackNibbles(const Tensor& x);
Tensor UnpackNibbles(const Tensor& bytes, DType dtype, const Shape& shape);

// Throws unless a tensor of that dtype can have that shape and layout.
void CheckPacking(DType dtype, const Shape& shape, const Layout& layout);

}  // namespace tc

#endif  // TENSOR_PACKED_NIBBLES_H_
