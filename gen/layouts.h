// Drawing layouts.
#ifndef GEN_LAYOUTS_H_
#define GEN_LAYOUTS_H_

#include <tensorcheck/tensor.h>

#include "gen/choices/choices.h"
#include "tensor/shape.h"

namespace tc {

// A layout of the LayoutKinds in allowed, or the plain one. Most are plain.
Layout DrawLayout(Choices& choices, const Shape& shape, const Ints& order,
                  unsigned allowed);

// Gives one axis a stride that takes it over `span` elements, if the allowed
// kinds have such a layout.
void SpreadOut(Choices& choices, const Shape& shape, const Ints& order,
               unsigned allowed, int64_t span, Layout& layout);

// The kinds that an output may have, as an input's, under a contract's kinds.
unsigned OutputKinds(unsigned allowed);

}  // namespace tc

#endif  // GEN_LAYOUTS_H_
