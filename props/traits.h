// Telling one fault of a kernel from another. A shrunk case has only the traits
// that its fault needs, so two with the same traits are taken for one fault.
#ifndef PROPS_TRAITS_H_
#define PROPS_TRAITS_H_

#include <string>

#include "ops/space.h"
#include "props/verdict.h"

namespace tc {

// Bits for the kinds of unusual value among a case's inputs.
unsigned ValueTraits(const Case& c);

std::string Fingerprint(const CaseSpace& space, const Case& shrunk,
                        const Verdict& verdict);

}  // namespace tc

#endif  // PROPS_TRAITS_H_
