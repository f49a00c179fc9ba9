// Tells the candidates that have been tried.
#ifndef SHRINK_CASE_HASH_H_
#define SHRINK_CASE_HASH_H_

#include <cstddef>

#include "tensor/case.h"

namespace tc {

size_t HashOf(const Case& c);

}  // namespace tc

#endif  // SHRINK_CASE_HASH_H_
