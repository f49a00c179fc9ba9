// Passes that drop axes, or move extent from one to another.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "shrink/edits.h"
#include "shrink/passes.h"
#include "tensor/layout.h"

namespace tc {
namespace {

void Erase(Ints& list, int64_t at) { list.erase(list.begin() + at); }

// Follows the loss of an axis of the first input. False if one cannot.
bool RenumberAxes(const Op& op, int64_t lost, Attrs& attrs) {
  for (const AttrSpec& spec : op.schema.attrs) {
    auto& value = attrs[spec.name].value;
    if (spec.kind == AttrKind::kAxis) {
      auto& axis = std::get<int64_t>(value);
      if (axis == lost && axis == 0) continue;  // The next one takes its place.
      axis -= axis >= lost;
    } else if (spec.kind == AttrKind::kAxes ||
               spec.kind == AttrKind::kPermutation) {
      Ints& axes = std::get<Ints>(value);
      std::erase(axes, lost);
      for (int64_t& axis : axes) axis -= axis > lost;
    } else if (spec.kind >= AttrKind::kPerAxis &&
               spec.kind != AttrKind::kList) {
      const int64_t entry = spec.kind == AttrKind::kPerAxis ? lost : lost - 2;
      if (entry < 0) return false;
      Erase(std::get<Ints>(value), entry);
    }
  }
  return true;
}

bool DropAxes(Search& search, const std::vector<Occurrence>& axes) {
  Case candidate = search.best();
  std::vector<bool> dropped(candidate.inputs.size());
  for (const Occurrence& where : axes) {
    Tensor& x = candidate.inputs[where.input];
    if (dropped[where.input] || x.shape()[where.axis] != 1) return false;
    dropped[where.input] = true;
    const auto axis = static_cast<int64_t>(where.axis);
    if (where.input == 0 && !RenumberAxes(search.op(), axis, candidate.attrs))
      return false;
    Shape shape = x.shape();
    Layout layout = x.layout();
    Erase(shape, axis);
    if (!layout.strides.empty()) Erase(layout.strides, axis);
    x = WithShape(x, shape);
    x.layout() = layout;
    for (Output& y : candidate.outputs) {
      if (where.input > 0 || y.shape.size() != shape.size() + 1 ||
          y.shape[axis] != 1)
        continue;
      Erase(y.shape, axis);
      if (!y.layout.strides.empty()) Erase(y.layout.strides, axis);
    }
  }
  return !axes.empty() && search.Consider(std::move(candidate));
}

bool DropAUnitAxis(Search& search) {
  const Case& best = search.best();
  // By place from the end, which pairs a spatial axis with its window.
  for (int back = 1; back <= kMaxRank; ++back) {
    std::vector<Occurrence> axes;
    for (size_t input = 0; input < best.inputs.size(); ++input) {
      const int rank = best.inputs[input].rank();
      if (rank >= back)
        axes.push_back({input, static_cast<size_t>(rank - back)});
    }
    if (DropAxes(search, axes)) return true;
  }
  for (const Dim& dim : DimsOf(search.space(), best)) {
    if (dim.extent == 1 && DropAxes(search, dim.occurrences)) return true;
  }
  for (size_t input = 0; input < best.inputs.size(); ++input) {
    if (best.inputs[input].rank() > 0 && DropAxes(search, {{input, 0}}))
      return true;
  }
  return false;
}

// Axis `from` becomes 1 long, and `into` takes its slices, in memory order.
Tensor Merged(const Tensor& x, size_t from, size_t into) {
  Ints order = Iota(x.rank());
  Erase(order, static_cast<int64_t>(from));
  order.insert(std::ranges::find(order, into) + (from > into ? 1 : 0), from);
  Shape shape = x.shape();
  shape[into] *= std::exchange(shape[from], 1);
  Tensor y = WithShape(Permuted(x, order), shape);
  y.layout() = Reshaped(x.layout(), x.shape(), shape);
  return y;
}

bool Merge(Search& search, const Dim& from, const Dim& into) {
  if (from.occurrences.size() != into.occurrences.size()) return false;
  Case candidate = search.best();
  for (size_t i = 0; i < from.occurrences.size(); ++i) {
    const Occurrence& a = from.occurrences[i];
    const Occurrence& b = into.occurrences[i];
    if (a.input != b.input || a.axis == b.axis || a.outer > 1 || b.outer > 1)
      return false;
    candidate.inputs[a.input] =
        Merged(candidate.inputs[a.input], a.axis, b.axis);
  }
  Adapt(search.space(), candidate, GroupsOf(search.op(), search.best()));
  return search.Consider(std::move(candidate));
}

// Calls change(a, b) on pairs of dims by number until it succeeds, and repeats.
template <typename Change>
void ForPairsOfDims(Search& search, Change change) {
  const auto any = [&] {
    const std::vector<Dim> dims = DimsOf(search.space(), search.best());
    for (size_t a = 0; a < dims.size(); ++a) {
      for (size_t b = dims.size(); b-- > 0 && dims[a].extent > 1;) {
        if (search.exhausted()) return false;
        if (a != b && !dims[b].occurrences.empty() && change(dims, a, b))
          return true;
      }
    }
    return false;
  };
  while (any()) {
  }
}

// Shapes [q] for one input and [p, 1] for another, and scalars for the rest.
bool Spread(Search& search, size_t along, size_t across, int64_t p, int64_t q) {
  for (bool from_end : {false, true}) {
    Case candidate = search.best();
    candidate.in_place = false;
    for (size_t input = 0; input < candidate.inputs.size(); ++input) {
      Tensor& x = candidate.inputs[input];
      const int64_t size = x.size();
      const int64_t count = input == along ? q : input == across ? p : 1;
      const Tensor flat = WithShape(x, {size});
      const Ints ranked = RankSlices({.inputs = {flat}}, {size, {{0, 0}}});
      const Ints kept =
          from_end ? Run(std::max<int64_t>(size - count, 0), count, size)
                   : Pick(ranked, Run(0, count, size));
      Shape shape(std::max(x.rank(), input == across  ? 2
                                     : input == along ? 1
                                                      : 0),
                  1);
      if (count > 1) shape[shape.size() - (input == across ? 2 : 1)] = count;
      x = WithShape(Sliced(flat, {0, 0}, kept), shape);
    }
    if (search.Consider(std::move(candidate))) return true;
  }
  return false;
}

}  // namespace

void DropUnitAxes(Search& search) {
  while (DropAUnitAxis(search)) {
  }
}

void MergeAxes(Search& search) {
  ForPairsOfDims(search, [&](const std::vector<Dim>& dims, size_t a, size_t b) {
    return dims[b].extent > 1 && !dims[a].is_groups && !dims[b].is_groups &&
           Merge(search, dims[a], dims[b]);
  });
}

void BalanceDims(Search& search) {
  const CaseSpace& space = search.space();
  ForPairsOfDims(search, [&](const std::vector<Dim>& dims, size_t a, size_t b) {
    const int64_t large = dims[a].extent;
    const int64_t small = dims[b].extent;
    if (small == 0) return false;
    // Halve one and double the other, or take a step of each.
    const std::pair<int64_t, int64_t> trades[] = {{(large + 1) / 2, 2 * small},
                                                  {1, large * small - 1},
                                                  {large - 1, small + 1}};
    return std::ranges::any_of(trades, [&](const auto& trade) {
      if (trade.second <= small || trade.second > search.best().InputElements())
        return false;
      const Case cut = Sliced(space, search.best(), dims[a], Iota(trade.first));
      Dim grown;
      try {
        grown = DimsOf(space, cut)[b];
      } catch (const Error&) {
        return false;  // The op takes no such extent, as CTC takes no one
                       // class.
      }
      // Known to be larger without building it.
      int64_t elements = cut.InputElements();
      for (const Occurrence& where : grown.occurrences) {
        elements +=
            cut.inputs[where.input].size() / small * (trade.second - small);
      }
      return grown.extent == small &&
             elements < search.best().InputElements() &&
             search.Consider(
                 Sliced(space, cut, grown, Run(0, trade.second, small)));
    });
  });
}

void SpreadByBroadcasting(Search& search) {
  const size_t inputs = search.best().inputs.size();
  const int64_t count = ElementCount(search.best().outputs[0].shape);
  if (count < 6 || !search.op().schema.elementwise) return;
  const auto root = static_cast<int64_t>(std::sqrt(count));
  int64_t divisor = root;
  while (count % divisor != 0) --divisor;
  for (size_t along = 0; along < inputs; ++along) {
    for (size_t across = 0; across < inputs; ++across) {
      for (int64_t p : {root, divisor}) {
        if (along != across && p > 1 &&
            Spread(search, along, across, p, (count + p - 1) / p)) {
          return;
        }
      }
    }
  }
}

}  // namespace tc
