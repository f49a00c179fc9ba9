// A worker's side of a campaign: libFuzzer chooses its cases.
#ifndef FUZZ_DRIVER_H_
#define FUZZ_DRIVER_H_

#include "worker/driver.h"

namespace tc {

extern const Driver kCampaignDriver;

}  // namespace tc

#endif  // FUZZ_DRIVER_H_
