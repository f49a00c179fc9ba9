#include "ops/core/attributes.h"

#include <algorithm>
#include <cmath>

#include "base/errors.h"
#include "gen/attrs.h"
#include "tensor/text.h"

namespace tc {

namespace {

template <typename T>
const T* As(const Attr& attr) {
  return std::get_if<T>(&attr.value);
}

std::optional<int64_t> WholeNumber(const Attr& attr) {
  if (const auto* integer = As<int64_t>(attr)) return *integer;
  const auto* real = As<double>(attr);
  if (real && *real == std::trunc(*real) && std::abs(*real) < 0x1p63) {
    return static_cast<int64_t>(*real);
  }
  return std::nullopt;
}

int64_t InRange(const AttrSpec& spec, int64_t value) {
  if (value < spec.least || value > spec.most) {
    Fail(value, " is not from ", spec.least, " to ", spec.most);
  }
  return value;
}

int EntryCount(const AttrSpec& spec, int rank) {
  return spec.kind == AttrKind::kPerAxis ? rank : std::max(rank - 2, 0);
}

}  // namespace

Attr Resolved(const AttrSpec& spec, const Attr& attr, int rank) {
  if (spec.kind < AttrKind::kAxis) return attr;
  if (spec.kind == AttrKind::kList)
    return As<Ints>(attr) ? attr : Ints{*As<int64_t>(attr)};
  rank = spec.Reach(rank);
  if (spec.kind >= AttrKind::kPerAxis) {
    const int count = EntryCount(spec, rank);
    const Ints* list = As<Ints>(attr);
    if (list == nullptr) return Ints(count, *As<int64_t>(attr));
    if (std::ssize(*list) != count) Fail("it must have ", count, " entries");
    return attr;
  }
  const bool single = spec.kind == AttrKind::kAxis;
  std::optional<Ints> axes =
      FromFront(single ? Ints{*As<int64_t>(attr)} : *As<Ints>(attr), rank);
  if (!axes) Fail(ToText(attr), " is out of range for rank ", rank);
  if (single) return (*axes)[0];
  if (spec.kind == AttrKind::kPermutation) {
    if (std::ssize(*axes) != rank || !IsPermutation(*axes)) {
      Fail(ToText(attr), " is not a permutation of ", rank, " axes");
    }
    return *axes;
  }
  std::ranges::sort(*axes);
  if (std::ranges::adjacent_find(*axes) != axes->end()) {
    Fail(ToText(attr), " names an axis twice");
  }
  return *axes;
}

const AttrSpec& RequireAttr(const Op& op, const std::string& name) {
  std::vector<std::string> names;
  for (const AttrSpec& spec : op.schema.attrs) {
    if (name == spec.name) return spec;
    names.emplace_back(spec.name);
  }
  Fail(UnknownName("attribute", name, names));
}

Attr Coerced(const AttrSpec& spec, const Attr& attr) {
  const std::optional<int64_t> whole = WholeNumber(attr);
  const auto refuse = [&](const char* expected) -> Attr {
    Fail("expected ", expected, ", but got ", ToText(attr));
  };
  switch (spec.kind) {
    case AttrKind::kFlag:
      if (whole == 0 || whole == 1) return whole == 1;
      return As<bool>(attr) ? attr : refuse("true or false");
    case AttrKind::kInt:
      return whole ? InRange(spec, *whole) : refuse("an integer");
    case AttrKind::kAxis:
      return whole ? *whole : refuse("an integer");
    case AttrKind::kReal: {
      if (!whole && !As<double>(attr)) return refuse("a number");
      const double real =
          whole ? static_cast<double>(*whole) : *As<double>(attr);
      const bool fits = std::isfinite(real) && (real >= 0 || spec.least < 0);
      return fits ? real : refuse("a finite number that is not negative");
    }
    case AttrKind::kText: {
      if (!As<std::string>(attr)) return refuse("text");
      if (spec.samples.empty()) return attr;
      std::vector<std::string> known;
      known.reserve(spec.samples.size());
      for (const Attr& sample : spec.samples) known.push_back(ToText(sample));
      for (const Attr& text : spec.opt_in_texts) known.push_back(ToText(text));
      RequireKnown("value", *As<std::string>(attr), known);
      return attr;
    }
    case AttrKind::kAxes:
    case AttrKind::kPermutation:
      if (whole) return Ints{*whole};
      return As<Ints>(attr) ? attr : refuse("a list of axes");
    default:
      if (whole) return InRange(spec, *whole);
      if (!As<Ints>(attr)) return refuse("a list of integers");
      for (int64_t entry : *As<Ints>(attr)) InRange(spec, entry);
      return attr;
  }
}

std::optional<Attr> Fitted(const AttrSpec& spec, const Attr& attr, int rank) {
  try {
    return Resolved(spec, Coerced(spec, attr), rank);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace tc
