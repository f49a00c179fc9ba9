#include "tensor/packed/nibbles.h"

#include "base/errors.h"
#include "tensor/elements.h"
#include "tensor/layout.h"
#include "tensor/text.h"

namespace tc {

Shape PackedShape(const Shape& shape) {
  if (shape.empty() || shape.back() % 2 != 0)
    return {(ElementCount(shape) + 1) / 2};
  Shape halved = shape;
  halved.back() /= 2;
  return halved;
}

Tensor PackNibbles(const Tensor& x) {
  const int64_t period = x.stored() % 2 == 0 ? x.stored() / 2 : x.stored();
  Tensor bytes(u8, PackedShape(x.shape()), std::max<int64_t>(period, 1));
  for (int64_t i = 0; i < bytes.stored(); ++i) {
    WriteInteger(
        bytes, i,
        (LoadAs<uint8_t>(x, 2 * i) & 15) | LoadAs<uint8_t>(x, 2 * i + 1) << 4);
  }
  return bytes;
}

Tensor UnpackNibbles(const Tensor& bytes, DType dtype, const Shape& shape) {
  Tensor x(dtype, shape, kShapeLimit);
  for (int64_t i = 0; i < x.size(); ++i)
    WriteInteger(x, i, LoadAs<uint8_t>(bytes, i / 2) >> (i % 2 * 4));
  return x;
}

void CheckPacking(DType dtype, const Shape& shape, const Layout& layout) {
  if (!IsPacked(dtype)) return;
  if (shape.empty() || shape.back() % 2 != 0) {
    Fail(Name(dtype), " comes two in a byte, so the last extent of ",
         ToText(shape), " must be even");
  }
  if (layout.offset != 0 ||
      (!layout.strides.empty() && layout.strides != DenseStrides(shape)))
    Fail(Name(dtype), " comes two in a byte, so it must be dense and aligned");
}

}  // namespace tc
