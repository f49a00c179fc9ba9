// Lets tensors, cases and contracts pass between processes.
#ifndef TENSOR_WIRE_H_
#define TENSOR_WIRE_H_

#include <tensorcheck/contract.h>

#include "base/wire.h"
#include "tensor/case.h"

namespace tc {

void PassOver(Wire& wire, Layout& layout);
void PassOver(Wire& wire, Tensor& tensor);
void PassOver(Wire& wire, Attr& attr);
void PassOver(Wire& wire, Output& output);
void PassOver(Wire& wire, Case& c);
void PassOver(Wire& wire, Range& range);
void PassOver(Wire& wire, TensorLimits& limits);
void PassOver(Wire& wire, DimLimits& limits);
void PassOver(Wire& wire, MaxError& error);
void PassOver(Wire& wire, Contract& contract);

}  // namespace tc

#endif  // TENSOR_WIRE_H_
