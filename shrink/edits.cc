#include "shrink/edits.h"

#include <algorithm>
#include <cstring>
#include <span>

#include "ops/core/gradients.h"
#include "shrink/structures.h"
#include "tensor/layout.h"
#include "tensor/text.h"

namespace tc {
namespace {

int64_t SliceSize(const Tensor& x, const Occurrence& where) {
  return where.inner *
         ElementCount(std::span(x.shape()).subspan(where.axis + 1));
}

// Values that repeat are not sliced, but go on repeating in the new shape.
Tensor RepeatingIn(const Tensor& x, const Shape& shape) {
  constexpr int64_t kMostAlwaysDense = 1 << 12;
  return Repeating(
      x, shape,
      ElementCount(shape) > kMostAlwaysDense ? x.stored() : kMostAlwaysDense);
}

Tensor RepeatingWithExtent(const Tensor& x, const Occurrence& where,
                           int64_t extent) {
  Shape shape = x.shape();
  shape[where.axis] = where.outer * extent * where.inner + where.extra;
  Tensor y = RepeatingIn(x, shape);
  y.layout() = Reshaped(x.layout(), x.shape(), shape);
  return y;
}

// Of an axis that has extra ones: all that stay when its dim keeps those.
Ints PlacesOf(const Tensor& x, const Occurrence& where, const Ints& kept) {
  const int64_t end = x.shape()[where.axis] - where.extra;
  Ints places;
  for (int64_t part = 0; part < where.outer; ++part) {
    for (const int64_t slice : kept)
      places.push_back(part * (end / where.outer) + slice);
  }
  for (int64_t i = 0; i < where.extra; ++i) places.push_back(end + i);
  return places;
}

template <typename Slice>
Case SlicedBy(const CaseSpace& space, const Case& c, const Dim& dim,
              const KeptSlices& kept, const Slice& slice) {
  Case result = {c.op, c.attrs, {}, c.outputs, c.in_place};
  for (size_t input = 0; input < c.inputs.size(); ++input) {
    std::optional<Tensor> sliced;
    for (const Occurrence& where : dim.occurrences) {
      if (where.input == input)
        sliced = slice(sliced ? *sliced : c.inputs[input], where);
    }
    if (!sliced) sliced = c.inputs[input];
    result.inputs.push_back(*std::move(sliced));
  }
  KeepStructuresInStep(space, c, dim, kept, result);
  Adapt(space, result, dim.is_groups ? kept.count : GroupsOf(space.op(), c));
  FitCotangents(space.op(), result, kept.count > 0 && kept.source(0) > 0);
  return result;
}

// Each axis is cut, or goes round.
Tensor Resized(Tensor x, const Shape& shape, bool keeps_ends) {
  const int64_t size = ElementCount(shape);
  if (x.repeats()) return RepeatingIn(x, shape);
  if (size == 0 || x.size() == 0) return {x.dtype(), shape};
  if (x.rank() != std::ssize(shape)) {
    return WithShape(Resized(WithShape(x, {x.size()}), {size}, keeps_ends),
                     shape);
  }
  // Cuts come first, so that it is never larger on the way than at either end.
  Ints axes = Iota(x.rank());
  std::ranges::stable_partition(
      axes, [&](int64_t axis) { return shape[axis] < x.shape()[axis]; });
  for (const size_t axis : axes) {
    const int64_t extent = x.shape()[axis];
    if (extent == shape[axis]) continue;
    const int64_t first =
        keeps_ends ? std::max<int64_t>(extent - shape[axis], 0) : 0;
    x = Sliced(x, {0, axis}, Run(first, shape[axis], extent));
  }
  return x;
}

}  // namespace

std::vector<Dim> DimsOf(const CaseSpace& space, const Case& c) {
  const Form form = FormOf(c);
  const Signature signature = space.op().shapes.signature(form);
  const Ints extents = BindDims(signature, form.shapes);
  const std::vector<int> tied = TiedDims(signature, space.contract());
  std::vector<Dim> dims(extents.size());
  Dim groups = {.extent = signature.groups, .is_groups = true};
  for (size_t input = 0; input < signature.inputs.size(); ++input) {
    for (size_t i = 0; i < signature.inputs[input].size(); ++i) {
      const Axis& axis = signature.inputs[input][i];
      const int64_t outer = axis.Multiple(signature.groups);
      const int64_t own = (form.shapes[input][i] - axis.extra) / outer;
      if (axis.grouped) groups.occurrences.push_back({input, i, 1, own});
      if (axis.dim == kUnitDim || own != extents[axis.dim]) continue;
      const int dim =
          extents[tied[axis.dim]] == own ? tied[axis.dim] : axis.dim;
      dims[dim].extent = own;
      dims[dim].occurrences.push_back({input, i, outer, 1, axis.extra});
    }
  }
  if (!groups.occurrences.empty()) dims.push_back(std::move(groups));
  return dims;
}

Tensor WithShape(const Tensor& x, Shape shape) {
  Tensor y(x.dtype(), std::move(shape), x.stored());
  std::copy_n(x.data(), x.byte_size(), y.data());
  y.layout().offset = x.layout().offset;
  return y;
}

Tensor Permuted(const Tensor& x, const Ints& order) {
  if (x.repeats()) return RepeatingIn(x, Pick(x.shape(), order));
  Tensor y(x.dtype(), Pick(x.shape(), order));
  const int64_t size = Info(x.dtype()).bytes;
  ForEachOffset(y.shape(), Pick(DenseStrides(x.shape()), order),
                [&](int64_t i, int64_t at) {
                  std::memcpy(y.data() + i * size, x.data() + at * size, size);
                });
  return y;
}

Tensor Sliced(const Tensor& x, const Occurrence& where, const Ints& kept) {
  if (x.repeats()) return RepeatingWithExtent(x, where, std::ssize(kept));
  if (where.extra > 0)
    return Sliced(x, {where.input, where.axis}, PlacesOf(x, where, kept));
  Shape shape = x.shape();
  shape[where.axis] = where.outer * std::ssize(kept) * where.inner;
  Tensor y(x.dtype(), shape);
  y.layout() = Reshaped(x.layout(), x.shape(), shape);
  if (y.size() == 0 || x.size() == 0) return y;
  const int64_t extent = x.shape()[where.axis] / (where.outer * where.inner);
  const int64_t bytes = SliceSize(x, where) * Info(x.dtype()).bytes;
  std::byte* to = y.data();
  for (const std::byte* from = x.data(); from < x.data() + x.byte_size();
       from += extent * bytes) {
    for (int64_t slice : kept)
      to = std::copy_n(from + slice * bytes, bytes, to);
  }
  return y;
}

Case Sliced(const CaseSpace& space, const Case& c, const Dim& dim,
            const Ints& kept) {
  return SlicedBy(space, c, dim,
                  {std::ssize(kept), [&](int64_t i) { return kept[i]; }},
                  [&](const Tensor& x, const Occurrence& where) {
                    return Sliced(x, where, kept);
                  });
}

Case Shortened(const CaseSpace& space, const Case& c, const Dim& dim,
               int64_t first, int64_t count) {
  return SlicedBy(space, c, dim,
                  {count, [&](int64_t i) { return (first + i) % dim.extent; }},
                  [&](const Tensor& x, const Occurrence& where) {
                    return x.repeats() ? RepeatingWithExtent(x, where, count)
                                       : Sliced(x, where,
                                                Run(first, count, dim.extent));
                  });
}

void FitCotangents(const Op& op, Case& c, bool keeps_ends) {
  if (op.primal == nullptr && !op.shapes.fit) return;
  Form form = FormOf(c);
  try {
    FitCotangentShapes(op, form);
  } catch (const Error&) {
    return;  // The gate turns it down.
  }
  c.inputs.resize(form.shapes.size(), c.inputs.back());
  for (size_t input = 0; input < c.inputs.size(); ++input) {
    if (c.inputs[input].shape() == form.shapes[input]) continue;
    // A lower stride may ask for a vast one, and the gate takes no larger case.
    if (Volume(form.shapes[input]) > kElementLimit &&
        !c.inputs[input].repeats())
      return;
    c.inputs[input] = Resized(c.inputs[input], form.shapes[input], keeps_ends);
  }
}

int64_t GroupsOf(const Op& op, const Case& c) {
  return op.shapes.adapt ? op.shapes.signature(FormOf(c)).groups : 1;
}

void Adapt(const CaseSpace& space, Case& c, int64_t groups) {
  const Op& op = space.op();
  Form form = FormOf(c);
  if (op.shapes.adapt) {
    op.shapes.adapt(form, groups);
    c.attrs = form.attrs;
  }
  for (size_t input = 0; input < c.inputs.size(); ++input) {
    if (op.schema.operand(input, c.inputs.size()).role != Role::kIndices)
      continue;
    try {
      const Domain domain = space.DomainOf(form, input);
      Tensor& indices = c.inputs[input];
      for (int64_t i = 0; i < indices.stored() && !domain.empty(); ++i) {
        WriteInteger(indices, i, domain.Conform(ReadInteger(indices, i)));
      }
    } catch (const Error&) {
      return;  // Its shapes do not fit, so the search will refuse it.
    }
  }
}

Ints Run(int64_t first, int64_t count, int64_t extent) {
  Ints run = Iota(count);
  for (int64_t& slice : run) {
    slice += first;
    if (slice >= extent) slice %= extent;
  }
  return run;
}

Ints RankSlices(const Case& c, const Dim& dim) {
  std::vector<bool> salient(dim.extent);
  for (const Occurrence& where : dim.occurrences) {
    const Tensor& x = c.inputs[where.input];
    const int64_t common = MajorityElement(x);
    const int64_t size = SliceSize(x, where);
    for (int64_t i = 0; i < x.stored(); ++i) {
      if (!SameElement(x, i, common)) salient[i / size % dim.extent] = true;
    }
  }
  Ints ranked;
  ranked.reserve(dim.extent);
  for (bool wanted : {true, false}) {
    for (int64_t slice = 0; slice < dim.extent; ++slice) {
      if (salient[slice] == wanted) ranked.push_back(slice);
    }
  }
  return ranked;
}

}  // namespace tc
