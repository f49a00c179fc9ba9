// The one form of an attribute's value.
#ifndef OPS_CORE_ATTRIBUTES_H_
#define OPS_CORE_ATTRIBUTES_H_

#include <optional>
#include <string>

#include "ops/core/op.h"

namespace tc {

const AttrSpec& RequireAttr(const Op& op, const std::string& name);
// The value in the type of its kind, as 1 is for a real. Throws if it has none.
// A list may be given by one number, which stands for each entry.
Attr Coerced(const AttrSpec& spec, const Attr& attr);

// Its one form for a first input of that rank, unless it is out of range.
std::optional<Attr> Fitted(const AttrSpec& spec, const Attr& attr, int rank);

// Fits a coerced value to the rank of the first input. Throws if it cannot.
Attr Resolved(const AttrSpec& spec, const Attr& attr, int rank);

}  // namespace tc

#endif  // OPS_CORE_ATTRIBUTES_H_
