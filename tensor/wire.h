// Lets tensors and cases pass between processes.
#ifndef TENSOR_WIRE_H_
#define TENSOR_WIRE_H_

#include "base/wire.h"
#include "tensor/case.h"

namespace tc {

void PassOver(Wire& wire, Layout& layout);
void PassOver(Wire& wire, Tensor& tensor);
void PassOver(Wire& wire, Attr& attr);
void PassOver(Wire& wire, Output& output);
void PassOver(Wire& wire, Case& c);

}  // namespace tc

#endif  // TENSOR_WIRE_H_
