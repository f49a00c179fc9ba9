#include "fuzz/search/features.h"

#include <algorithm>
#include <bit>
#include <bitset>
#include <cmath>

#include "tensor/layout.h"

namespace tc {
namespace {

int Bits(int64_t magnitude) {
  return static_cast<int>(std::bit_width<uint64_t>(magnitude));
}

// Each small number by itself, and then by powers of two.
int ClassOf(int64_t number) {
  constexpr int kMostSmall = 8;
  const int64_t magnitude = std::abs(number);
  const int size = magnitude <= kMostSmall ? static_cast<int>(magnitude)
                                           : kMostSmall + Bits(magnitude);
  return number < 0 ? -size : size;
}

// What a vector or a tile leaves over: nothing, one, all but one, or else.
int TailOf(int64_t extent, int64_t tile) {
  const int64_t rest = extent % tile;
  return rest == tile - 1 ? 2 : rest > 1 ? 3 : static_cast<int>(rest);
}

constexpr int kValueClasses = 128;

int ValueClassOf(double value, DType dtype) {
  const Format* format = Info(dtype).format;
  int size = 0;
  if (std::isnan(value)) {
    size = 1;
  } else if (std::isinf(value)) {
    size = 2;
  } else if (value != 0) {
    const bool subnormal =
        format != nullptr && std::abs(value) < format->min_normal();
    size = subnormal ? 3 : 32 + ClassOf(ExponentOf(value));
  }
  return 2 * size + std::signbit(value);
}

void AddInputFeatures(const Tensor& x, size_t role, Features& features) {
  features.Add("rank", role, x.rank());
  for (int back = 0; back < std::min(x.rank(), 4); ++back) {
    const int64_t extent = x.shape()[x.rank() - 1 - back];
    features.Add("extent", role, back, ClassOf(extent));
    for (int64_t tile = 4; back < 2 && tile <= std::min<int64_t>(extent, 256);
         tile *= 2)
      features.Add("tail", role, back, tile, TailOf(extent, tile));
  }
  std::bitset<kValueClasses> classes;
  for (int64_t part = 0; part < PartCount(x); ++part)
    classes.set(ValueClassOf(ReadPart(x, part), x.dtype()));
  for (int value = 0; value < kValueClasses; ++value) {
    if (!classes[value]) continue;
    features.Add("value", role, value);
    // A vectorised loop and its tail each have their own special cases.
    if (value < 8) features.Add("special", role, value, Bits(x.size()) / 2);
  }
}

// A few for each attribute, as for each of a list's last entries.
std::vector<uint64_t> ClassesOf(const Attr& attr) {
  if (const auto* text = std::get_if<std::string>(&attr.value))
    return {CombineText(0, *text)};
  if (const auto* flag = std::get_if<bool>(&attr.value)) return {*flag};
  if (const auto* real = std::get_if<double>(&attr.value))
    return {Combine(0, ValueClassOf(*real, f64))};
  if (const auto* number = std::get_if<int64_t>(&attr.value))
    return {Combine(0, ClassOf(*number))};
  const Ints& list = std::get<Ints>(attr.value);
  if (list.empty()) return {0};
  std::vector<uint64_t> classes;
  for (size_t back = 0; back < std::min<size_t>(list.size(), 2); ++back)
    classes.push_back(Combine(back, ClassOf(list[list.size() - 1 - back])));
  return classes;
}

// Whether it is off, or at the value that most callers give it.
bool IsPlain(const AttrSpec& spec, const Attr& attr) {
  const auto* list = std::get_if<Ints>(&attr.value);
  if (!spec.fallback) {
    const auto* flag = std::get_if<bool>(&attr.value);
    return flag != nullptr && !*flag;
  }
  if (list == nullptr) return attr == *spec.fallback;
  const auto* plain = std::get_if<int64_t>(&spec.fallback->value);
  return plain != nullptr &&
         std::ranges::count(*list, *plain) == std::ssize(*list);
}

}  // namespace

void AddCaseFeatures(const CaseSpace& space, const Case& c,
                     Features& features) {
  const int size = Bits(c.inputs[0].size()) / 2;
  uint64_t layouts = c.in_place;
  // Inputs past these are repeats, as in concat.
  const size_t inputs = std::min<size_t>(c.inputs.size(), 4);
  for (size_t i = 0; i < inputs; ++i) {
    const Tensor& x = c.inputs[i];
    AddInputFeatures(x, i, features);
    const unsigned kinds =
        KindsOf(x.shape(), x.dtype(), x.layout(), space.InputOrder(c, i));
    features.Add("layout", i, kinds, size);
    layouts = 2 * layouts + (kinds != 0);
    if (i > 0)
      features.Add("sizes", i, size, Bits(x.size()) / 2,
                   x.shape() == c.inputs[0].shape());
  }
  const Output& y = c.outputs[0];
  const unsigned kinds =
      KindsOf(y.shape, *y.dtype, y.layout, space.OutputOrder(0));
  features.Add("layouts", layouts, kinds);
  features.Add("output", size, Bits(ElementCount(y.shape)) / 2);
  features.Add("inputs", ClassOf(std::ssize(c.inputs)));
  uint64_t unusual = 0;
  uint64_t number = 0;
  for (const AttrSpec& spec : space.op().schema.attrs) {
    const Attr& attr = c.attrs.at(spec.name);
    for (const uint64_t kind : ClassesOf(attr))
      features.Add("attr", number, kind);
    const bool plain = IsPlain(spec, attr);
    features.Add("setting", number++, plain, size);
    unusual = 2 * unusual + !plain;
  }
  features.Add("settings", unusual);
}

void AddErrorFeatures(const Op& op, const Case& c, const Closest& closest,
                      Features& features) {
  const double share = closest.share;
  if (share == 0) return;
  // A sum's bound is far off, and the last steps up to any bound are short.
  const int step = share < 0.5 ? std::max(std::ilogb(share), -24)
                               : -std::ilogb(std::max(1 - share, 0x1p-12));
  features.Add("step", step);
  features.Add("share", static_cast<int>(32 * share));
  const Tensor& x = c.inputs[0];
  // The worst so far may be on a lesser peak, so each region keeps its own.
  const int region =
      op.schema.elementwise
          ? ValueClassOf(x[SourceOf(c, 0, closest.index)], x.dtype())
          : Bits(x.size());
  features.Add("region", region, static_cast<int>(8 * share));
}

int64_t SourceOf(const Case& c, size_t input, int64_t index) {
  const Shape& whole = c.outputs[0].shape;
  const Shape& shape = c.inputs[input].shape();
  int64_t source = 0;
  int64_t stride = 1;
  for (size_t back = 1; back <= std::min(shape.size(), whole.size()); ++back) {
    const int64_t extent = shape[shape.size() - back];
    const int64_t outer = std::max<int64_t>(whole[whole.size() - back], 1);
    source += index % outer % extent * stride;
    index /= outer;
    stride *= extent;
  }
  return source;
}

}  // namespace tc
