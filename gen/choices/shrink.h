// Simpler choice sequences: the first stage of shrinking.
#ifndef GEN_CHOICES_SHRINK_H_
#define GEN_CHOICES_SHRINK_H_

#include <cstddef>
#include <vector>

#include "gen/choices/choices.h"

namespace tc {

// Sequences that lower choice i, boldest first.
std::vector<ChoiceSequence> Simplifications(const ChoiceSequence& choices,
                                            size_t i);

// Whether a is smaller in the first choice where they differ. Origins and seeds
// do not count.
bool IsSimpler(const ChoiceSequence& a, const ChoiceSequence& b);

}  // namespace tc

#endif  // GEN_CHOICES_SHRINK_H_
