#include "report/audit.h"

#include <absl/strings/str_format.h>

#include <algorithm>

#include "report/console.h"
#include "tensor/dtype.h"

namespace tc {

std::string AuditHeading() {
  return absl::StrFormat("%-9s %-22s %8s  %s\n", "", "op", "unjudged",
                         "the least relative error that it catches");
}

std::string AuditRow(const std::vector<Audit>& audits) {
  double unjudged = 0;
  std::string errors;
  std::string faults;
  for (const Audit& audit : audits) {
    const Counts& counts = audit.counts;
    unjudged = std::max(unjudged, 100.0 * counts.unjudged /
                                      std::max<int64_t>(counts.elements, 1));
    if (audit.least_error) {
      absl::StrAppendFormat(&errors, "  %s %g", Name(audit.dtype),
                            *audit.least_error);
    }
    for (const std::string& fault : audit.faults) {
      absl::StrAppendFormat(&faults, "  %s: %s\n", Name(audit.dtype),
                            Printable(fault));
    }
  }
  return absl::StrFormat("%-9s %-22s %7.1f%%%s\n%s",
                         faults.empty() ? "ok" : "FAILED", audits[0].op,
                         unjudged, errors.empty() ? "  any" : errors, faults);
}

}  // namespace tc
