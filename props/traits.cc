#include "props/traits.h"

#include <algorithm>

#include "tensor/layout.h"
#include "tensor/text.h"

namespace tc {
namespace {

enum Trait : unsigned {
  kHasNan = 1,
  kHasInfinity = 2,
  kHasHuge = 4,
  kHasTiny = 8,
};

unsigned TraitOf(double value, const Format& format) {
  if (std::isnan(value)) return kHasNan;
  if (std::isinf(value)) return kHasInfinity;
  if (value == 0) return 0;
  // Outside the middle quarter of the exponents, as `moderate` has it.
  const int limit = std::max((format.max_exponent() + 1) / 4, 8);
  const int exponent = ExponentOf(value);
  return exponent > limit ? kHasHuge : exponent < -limit ? kHasTiny : 0u;
}

const char* SizeClass(const Case& c) {
  int64_t least = kElementLimit;
  int64_t most = 0;
  for (const Tensor& input : c.inputs) {
    least = std::min(least, input.size());
    most = std::max(most, input.size());
  }
  return least == 0    ? "empty"
         : most == 1   ? "single"
         : most <= 256 ? "few"
                       : "many";
}

bool IsPlain(const CaseSpace& space, const Case& c) {
  unsigned kinds = 0;
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    const Tensor& x = c.inputs[i];
    kinds |= KindsOf(x.shape(), x.dtype(), x.layout(), space.InputOrder(i));
  }
  for (size_t i = 0; i < c.outputs.size(); ++i) {
    const Output& y = c.outputs[i];
    kinds |= KindsOf(y.shape, *y.dtype, y.layout, space.OutputOrder(i));
  }
  return kinds == 0 && !c.in_place;
}

}  // namespace

unsigned ValueTraits(const Case& c) {
  unsigned traits = 0;
  for (const Tensor& input : c.inputs) {
    const Format* format = Info(input.dtype()).format;
    for (int64_t i = 0; format != nullptr && i < PartCount(input); ++i) {
      traits |= TraitOf(ReadPart(input, i), *format);
    }
  }
  return traits;
}

std::string Fingerprint(const CaseSpace& space, const Case& shrunk,
                        const Verdict& verdict) {
  std::string print = absl::StrCat(
      Name(verdict.property), " ", static_cast<int>(verdict.memory_fault), " ",
      static_cast<int>(verdict.symptom), " ", SizeClass(shrunk), " ",
      ValueTraits(shrunk), IsPlain(space, shrunk) ? "" : " strided");
  for (const AttrSpec& spec : space.op().attrs) {
    if (spec.kind == AttrKind::kFlag || spec.kind == AttrKind::kText) {
      absl::StrAppend(&print, " ", ToText(shrunk.attrs.at(spec.name)));
    }
  }
  return print;
}

}  // namespace tc
