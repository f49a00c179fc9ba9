// Passes over layouts and attributes.
#include <algorithm>
#include <cstdlib>

#include "shrink/edits.h"
#include "shrink/passes.h"

namespace tc {
namespace {

// Inputs, then outputs.
Layout& LayoutAt(Case& c, size_t tensor) {
  return tensor < c.inputs.size() ? c.inputs[tensor].layout()
                                  : c.outputs[tensor - c.inputs.size()].layout;
}

std::vector<Layout> PlainerLayouts(const Layout& layout, const Shape& shape) {
  const Ints& strides = layout.strides;
  std::vector<Layout> plainer = {
      {}, {{}, layout.offset}, {strides, 0}, {strides, 1}};
  if (strides.empty()) return plainer;
  Ints order = Iota(std::ssize(shape));
  std::ranges::sort(order, {}, [&](int64_t a) {
    return std::pair(-std::abs(strides[a]), a);
  });
  // Without gaps, in its own order or row-major, and then with one gap of 1.
  for (const Ints& dense : {DenseStrides(shape), DenseStrides(shape, order)}) {
    Ints directed = dense;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      directed[axis] *= (strides[axis] > 0) - (strides[axis] < 0);
    }
    plainer.push_back({dense, layout.offset});
    plainer.push_back({directed, layout.offset});
  }
  const Ints dense = DenseStrides(shape, order);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    for (int64_t stride : {dense[axis], dense[axis] + 1,
                           std::abs(strides[axis]), strides[axis] / 2}) {
      plainer.emplace_back(layout).strides[axis] = stride;
    }
  }
  return plainer;
}

Ints LowerNumbers(const AttrSpec& spec, int64_t value) {
  Ints lower = {0, 1, -1, 2, value / 2, value - (value > 0) + (value < 0)};
  std::erase_if(lower, [&](int64_t other) {
    return other < spec.least || other == value;
  });
  return lower;
}

std::vector<Attr> LowerValues(const AttrSpec& spec, const Attr& attr) {
  if (spec.derived) return {};
  std::vector<Attr> lower = spec.samples;
  // A reference may know no other values than those that are drawn.
  if (!lower.empty()) {
    std::erase(lower, attr);
    return lower;
  }
  if (spec.kind == AttrKind::kReal) lower.emplace_back(1.0);
  if (const auto* number = std::get_if<int64_t>(&attr.value)) {
    for (int64_t other : LowerNumbers(spec, *number)) {
      if (other < *number) lower.emplace_back(other);
    }
  }
  const auto* list = std::get_if<Ints>(&attr.value);
  for (int64_t i = 0; list != nullptr && i < std::ssize(*list); ++i) {
    Ints other = *list;
    if (spec.kind == AttrKind::kAxes) {
      other.erase(other.begin() + i);
      lower.emplace_back(other);
    } else if (spec.kind == AttrKind::kPermutation) {
      std::iter_swap(other.begin() + i, std::ranges::find(other, i));
      lower.emplace_back(other);
    } else {
      if (spec.kind == AttrKind::kList) {
        Ints shorter = other;
        shorter.erase(shorter.begin() + i);
        lower.emplace_back(shorter);
      }
      for (int64_t entry : LowerNumbers(spec, (*list)[i])) {
        other[i] = entry;
        lower.emplace_back(other);
      }
    }
  }
  std::erase(lower, attr);
  return lower;
}

}  // namespace

void MakeLayoutsPlain(Search& search) {
  const size_t inputs = search.best().inputs.size();
  if (search.best().in_place) {
    Case apart = search.best();
    apart.in_place = false;
    search.Consider(std::move(apart));
  }
  for (size_t tensor = 0; tensor < inputs + search.best().outputs.size();
       ++tensor) {
    const Case& best = search.best();
    const bool is_input = tensor < inputs;
    const Layout layout = is_input ? best.inputs[tensor].layout()
                                   : best.outputs[tensor - inputs].layout;
    if (layout == Layout()) continue;
    const Shape& shape = is_input ? best.inputs[tensor].shape()
                                  : best.outputs[tensor - inputs].shape;
    for (const Layout& plainer : PlainerLayouts(layout, shape)) {
      if (plainer == layout) continue;
      Case candidate = search.best();
      LayoutAt(candidate, tensor) = plainer;
      if (search.Consider(std::move(candidate))) break;
    }
  }
}

void LowerAttributes(Search& search) {
  const Op& op = search.op();
  const auto lower = [&](const AttrSpec& spec) {
    // The dtype of an output may follow from it, and so be another fault's.
    if (op.schema.named_dtype && spec.kind == AttrKind::kText) return false;
    for (const Attr& value :
         LowerValues(spec, search.best().attrs.at(spec.name))) {
      Case candidate = search.best();
      candidate.attrs[spec.name] = value;
      Adapt(search.space(), candidate, GroupsOf(op, search.best()));
      if (search.Consider(candidate)) return true;
      // A flag may say which way round an input lies.
      for (size_t i = 0; spec.kind == AttrKind::kFlag && !op.shapes.adapt &&
                         i < candidate.inputs.size();
           ++i) {
        if (candidate.inputs.size() == 1 || candidate.inputs[i].rank() < 2)
          continue;
        Case turned = candidate;
        Ints order = Iota(candidate.inputs[i].rank());
        std::iter_swap(order.end() - 1, order.end() - 2);
        turned.inputs[i] = Permuted(candidate.inputs[i], order);
        if (search.Consider(std::move(turned))) return true;
      }
    }
    return false;
  };
  for (const AttrSpec& spec : op.schema.attrs) {
    while (lower(spec)) {
    }
  }
}

void CutWithAttributes(Search& search) {
  const Op& op = search.op();
  const auto cut = [&](Case changed) {
    const int64_t groups = GroupsOf(op, search.best());
    for (const Dim& dim : DimsOf(search.space(), search.best())) {
      if (dim.extent < 2 || dim.is_groups) continue;
      for (const Ints& kept :
           {Ints{RankSlices(changed, dim)[0]}, Iota(dim.extent - 1),
            Run(1, dim.extent - 1, dim.extent)}) {
        if (search.Consider(Sliced(search.space(), changed, dim, kept)))
          return true;
      }
    }
    Adapt(search.space(), changed, groups);
    return search.Consider(std::move(changed));
  };
  const auto any = [&] {
    std::vector<Case> resets(kMaxRank, search.best());
    size_t length = 0;
    for (const AttrSpec& spec : op.schema.attrs) {
      if (spec.kind < AttrKind::kPerAxis || spec.kind == AttrKind::kList)
        continue;
      length = search.best().attrs.List(spec.name).size();
      for (size_t i = 0; i < length; ++i) {
        std::get<Ints>(resets[i].attrs[spec.name].value)[i] =
            spec.least >= 0 ? spec.least : 1;
      }
    }
    resets.resize(length);
    if (std::ranges::any_of(resets, cut)) return true;
    for (const AttrSpec& spec : op.schema.attrs) {
      if (spec.kind < AttrKind::kPerAxis) continue;
      for (const Attr& value :
           LowerValues(spec, search.best().attrs.at(spec.name))) {
        Case changed = search.best();
        changed.attrs[spec.name] = value;
        if (!search.exhausted() && cut(std::move(changed))) return true;
      }
    }
    return false;
  };
  // The pairs are many, and on a large case the other passes do better.
  while (search.best().InputElements() <= 4096 && any()) {
  }
}

}  // namespace tc
