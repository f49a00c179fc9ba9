#include "report/audit.h"

#include <absl/strings/str_format.h>

#include <algorithm>

#include "report/console.h"
#include "tensor/dtype.h"

namespace tc {

std::string AuditHeading() {
  return absl::StrFormat(
      "%-9s %-22s %8s  %s\n", "", "op", "unjudged",
      "the least relative error that it catches (and in large cases, if more)");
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
      const std::string small = RelativeText(*audit.least_error);
      const std::string large = RelativeText(std::max(
          *audit.least_error, audit.least_error_when_large.value_or(0)));
      absl::StrAppend(&errors, "  ", Name(audit.dtype), " ", small,
                      large == small ? "" : " (" + large + ")");
    }
    for (const std::string& fault : audit.faults) {
      absl::StrAppendFormat(&faults, "  %s: %s\n", Name(audit.dtype),
                            Printable(fault));
    }
  }
  return absl::StrFormat(
      "%-9s %-22s %7.1f%%%s\n%s",
      !faults.empty()                                    ? "FAILED"
      : std::ranges::any_of(audits, &Audit::falls_short) ? "loose"
                                                         : "ok",
      audits[0].op, unjudged, errors.empty() ? "  any" : errors, faults);
}

}  // namespace tc
