// Telling one fault of a kernel from another. A shrunk case has only the traits
// that its fault needs, so two with the same traits are taken for one fault.
#ifndef PROPS_TRAITS_H_
#define PROPS_TRAITS_H_

#include <cstdint>
#include <string>

#include "ops/space.h"
#include "props/verdict.h"

namespace tc {

// Bits for the kinds of unusual value among a case's inputs.
unsigned UnusualValues(const Case& c);

struct Fingerprint {
  enum class Size : uint8_t { kEmpty, kLeast, kFew, kMany };

  Fingerprint(const CaseSpace& space, const Case& shrunk,
              const Verdict& verdict);

  // Whether the two differ in nothing but their values and what those did.
  bool HasFormOf(const Fingerprint& other) const;
  // Whether a later shrunk case shows this fault again.
  bool Explains(const Fingerprint& later) const;

  Property property;
  MemoryFault memory_fault;
  int signal;
  Size size;
  bool plain_layouts;
  std::string settings;  // The flags and the named modes.
  Symptom symptom;
  unsigned unusual_values;
  bool has_many_digits = false;
};

}  // namespace tc

#endif  // PROPS_TRAITS_H_
