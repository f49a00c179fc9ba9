// Telling one fault of a kernel from another. A shrunk case has only the traits
// that its fault needs, so two with the same traits are taken for one fault.
#ifndef PROPS_FINGERPRINT_H_
#define PROPS_FINGERPRINT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "kernel/verdict.h"
#include "ops/space/space.h"

namespace tc {

// Bits for the kinds of unusual value among a case's inputs.
unsigned UnusualValues(const Case& c);

// How far from 1 the values of a case's data are: the greatest size of an
// exponent, or -1 if the finite ones are all 0, 1 or -1.
int ValueReach(const Op& op, const Case& c);

// Whether no rounding explains a completed case's failure: it is gross, or of
// integers.
bool IsBeyondRounding(const Case& c, const Verdict& verdict);

bool HasNegativeData(const Op& op, const Case& c);
// A completed case with the signs of its data dropped. Nothing if none is
// negative, or if it is not valid so.
std::optional<Case> WithoutNegativeData(const CaseSpace& space, Case c);

// A completed case without those kinds of value, and with no exponent of more
// than that size. Nothing if it has none of them, or is not valid without.
std::optional<Case> WithOrdinaryValues(const CaseSpace& space, Case c,
                                       unsigned kinds, int most_reach);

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
  int64_t elements;
  bool plain_layouts;
  std::string settings;  // The flags and the named modes.
  Symptom symptom;
  unsigned unusual_values;
  int reach;
  bool has_many_digits = false;
};

}  // namespace tc

#endif  // PROPS_FINGERPRINT_H_
