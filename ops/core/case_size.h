// How large a case is.
#ifndef OPS_CORE_CASE_SIZE_H_
#define OPS_CORE_CASE_SIZE_H_

#include <algorithm>
#include <string>

#include "ops/core/op.h"
#include "tensor/contract.h"

namespace tc {

struct CaseSize {
  // A large case is judged within limits on work and on memory, and perhaps by
  // a sample.
  bool is_large() const {
    return std::max(largest, span / 8) > kOrdinaryElements ||
           work > 4 * kOrdinaryElements;
  }

  // In elements that take as long. It is at least the largest.
  double work = 0;
  int64_t largest = 0;   // The elements of one tensor.
  int64_t elements = 0;  // Of all its tensors.
  int64_t span = 0;      // The most that one reaches over, gaps included.
};

CaseSize SizeOf(const Op& op, const Form& form,
                const std::vector<Output>& outputs);

// An invalid case, which has no outputs, counts as small.
CaseSize SizeOf(const Op& op, const Case& c);

// Quicker than SizeOf for most cases.
bool IsLarge(const Op& op, const Case& c);

// "m = 4,096, n = 4,096, k = 4,097", or "x[8, 50257]" where dims have no names.
std::string ExtentsText(const Op& op, const Form& form);

}  // namespace tc

#endif  // OPS_CORE_CASE_SIZE_H_
