// Giving an op inputs that have a Structure.
#ifndef OPS_CORE_STRUCTURED_INPUTS_H_
#define OPS_CORE_STRUCTURED_INPUTS_H_

#include <vector>

#include "ops/core/definition.h"

namespace tc {

// They are repaired before anything else that the op repairs.
void AddStructures(std::vector<Structure> structures, Op& op);

// DrawFrames, but mostly with room for the op's structures to show: chance
// alone would seldom give several segments, each of several elements.
Frames DrawFramesWithRoom(Draft& draft, Signature signature);

// Throws if the definition has a mistake in them.
std::vector<Structure> StructuresOf(const OpDefinition& definition);

}  // namespace tc

#endif  // OPS_CORE_STRUCTURED_INPUTS_H_
