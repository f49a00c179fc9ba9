// The JSON forms of dtypes, attributes and contracts.
#ifndef TENSOR_JSON_H_
#define TENSOR_JSON_H_

#include <tensorcheck/contract.h>

#include "base/json.h"
#include "tensor/dtype.h"

namespace tc {

DType AsDType(const Json& json);
Attr AsAttr(const Json& json);
Attrs AsAttrs(const Json& json);
Json AttrsJson(const Attrs& attrs);

// In the order of the struct.
const std::vector<std::string>& ContractKeys();

// Parses and checks the JSON form.
Contract ParseContract(const std::string& json);

// The contract with some keys replaced by those of a JSON object, and checked.
Contract WithKeys(Contract contract, const std::string& json);

// The JSON form of a contract's `tensors`.
std::string TensorsJson(const Contract& contract);

}  // namespace tc

#endif  // TENSOR_JSON_H_
