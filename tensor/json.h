// Reading JSON values as dtypes and attributes.
#ifndef TENSOR_JSON_H_
#define TENSOR_JSON_H_

#include "base/json.h"
#include "tensor/dtype.h"

namespace tc {

DType AsDType(const Json& json);
Attr AsAttr(const Json& json);
Attrs AsAttrs(const Json& json);
Json AttrsJson(const Attrs& attrs);

}  // namespace tc

#endif  // TENSOR_JSON_H_
