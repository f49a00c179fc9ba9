// export.
#include "report/export/export.h"

#include <iostream>

#include "cli/commands.h"
#include "cli/work_progress.h"

namespace tc {

int ExportCommand(const Flags& flags) {
  const std::string& path = flags.paths[0];
  WorkProgress progress("export");
  std::cout << WithContext(path, [&] {
    return ExportedProgram(ReadCaseFile(path), path, flags.language);
  });
  return 0;
}

}  // namespace tc
