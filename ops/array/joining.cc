// Ops that take any number of tensors, or give them.
#include <algorithm>
#include <numeric>

#include "gen/attrs.h"
#include "ops/common/arrays.h"
#include "ops/core/families.h"
#include "tensor/text.h"

namespace tc {
namespace {

using Exprs = std::vector<Expr>;

constexpr int64_t kMostOutputs = 1024;

// The inputs differ along the axis, if they have it.
Signature SignatureOfJoin(const Form& form, int64_t axis) {
  if (axis >= form.rank()) return SameShapes(form);
  Signature signature;
  const auto count = static_cast<int>(form.shapes.size());
  for (int input = 0; input < count; ++input) {
    Axes& axes = signature.inputs.emplace_back(PlainAxes(form.rank()));
    if (input > 0) axes[axis].dim = form.rank() + input - 1;
    signature.work.push_back({axes, 1, count});
  }
  return signature;
}

int AxisIn(const Attrs& attrs) { return static_cast<int>(attrs.Int("axis")); }

Op ConcatOp() {
  Op op = OfMany("concat", {AxisAttr()},
                 [](const Inputs& in, const Attrs& attrs) {
                   return Concat(in, AxisIn(attrs));
                 },
                 {1, kMaxRank});
  op.shapes.signature = [](const Form& form) {
    Signature signature = SignatureOfJoin(form, AxisIn(form.attrs));
    signature.outputs = {PlainAxes(form.rank())};
    signature.outputs[0][AxisIn(form.attrs)] = {.dim = kUnitDim,
                                                .estimated = true};
    return signature;
  };
  return op;
}

// As NumPy's hstack, vstack and dstack, whose inputs get at least that rank.
Op Stacking(const char* name, int least_rank) {
  const auto axis_for = [least_rank](int rank) {
    return least_rank == 1 ? int{rank > 1} : least_rank == 2 ? 0 : 2;
  };
  Op op = OfMany(name, {}, [=](const Inputs& in, const Attrs&) {
    Exprs parts;
    parts.reserve(in.size());
    for (const Expr& x : in) {
      Shape shape = x.shape();
      while (std::ssize(shape) < std::min(least_rank, 2))
        shape = WithUnitAxis(shape, 0);
      if (std::ssize(shape) < least_rank) shape.push_back(1);
      parts.push_back(Reshape(x, shape));
    }
    return Concat(parts, axis_for(in[0].rank()));
  });
  op.shapes.signature = [=](const Form& form) {
    return SignatureOfJoin(
        form, form.rank() < least_rank ? kMaxRank : axis_for(form.rank()));
  };
  return op;
}

int64_t Longest(const std::vector<Shape>& shapes) {
  return std::ranges::max(shapes, {},
                          [](const Shape& shape) { return shape[0]; })[0];
}

Expr PaddedSequences(const Inputs& in, const Attrs& attrs) {
  const int64_t longest = Longest(FormOf(in, attrs).shapes);
  const int64_t length =
      attrs.Int("length") == 0 ? longest : attrs.Int("length");
  if (length < longest)
    Fail("length is ", length, ", but an input has ", longest, " rows");
  Limited(Replacing(in[0].shape(), 0, {std::ssize(in), length}));
  Exprs padded;
  padded.reserve(in.size());
  for (const Expr& x : in) {
    Ints rows = Iota(x.dim(0));
    rows.resize(length, kOutside);
    padded.push_back(Take(x, 0, rows, attrs.Real("value")));
  }
  return Stacked(padded, 0);
}

Op PadSequence() {
  Op op = OfMany(
      "pad_sequence",
      {{"length", AttrKind::kInt, 0}, RealAttr("value", {0.0, 1.0, -1.0, 7.0})},
      PaddedSequences, {1, kMaxRank - 1});
  op.shapes.signature = [](const Form& form) {
    return SignatureOfJoin(form, 0);
  };
  return Drawing(std::move(op), [](Draft& draft, const Shape&) {
    DrawInt(draft, "length",
            draft.choices.Flag(0.5)
                ? Longest(draft.form.shapes) + draft.choices.UpTo(3)
                : 0);
    return true;
  });
}

void RequireSum(const char* name, const Ints& parts, int64_t extent) {
  if (parts.empty() || std::reduce(parts.begin(), parts.end()) != extent) {
    Fail(name, " is ", ToText(parts), ", which does not add up to ", extent);
  }
}

Expr TransposedSequences(const Inputs& in, const Attrs& attrs) {
  const Ints& lengths = attrs.List("lengths");
  RequireSum("lengths", lengths, in[0].dim(0));
  if (!std::ranges::is_sorted(lengths, std::greater()))
    Fail("lengths must not rise");
  Ints sources;
  for (int64_t step = 0; step < lengths[0]; ++step) {
    for (int64_t i = 0, start = 0; i < std::ssize(lengths) && step < lengths[i];
         start += lengths[i++]) {
      sources.push_back(start + step);
    }
  }
  return Take(in[0], 0, sources);
}

// A list of lengths that add up to an axis.
Op Parted(Op op, const char* name, bool descending) {
  const auto extent_of = [](const Shape& shape, const Attrs& attrs) {
    return shape[attrs.contains("axis") ? AxisIn(attrs) : 0];
  };
  const auto ordered = [descending](Ints parts) {
    if (descending) std::ranges::sort(parts, std::greater());
    return parts;
  };
  op.shapes.adapt = [=](Form& form, int64_t) {
    Ints parts = form.attrs.List(name);
    FitParts(parts, extent_of(form.shapes[0], form.attrs));
    form.attrs[name] = ordered(parts);
  };
  return Drawing(std::move(op), [=](Draft& draft, const Shape& shape) {
    const int64_t extent = extent_of(shape, draft.form.attrs);
    const auto count = static_cast<int64_t>(DrawInputCount(draft.choices));
    DrawInts(draft, name, ordered(DrawParts(draft.choices, extent, count)));
    return true;
  });
}

Exprs Pieces(const Expr& x, int axis, const Ints& sizes) {
  if (std::ssize(sizes) > kMostOutputs)
    Fail("it is past the limit of ", kMostOutputs, " outputs");
  RequireSum("sizes", sizes, x.dim(axis));
  Exprs pieces;
  pieces.reserve(sizes.size());
  for (int64_t begin = 0; const int64_t size : sizes) {
    pieces.push_back(Slice(x, axis, begin, begin + size));
    begin += size;
  }
  return pieces;
}

// limit says what the attributes require of the axis.
Op Splitting(const char* name, std::vector<AttrSpec> attrs,
             Exprs (*reference)(const Inputs&, const Attrs&),
             void (*limit)(const Attrs&, Axis&)) {
  const auto signature = [limit](const Form& form) {
    Axes axes = PlainAxes(form.rank());
    axes[AxisIn(form.attrs)].name = std::string("n");
    limit(form.attrs, axes[AxisIn(form.attrs)]);
    return Signature{{axes}};
  };
  return ShapedByReference(
      {.name = name,
       .schema = {.kinds = kAllKinds,
                  .outputs = {{.name = "y", .repeats = true}},
                  .attrs = std::move(attrs),
                  .dim_names = {"n"},
                  .ranks = {1, kMaxRank}},
       .shapes = {.signature = signature},
       .judging = {.reference = reference}});
}

Exprs SplitEvenly(const Inputs& in, const Attrs& attrs) {
  const int64_t count = attrs.Int("count");
  return Pieces(in[0], AxisIn(attrs),
                Ints(count, in[0].dim(AxisIn(attrs)) / count));
}

Exprs SplitBySizes(const Inputs& in, const Attrs& attrs) {
  return Pieces(in[0], AxisIn(attrs), attrs.List("sizes"));
}

Exprs Unstacked(const Inputs& in, const Attrs& attrs) {
  const int axis = AxisIn(attrs);
  Exprs slices =
      Pieces(in[0], axis, Ints(std::min(in[0].dim(axis), kMostOutputs + 1), 1));
  for (Expr& slice : slices)
    slice = Reshape(slice, Replacing(in[0].shape(), axis, {}));
  return slices;
}

Exprs BroadcastTogether(const Inputs& in, const Attrs& attrs) {
  const Shape shape = Limited(BroadcastShape(FormOf(in, attrs).shapes));
  Exprs all(in.begin(), in.end());
  for (Expr& x : all) x = Broadcast(x, shape);
  return all;
}

}  // namespace

std::vector<Op> JoiningOps() {
  const AttrSpec count = {"count", AttrKind::kInt, {}, {2, 1, 3, 4, 8, 17},
                          1,       kMostOutputs};
  return {
      ConcatOp().Means("", "tf:Concat chainer:concat"),
      OfMany("stack", {NewAxisAttr()},
             [](const Inputs& in, const Attrs& attrs) {
               return Stacked(in, AxisIn(attrs));
             },
             {0, kMaxRank - 1})
          .Means("`axis` is the output's", "tf:Pack chainer:stack"),
      Stacking("hstack", 1).Means("as in NumPy", "chainer:hstack"),
      Stacking("vstack", 2).Means("as in NumPy", "chainer:vstack"),
      Stacking("dstack", 3).Means("as in NumPy", "chainer:dstack"),
      PadSequence().Means("stacks them, each filled up to `length` rows with "
                          "`value`; a length of 0 is the longest's",
                          "chainer:pad_sequence"),
      Parted(Moving("transpose_sequences", {ListAttr("lengths")},
                    TransposedSequences, {1, kMaxRank}),
             "lengths", /*descending=*/true)
          .Means("x holds sequences end to end, longest first; y holds all "
                 "their first rows, then their second, and so on",
                 "chainer:transpose_sequence"),
      Splitting("split", {AxisAttr(), count}, SplitEvenly,
                [](const Attrs& attrs, Axis& axis) {
                  axis.factor = attrs.Int("count");
                })
          .Means("into `count` equal parts", "tf:Split"),
      Parted(Splitting("split_v", {AxisAttr(), ListAttr("sizes")}, SplitBySizes,
                       [](const Attrs&, Axis&) {}),
             "sizes", /*descending=*/false)
          .Means("into parts of those sizes", "tf:SplitV chainer:split_axis"),
      Splitting(
          "unstack", {AxisAttr()}, Unstacked,
          [](const Attrs&, Axis& axis) { axis.least = 1, axis.most = 65; })
          .Means("an output for each slice; the axis is not empty",
                 "tf:Unpack chainer:separate"),
      OneForEach("identity_n", Unrelated,
                 [](const Inputs& in, const Attrs&) {
                   return Exprs(in.begin(), in.end());
                 })
          .Means("a copy of each", "tf:IdentityN"),
      OneForEach("broadcast", Elementwise, BroadcastTogether)
          .Means("each, in the shape that all broadcast to",
                 "chainer:broadcast"),
  };
}

}  // namespace tc
