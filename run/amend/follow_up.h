// After a kernel has failed in a dtype: amends its contract so that the failure
// is none, and checks it anew. That ends in a pass, or in a fault that no
// amendment accounts for.
#ifndef RUN_AMEND_FOLLOW_UP_H_
#define RUN_AMEND_FOLLOW_UP_H_

#include "run/findings/investigator.h"

namespace tc {

// The worker and the investigator have the task's own contract, and result has
// their findings. It gets any that those hid, and the pass if there is one.
void FollowUp(const Task& task, Worker& worker, Investigator& investigator,
              KernelResult& result);

}  // namespace tc

#endif  // RUN_AMEND_FOLLOW_UP_H_
