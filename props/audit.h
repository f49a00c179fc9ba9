// Whether an op's check passes the right result and fails wrong ones.
#ifndef PROPS_AUDIT_H_
#define PROPS_AUDIT_H_

#include <tensorcheck/contract.h>

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "kernel/verdict.h"
#include "props/counts.h"

namespace tc {

struct AuditOptions {
  std::vector<std::string> ops = {};  // Globs; none stands for all.
  std::vector<DType> dtypes = {};     // The same.
  std::optional<Contract> contract = {};
  int64_t cases = 60;
  int64_t max_elements = 1024;
  int64_t large_cases = 64;  // At most, for each op and dtype.
  uint64_t seed = 0;
  int jobs = 1;
};

// Of one op in one dtype.
struct Audit {
  auto fields() {
    return std::tie(op, dtype, one_step, counts, least_error,
                    least_error_when_large, target, falls_short, faults, error);
  }

  std::string op = {};
  DType dtype = f32;
  bool one_step = false;
  Counts counts = {};
  // The least relative error of all elements that fails a small case, in both
  // directions. For an op with several outputs it is the greatest of theirs.
  // None if no output scales.
  std::optional<double> least_error = {};
  // The same on large cases alone, or on those with long sums if that is more.
  std::optional<double> least_error_when_large = {};
  std::optional<double> target = {};
  bool falls_short = false;
  std::vector<std::string> faults = {};  // None if the check is sound.
  std::string error = {};                // Why it could not be audited.
};

// Calls on_op with the audits of each op, in the catalogue's order. Throws if
// the options select nothing.
void AuditOps(const AuditOptions& options,
              const std::function<void(const std::vector<Audit>&)>& on_op);

}  // namespace tc

#endif  // PROPS_AUDIT_H_
