// Finds out, as a kernel is checked, whether the check could have failed it.
#ifndef PROPS_SENSITIVITY_H_
#define PROPS_SENSITIVITY_H_

#include "kernel/verdict.h"
#include "ops/space/space.h"
#include "props/counts.h"

namespace tc {

// Judges zeros, and the right results doubled, on a case that was judged. It
// costs nothing once both have been caught.
void TestSensitivity(const CaseSpace& space, const Case& c,
                     const Verdict& verdict, Sensitivity& sensitivity);

}  // namespace tc

#endif  // PROPS_SENSITIVITY_H_
