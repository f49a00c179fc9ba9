// A program that has kernels and the engine in it, as a test program does, may
// be a back end. It is handed the whole command, so it may define its own ops,
// and need not be of this release.
#ifndef CLI_HANDOVER_H_
#define CLI_HANDOVER_H_

#include <functional>
#include <string>
#include <vector>

#include "kernel/kernel.h"

namespace tc {

// If --backend names a program, it takes this process's place.
void HandOverIfProgram(const std::string& backend,
                       const std::vector<std::string>& words);

// If this program was handed a command, runs that and exits.
void TakeOverIfHanded(const std::function<std::vector<Kernel>()>& kernels);

// For kernels of this program.
std::string OwnName();

}  // namespace tc

#endif  // CLI_HANDOVER_H_
