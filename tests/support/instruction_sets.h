#ifndef TESTS_SUPPORT_INSTRUCTION_SETS_H_
#define TESTS_SUPPORT_INSTRUCTION_SETS_H_

#include <gtest/gtest.h>

#include "tensor/simd/instruction_sets.h"

namespace tc {

// Calls body under each set that this processor has. The first is none.
template <typename Body>
void ForEachInstructionSet(Body body) {
  for (int set = 0; set <= BestInstructionSet(); ++set) {
    SCOPED_TRACE(testing::Message() << "instruction set " << set);
    active_instruction_set = set;
    body(set);
  }
}

}  // namespace tc

#endif  // TESTS_SUPPORT_INSTRUCTION_SETS_H_
