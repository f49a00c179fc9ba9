// Lets a test program be a back end, whose kernels are its TENSORCHECK_TESTs.
#include <tensorcheck/internal/tests.h>

#include "adapters/guest_note.h"
#include "cli/guest.h"

void tc::internal::ServeCommand() { TakeOverIfHanded(TestedKernels); }
