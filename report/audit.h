// An audit as a table.
#ifndef REPORT_AUDIT_H_
#define REPORT_AUDIT_H_

#include <string>
#include <vector>

#include "props/audit.h"

namespace tc {

std::string AuditHeading();
// A row for the audits of one op, and a line for each of their faults.
std::string AuditRow(const std::vector<Audit>& audits);

}  // namespace tc

#endif  // REPORT_AUDIT_H_
