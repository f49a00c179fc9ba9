#include "report/audit.h"

#include <algorithm>
#include <iostream>

#include "cli/commands.h"
#include "corpus/store.h"
#include "report/console.h"
#include "report/json.h"
#include "tensor/contract.h"
#include "tensor/json.h"

namespace tc {

int AuditCommand(const Flags& flags) {
  AuditOptions options = {.ops = flags.run.filters.ops,
                          .cases = flags.run.cases,
                          .max_elements = flags.run.max_elements,
                          .large_cases = flags.large_cases,
                          .seed = flags.seed.value_or(0),
                          .jobs = flags.run.jobs};
  for (const std::string& name : flags.dtypes)
    options.dtypes.push_back(ParseDType(name));
  if (!flags.contract.empty()) {
    options.contract = WithContext(
        "--contract", [&] { return ParseContract(flags.contract); });
  }
  std::vector<Audit> all;
  int audited = 0;
  int failed = 0;
  int skipped = 0;
  AuditOps(options, [&](const std::vector<Audit>& audits) {
    if (!audits[0].error.empty()) {
      std::cerr << "error: " << audits[0].op << ": "
                << Printable(audits[0].error) << "\n";
      ++skipped;
      return;
    }
    if (audited++ == 0) std::cout << AuditHeading();
    failed += std::ranges::any_of(
        audits, [](const Audit& audit) { return !audit.faults.empty(); });
    std::cout << AuditRow(audits) << std::flush;
    all.insert(all.end(), audits.begin(), audits.end());
  });
  std::cout << "\n"
            << audited - failed << " of " << audited + skipped
            << " ops pass the right result and fail the wrong ones\n";
  if (!flags.json_file.empty())
    WriteAtomically(flags.json_file, JsonAudits(all));
  return skipped > 0 ? 2 : failed > 0 ? 1 : 0;
}

}  // namespace tc
