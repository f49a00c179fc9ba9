#include "ops/formula/indexing.h"

#include <algorithm>

#include "ops/common/layers.h"
#include "ops/common/lines.h"

namespace tc {

namespace {

struct KnownIndices {
  Ints values;  // From the front. One that is out of range is kOutside.
  std::optional<Expr> doubt;
};

KnownIndices Resolve(const Expr& indices, int64_t extent) {
  if (!Is(indices.dtype(), kIntegers))
    Fail("its indices must be integers, but are ", Name(indices.dtype()));
  KnownIndices known = {IntegersOf(ValuesOf(indices)), DoubtOf(indices)};
  Ints outside(known.values.size());
  for (size_t i = 0; i < outside.size(); ++i) {
    int64_t& index = known.values[i];
    outside[i] = index < -extent || index >= extent;
    index = outside[i] != 0 ? kOutside : index + (index < 0 ? extent : 0);
  }
  if (std::ranges::count(outside, 1) == 0) return known;
  const Expr flags = AsReal(IntegerLiteral(outside, indices.shape(), boolean));
  known.doubt = known.doubt ? Map(Fn::kMaximum, {*known.doubt, flags}) : flags;
  return known;
}

// Along the axis, which stays. It is 0 of nothing.
Expr AnyAlong(const Expr& doubt, const Ints& axes) {
  return Map(Fn::kMaximum, {Reduce(Reduction::kMax, doubt, axes), Count(0)});
}

Expr AnyAtAll(const Expr& doubt) {
  return Reshape(AnyAlong(doubt, Iota(doubt.rank())), {});
}

Expr WithDoubtedGradient(const Expr& x, const Expr& doubt) {
  return WithRule(Map(Fn::kIdentity, {x}), {x},
                  [doubt](const Expr&, const Expr& g) {
                    return std::vector{UnjudgedWhere(g, doubt)};
                  });
}

// From places along the axis of a tensor of that shape, to flat indices.
Ints FlatIndices(Ints places, const Shape& own, const Shape& shape, int axis) {
  if (places.empty()) return places;
  const Lines from(own, axis);
  const int64_t block = from.length * from.stride;
  for (int64_t i = 0; i < std::ssize(places); ++i) {
    if (places[i] == kOutside) continue;
    places[i] =
        (i / block * shape[axis] + places[i]) * from.stride + i % from.stride;
  }
  return places;
}

Reduction ReductionNamed(const std::string& name) {
  RequireKnown("reduce", name, {"set", "sum", "prod", "max", "min"});
  return name == "sum"    ? Reduction::kSum
         : name == "prod" ? Reduction::kProduct
         : name == "max"  ? Reduction::kMax
                          : Reduction::kMin;
}

// x's slices that no target names come first, and then the updates.
Expr Combined(const Expr& x, const Ints& targets, const Expr& updates,
              const Putting& how) {
  const int axis = how.axis;
  const int64_t extent = x.dim(axis);
  const bool sets = how.reduce == "set";
  Ints all = Iota(extent);
  Ints last = all;
  Ints writers(extent);
  for (int64_t i = 0; i < std::ssize(targets); ++i) {
    if (targets[i] == kOutside) continue;
    if (sets || !how.includes_self) all[targets[i]] = kOutside;
    last[targets[i]] = extent + i;
    ++writers[targets[i]];
  }
  all.insert(all.end(), targets.begin(), targets.end());
  if (!sets)
    return ReduceInto(ReductionNamed(how.reduce), Concat({x, updates}, axis),
                      axis, all, extent);
  if (std::ranges::all_of(writers, [](int64_t count) { return count < 2; }))
    return Take(Concat({x, updates}, axis), axis, last);
  // Of several writes to one place, any may be the last.
  Ints collides = targets;
  for (int64_t& target : collides)
    target = target != kOutside && writers[target] > 1;
  Shape along(x.rank(), 1);
  along[axis] = std::ssize(targets);
  const Expr both =
      AsReal(Concat({x, WithDoubtedGradient(
                            updates, IntegerLiteral(collides, along, boolean))},
                    axis));
  return Either(Either(Take(both, axis, last),
                       ReduceInto(Reduction::kMin, both, axis, all, extent)),
                ReduceInto(Reduction::kMax, both, axis, all, extent));
}

}  // namespace

Tensor ValuesOf(const Expr& x) {
  if (const Tensor* given = TensorOf(x);
      given && given->shape() == x.shape() && !given->repeats())
    return *given;
  const DType dtype = x.dtype();
  return Is(dtype, kInexact) ? QuickResult(x, f64)
                             : QuickResult(AsRealIfNeeded(x), dtype);
}

std::optional<Expr> DoubtOf(const Expr& integers) {
  if (AsRealIfNeeded(integers).node()->is_of_places) return std::nullopt;
  return AsReal(Map(Fn::kIsUnsure, {integers}));
}

Expr WithDoubtedLines(const Expr& x, const Expr& doubt, int axis) {
  return WithDoubtedGradient(x, AnyAlong(doubt, {axis}));
}

Expr TakeSlices(const Expr& x, const Expr& indices, int axis) {
  const auto [places, doubt] = Resolve(indices, x.dim(axis));
  const Shape shape = Replacing(x.shape(), axis, indices.shape());
  if (!doubt) return Reshape(Take(x, axis, places), shape);
  const Expr y = Take(WithDoubtedGradient(x, AnyAtAll(*doubt)), axis, places);
  return UnjudgedWhere(
      Reshape(y, shape),
      Reshape(*doubt, Replacing(Shape(x.rank(), 1), axis, indices.shape())));
}

Expr TakeElements(const Expr& x, const Expr& indices, int axis) {
  const auto [places, doubt] = Resolve(indices, x.dim(axis));
  const Expr source = doubt ? WithDoubtedLines(x, *doubt, axis) : x;
  const Expr y =
      Reshape(Take(Flattened(source), 0,
                   FlatIndices(places, indices.shape(), x.shape(), axis)),
              indices.shape());
  return doubt ? UnjudgedWhere(y, *doubt) : y;
}

Expr PutSlices(const Expr& x, const Expr& indices, const Expr& updates,
               const Putting& how) {
  const auto [targets, doubt] = Resolve(indices, x.dim(how.axis));
  const Expr y = Combined(x, targets, updates, how);
  return doubt ? UnjudgedWhere(y, AnyAtAll(*doubt)) : y;
}

Expr PutElements(const Expr& x, const Expr& indices, const Expr& updates,
                 const Putting& how) {
  const auto [places, doubt] = Resolve(indices, x.dim(how.axis));
  const Expr y = Reshape(
      Combined(Flattened(x),
               FlatIndices(places, indices.shape(), x.shape(), how.axis),
               Flattened(updates), {0, how.reduce, how.includes_self}),
      x.shape());
  return doubt ? UnjudgedWhere(y, AnyAlong(*doubt, {how.axis})) : y;
}

}  // namespace tc
