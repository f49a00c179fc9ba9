// Lets a test program be a back end, whose kernels are its TENSORCHECK_TESTs.
#include <tensorcheck/internal/tests.h>

#include "adapters/handover_note.h"
#include "cli/handover.h"

void tc::internal::ServeCommand() { TakeOverIfHanded(TestedKernels); }
