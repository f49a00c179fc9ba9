// The keys of a contract that say how a kernel's results are judged.
#ifndef WORKER_PROMISES_H_
#define WORKER_PROMISES_H_

#include <tensorcheck/contract.h>

#include <tuple>

#include "base/wire.h"

namespace tc {

inline void PassOver(Wire& wire, MaxError& error) {
  wire.PassAll(error.ulps, error.absolute, error.relative);
}

struct Promises {
  auto fields() {
    Contract& c = contract;
    return std::tie(c.ulps, c.accumulate, c.multiply, c.subnormals,
                    c.signed_zeros, c.deterministic, c.algorithm, c.max_error,
                    c.needless_overflow);
  }

  // other, with these in place of its own.
  Contract Within(const Contract& other) const {
    Promises result = {other};
    result.fields() = Promises(*this).fields();
    return result.contract;
  }

  Contract contract = {};
};

}  // namespace tc

#endif  // WORKER_PROMISES_H_
