// Drawing layouts.
#ifndef GEN_LAYOUTS_H_
#define GEN_LAYOUTS_H_

#include <tensorcheck/tensor.h>

#include "gen/choices.h"
#include "tensor/shape.h"

namespace tc {

// A layout of the LayoutKinds in allowed, or the plain one. Most are plain.
Layout DrawLayout(Choices& choices, const Shape& shape, const Ints& order,
                  unsigned allowed);

// The kinds that an output may have, as an input's, under a contract's kinds.
unsigned OutputKinds(unsigned allowed);

}  // namespace tc

#endif  // GEN_LAYOUTS_H_
