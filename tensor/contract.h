// Checking a contract, as far as that needs no op.
#ifndef TENSOR_CONTRACT_H_
#define TENSOR_CONTRACT_H_

#include <tensorcheck/contract.h>

#include <string>
#include <vector>

#include "tensor/format.h"

namespace tc {

// Throws if a key holds a value that it cannot have.
void CheckContract(const Contract& contract);

// Ordinary cases aim at no larger tensors. Large cases come after them.
inline constexpr int64_t kOrdinaryElements = 1 << 20;

inline bool NamesMaxElements(const Contract& contract) {
  return contract.max_elements < INT64_MAX;
}

// The limit on an ordinary case's tensors. Stored choices rely on it to give
// the cases that they gave before.
int64_t MostOrdinaryElements(const Contract& contract);

// The most elements from a tensor's first to its last, gaps included.
int64_t MostSpan(const Contract& contract);

// The union of the LayoutKinds that it names.
unsigned AllowedLayouts(const Contract& contract);

// As `accumulate`, it means the dtype of the data in hand.
inline constexpr char kOwnDType[] = "dtype";

// Its `accumulate`, or the default for inputs of these dtypes.
const Format& AccumulateFormat(const Contract& contract,
                               const std::vector<DType>& inputs);

// What the contract says of one tensor, which may be nothing.
const TensorLimits& LimitsOf(const Contract& contract, const std::string& name);

}  // namespace tc

#endif  // TENSOR_CONTRACT_H_
