#include "props/fingerprint.h"

#include <algorithm>

#include "tensor/layout.h"
#include "tensor/text.h"

namespace tc {
namespace {

enum Trait : unsigned {
  kHasNan = 1,
  kHasInfinity = 2,
  kHasSubnormal = 4,
  kHasExtreme = 8,
};

unsigned TraitOf(double value, const Format& format) {
  if (std::isnan(value)) return kHasNan;
  if (std::isinf(value)) return kHasInfinity;
  if (value == 0) return 0;
  // Outside the middle quarter of the exponents, as `moderate` has it.
  const int limit = std::max((format.max_exponent() + 1) / 4, 8);
  if (std::abs(value) < format.min_normal()) return kHasSubnormal;
  return std::abs(ExponentOf(value)) > limit ? kHasExtreme : 0u;
}

Fingerprint::Size SizeClassOf(const Op& op, const Case& c) {
  using enum Fingerprint::Size;
  int64_t least = kElementLimit;
  int64_t most = 0;
  for (const Tensor& input : c.inputs) {
    least = std::min(least, input.size());
    most = std::max(most, input.size());
  }
  if (least == 0) return kEmpty;
  // Where elements meet, a few more may or may not be needed to show it.
  if (most <= (op.schema.elementwise ? 1 : 4)) return kLeast;
  return most <= 256 ? kFew : kMany;
}

bool IsPlain(const CaseSpace& space, const Case& c) {
  unsigned kinds = 0;
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    const Tensor& x = c.inputs[i];
    kinds |= KindsOf(x.shape(), x.dtype(), x.layout(), space.InputOrder(c, i));
  }
  for (size_t i = 0; i < c.outputs.size(); ++i) {
    const Output& y = c.outputs[i];
    kinds |= KindsOf(y.shape, *y.dtype, y.layout, space.OutputOrder(i));
  }
  return kinds == 0 && !c.in_place;
}

}  // namespace

unsigned UnusualValues(const Case& c) {
  unsigned traits = 0;
  for (const Tensor& input : c.inputs) {
    const Format* format = Info(input.dtype()).format;
    for (int64_t i = 0; format != nullptr && i < PartCount(input); ++i) {
      traits |= TraitOf(ReadPart(input, i), *format);
    }
  }
  return traits;
}

int ValueReach(const Op& op, const Case& c) {
  int reach = -1;
  for (size_t input = 0; input < c.inputs.size(); ++input) {
    if (!op.schema.operand(input, c.inputs.size()).is_data()) continue;
    const Tensor& x = c.inputs[input];
    for (int64_t i = 0, count = PartCount(x); i < count; ++i) {
      const double size = std::abs(ReadPart(x, i));
      if (size != 0 && size != 1 && std::isfinite(size))
        reach = std::max(reach, std::abs(std::ilogb(size)));
    }
  }
  return reach;
}

bool IsBeyondRounding(const Case& c, const Verdict& verdict) {
  const auto is_inexact = [](const Output& y) {
    return Is(*y.dtype, kInexact);
  };
  return verdict.gross ||
         (verdict.wrong > 0 && std::ranges::none_of(c.outputs, is_inexact));
}

bool HasNegativeData(const Op& op, const Case& c) {
  for (size_t input = 0; input < c.inputs.size(); ++input) {
    if (!op.schema.operand(input, c.inputs.size()).is_data()) continue;
    const Tensor& x = c.inputs[input];
    for (int64_t i = 0, count = PartCount(x); i < count; ++i) {
      if (ReadPart(x, i) < 0) return true;
    }
  }
  return false;
}

std::optional<Case> WithoutNegativeData(const CaseSpace& space, Case c) {
  if (!HasNegativeData(space.op(), c)) return std::nullopt;
  for (size_t input = 0; input < c.inputs.size(); ++input) {
    if (!space.op().schema.operand(input, c.inputs.size()).is_data()) continue;
    Tensor& x = c.inputs[input];
    // The least integer has no negation.
    const Scalar most = Is(x.dtype(), kInexact)
                            ? Scalar{kInfinity}
                            : static_cast<Scalar>(Greatest(x.dtype()));
    for (int64_t i = 0, count = PartCount(x); i < count; ++i) {
      if (const Scalar value = ReadScalar(x, i); value < 0)
        WriteScalar(x, i, std::min(-value, most));
    }
  }
  if (space.Complete(c)) return std::nullopt;
  return c;
}

std::optional<Case> WithOrdinaryValues(const CaseSpace& space, Case c,
                                       unsigned kinds, int most_reach) {
  bool changed = false;
  for (Tensor& x : c.inputs) {
    const Format* format = Info(x.dtype()).format;
    for (int64_t i = 0; format != nullptr && i < PartCount(x); ++i) {
      const double value = ReadPart(x, i);
      const bool has_digits = value != 0 && std::isfinite(value);
      if ((TraitOf(value, *format) & kinds) == 0 &&
          !(has_digits && std::abs(std::ilogb(value)) > most_reach)) {
        continue;
      }
      WritePart(x, i, has_digits ? std::scalbn(value, -std::ilogb(value)) : 1);
      changed = true;
    }
  }
  if (!changed || space.Complete(c)) return std::nullopt;
  return c;
}

Fingerprint::Fingerprint(const CaseSpace& space, const Case& shrunk,
                         const Verdict& verdict)
    : property(verdict.property),
      memory_fault(verdict.memory_fault),
      signal(verdict.signal),
      size(SizeClassOf(space.op(), shrunk)),
      elements(shrunk.InputElements()),
      plain_layouts(IsPlain(space, shrunk)),
      symptom(verdict.symptom),
      unusual_values(UnusualValues(shrunk)),
      reach(ValueReach(space.op(), shrunk)) {
  for (const AttrSpec& spec : space.op().schema.attrs) {
    if (spec.kind == AttrKind::kFlag || spec.kind == AttrKind::kText) {
      absl::StrAppend(&settings, ToText(shrunk.attrs.at(spec.name)), " ");
    }
  }
  for (const Tensor& input : shrunk.inputs) {
    for (int64_t i = 0; i < PartCount(input); ++i) {
      const double value = ReadPart(input, i);
      has_many_digits |= std::isfinite(value) && value != 0 &&
                         std::abs(value) > 2 * LowestBit(value);
    }
  }
}

bool Fingerprint::HasFormOf(const Fingerprint& other) const {
  return property == other.property && memory_fault == other.memory_fault &&
         signal == other.signal && size == other.size &&
         plain_layouts == other.plain_layouts && settings == other.settings;
}

bool Fingerprint::Explains(const Fingerprint& later) const {
  if (!HasFormOf(later)) return false;
  const bool needs_more_than_values = size != Size::kLeast || !plain_layouts;
  if (unusual_values == later.unusual_values) {
    return unusual_values != 0 || needs_more_than_values ||
           symptom == later.symptom;
  }
  // Digits that are lost anywhere are lost at the ends of the range too.
  const bool at_range_end =
      (later.unusual_values & (kHasNan | kHasInfinity)) == 0;
  return unusual_values == 0 && has_many_digits && later.has_many_digits &&
         at_range_end && later.symptom != Symptom::kSpuriousNan;
}

}  // namespace tc
