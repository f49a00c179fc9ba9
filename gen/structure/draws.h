// Values for structured inputs, of the kinds that kernels get wrong.
#ifndef GEN_STRUCTURE_DRAWS_H_
#define GEN_STRUCTURE_DRAWS_H_

#include <vector>

#include "gen/choices/choices.h"
#include "gen/domain.h"
#include "gen/structure/structure.h"

namespace tc {

// domains has one for each input. The values are valid where the shapes and
// the domains leave any that are.
void DrawStructures(Choices& choices, const std::vector<Structure>& structures,
                    const std::vector<Domain>& domains, bool allows_empty,
                    std::vector<Tensor>& inputs);

// Of a page table's pools. The poison is NaN, or else a large value.
void PoisonUnusedSlots(const Structure& table,
                       const std::vector<Domain>& domains,
                       std::vector<Tensor>& inputs);

}  // namespace tc

#endif  // GEN_STRUCTURE_DRAWS_H_
