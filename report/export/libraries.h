// How NumPy and PyTorch spell our dtypes and ops.
#ifndef REPORT_EXPORT_LIBRARIES_H_
#define REPORT_EXPORT_LIBRARIES_H_

#include <string>
#include <vector>

#include "report/export/program.h"

namespace tc {

// "np.float32". One that NumPy lacks has ml_dtypes' name, with no module.
std::string LibraryType(DType dtype, Library library);

// Lines of Python that write the outputs. There are none unless the library has
// the op with the same meaning for this case.
std::vector<std::string> LibraryCall(const Program& program, Library library);

}  // namespace tc

#endif  // REPORT_EXPORT_LIBRARIES_H_
