// Reading and checking a contract, as far as that needs no op.
#ifndef TENSOR_CONTRACT_H_
#define TENSOR_CONTRACT_H_

#include <tensorcheck/contract.h>

#include <string>
#include <vector>

#include "tensor/format.h"

namespace tc {

// Parses and checks the JSON form.
Contract ParseContract(const std::string& json);

// Throws if a key holds a value that it cannot have.
void CheckContract(const Contract& contract);

// The union of the LayoutKinds that it names.
unsigned AllowedLayouts(const Contract& contract);

// Its `accumulate`, or the default for inputs of these dtypes.
const Format& AccumulateFormat(const Contract& contract,
                               const std::vector<DType>& inputs);

// What the contract says of one tensor, which may be nothing.
const TensorLimits& LimitsOf(const Contract& contract, const std::string& name);

}  // namespace tc

#endif  // TENSOR_CONTRACT_H_
