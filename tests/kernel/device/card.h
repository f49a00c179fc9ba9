// The stand-in's memory, as all the processes that use it see it. It is without
// limit unless STAND_IN_CARD names a folder to keep the accounts in, and
// STAND_IN_BYTES its size.
#ifndef TESTS_KERNEL_DEVICE_CARD_H_
#define TESTS_KERNEL_DEVICE_CARD_H_

#include <cstdint>

namespace stand_in {

// False if STAND_IN_EXCLUSIVE is set, and another process has the card. Each
// process adds a line to the file `crowds`, with the number that then have it.
bool EnterCard();
// False if there are not that many. A negative count gives them back.
bool Take(int64_t bytes);
int64_t FreeBytes();

}  // namespace stand_in

#endif  // TESTS_KERNEL_DEVICE_CARD_H_
