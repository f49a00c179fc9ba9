// Tells a kernel that is slow on a big case from one that hangs on it.
#ifndef RUN_FINDINGS_SLOWNESS_H_
#define RUN_FINDINGS_SLOWNESS_H_

#include "ops/space/space.h"
#include "worker/worker.h"

namespace tc {

// For a call that was given up on after that long. It times smaller cases of
// the same kind, and says whether their times lead up to that.
bool IsMerelySlow(const CaseSpace& space, Worker& worker, const Case& c,
                  double seconds);

}  // namespace tc

#endif  // RUN_FINDINGS_SLOWNESS_H_
