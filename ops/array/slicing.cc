// Ops that pick, reverse or repeat slices.
#include <algorithm>
#include <bit>
#include <map>
#include <numeric>

#include "gen/attrs.h"
#include "ops/common/arrays.h"
#include "ops/core/families.h"
#include "tensor/contract.h"

namespace tc {
namespace {

constexpr const char* kMasks[] = {"begin_mask", "end_mask", "ellipsis_mask",
                                  "new_axis_mask", "shrink_axis_mask"};
constexpr int kMostEntries = 32;

// What a strided slice picks along each axis of its input, and its own shape.
struct Picks {
  std::vector<Ints> sources;
  Shape shape;

  Shape Extents() const {
    Shape extents;
    extents.reserve(sources.size());
    for (const Ints& along : sources) extents.push_back(std::ssize(along));
    return extents;
  }
};

Picks PicksOf(const Shape& input, const Attrs& attrs) {
  const Ints& begin = attrs.List("begin");
  const Ints& end = attrs.List("end");
  const Ints& step = attrs.List("step");
  const int count = static_cast<int>(begin.size());
  if (end.size() != begin.size() || step.size() != begin.size() ||
      count > kMostEntries) {
    Fail("begin, end and step must have one length, of at most ", kMostEntries);
  }
  const auto mask = [&](const char* name) {
    return static_cast<uint64_t>(attrs.Int(name)) &
           ((uint64_t{1} << count) - 1);
  };
  const uint64_t ellipsis = mask("ellipsis_mask");
  if (std::popcount(ellipsis) > 1) Fail("ellipsis_mask has more than one bit");
  const int64_t named = count - std::popcount(ellipsis | mask("new_axis_mask"));
  if (named > std::ssize(input))
    Fail("it slices ", named, " axes, but the rank is ", input.size());
  Picks picks;
  const auto take_whole = [&](int64_t axes) {
    for (; axes > 0; --axes) {
      picks.shape.push_back(input[picks.sources.size()]);
      picks.sources.push_back(Iota(picks.shape.back()));
    }
  };
  for (int i = 0; i < count; ++i) {
    const auto has = [&](const char* name) {
      return (mask(name) >> i & 1) != 0;
    };
    if (has("ellipsis_mask")) {
      take_whole(std::ssize(input) - named);
    } else if (has("new_axis_mask")) {
      picks.shape.push_back(1);
    } else if (const int64_t extent = input[picks.sources.size()];
               step[i] == 0) {
      Fail("step ", i, " is 0");
    } else if (has("shrink_axis_mask")) {
      if (begin[i] < -extent || begin[i] >= extent || step[i] < 0) {
        Fail("entry ", i,
             " is an index, so its step must be above 0, and its begin within "
             "an extent of ",
             extent);
      }
      picks.sources.push_back({begin[i] < 0 ? begin[i] + extent : begin[i]});
    } else {
      const int64_t far = step[i] > 0 ? extent + 1 : -extent - 1;
      const auto [first, length] =
          Resolve({has("begin_mask") ? -far : begin[i],
                   has("end_mask") ? far : end[i], step[i]},
                  extent);
      Ints& along = picks.sources.emplace_back(Iota(length));
      for (int64_t& source : along) source = first + source * step[i];
      picks.shape.push_back(length);
    }
  }
  if (ellipsis == 0) take_whole(std::ssize(input) - named);
  return picks;
}

// Where the contract lists a mask's values its bits are given, and else drawn.
bool DrawStridedSlice(Draft& draft, const Shape& shape) {
  Choices& choices = draft.choices;
  const auto free = DrawSlice(choices, shape, {.empty = draft.contract.empty});
  if (!free) return false;
  Attrs& attrs = draft.form.attrs;
  for (const char* name : kMasks) DrawInt(draft, name, 0);
  std::map<std::string, Ints> lists = {
      {"begin", {}}, {"end", {}}, {"step", {}}};
  const int rank = static_cast<int>(shape.size());
  for (int axis = 0, entry = 0;
       entry < 2 * kMaxRank && !choices.Flag(axis < rank ? 0.08 : 0.85);
       ++entry) {
    const auto sets = [&](const char* name, double chance) {
      if (Listed(draft.contract, name) == nullptr && chance > 0 &&
          choices.Flag(chance)) {
        attrs[name] = attrs.Int(name) | int64_t{1} << entry;
      }
      return (attrs.Int(name) >> entry & 1) != 0;
    };
    SliceAxis slice = {0, 0, 1};
    if (sets("ellipsis_mask", attrs.Int("ellipsis_mask") == 0 ? 0.15 : 0)) {
      axis += static_cast<int>(choices.UpTo(rank - axis));
    } else if (!sets("new_axis_mask", axis < rank ? 0.12 : 1)) {
      if (axis == rank) break;
      slice = {free->begin[axis], free->end[axis], free->step[axis]};
      if (sets("shrink_axis_mask", shape[axis] > 0 ? 0.2 : 0)) {
        const int64_t index =
            choices.UpTo(std::max<int64_t>(shape[axis] - 1, 0)) -
            (choices.Flag(0.3) ? shape[axis] : 0);
        slice = {index, index + 1, 1};
      } else {
        sets("begin_mask", 0.25);
        sets("end_mask", 0.25);
      }
      ++axis;
    }
    lists["begin"].push_back(slice.begin);
    lists["end"].push_back(slice.end);
    lists["step"].push_back(slice.step);
  }
  for (const auto& [name, own] : lists) DrawInts(draft, name.c_str(), own);
  return true;
}

std::vector<AttrSpec> StridedSliceAttrs() {
  std::vector<AttrSpec> attrs;
  for (const char* name : {"begin", "end", "step"})
    attrs.push_back({name, AttrKind::kList, {}, {}, INT64_MIN, INT64_MAX});
  for (const char* name : kMasks)
    attrs.push_back({name, AttrKind::kInt, 0, {0}, 0, UINT32_MAX});
  return attrs;
}

Expr StridedSlice(const Inputs& in, const Attrs& attrs) {
  const Picks picks = PicksOf(in[0].shape(), attrs);
  return Reshape(Gather(in[0], picks.sources), picks.shape);
}

Expr PlacedInZeros(const Inputs& in, const Attrs& attrs) {
  const Shape shape = Limited(attrs.List("shape"));
  const Picks picks = PicksOf(shape, attrs);
  BindDims(SameShapes({.shapes = {picks.shape, picks.shape}}),
           {picks.shape, in[0].shape()});
  std::vector<Ints> back;
  back.reserve(shape.size());
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Ints& along = back.emplace_back(shape[axis], kOutside);
    for (int64_t i = 0; const int64_t source : picks.sources[axis])
      along[source] = i++;
  }
  return Gather(Reshape(in[0], picks.Extents()), back);
}

Op StridedSliceGrad() {
  Op op = Moving("strided_slice_grad", StridedSliceAttrs(), PlacedInZeros);
  op.schema.operands[0].name = std::string("g");
  op.schema.attrs.push_back(ListAttr("shape"));
  op.shapes.draw = [](Draft& draft) -> Frames {
    const auto whole = DrawOwnExtents(
        draft, PlainAxes(DrawRank(draft.choices, Iota(kMaxRank + 1))));
    if (!whole) return std::nullopt;
    const Shape shape = DrawInts(draft, "shape", *whole);
    if (Volume(shape) > (draft.choices.scale()
                             ? draft.contract.max_elements
                             : MostOrdinaryElements(draft.contract)))
      return std::nullopt;
    try {
      if (!DrawStridedSlice(draft, Limited(shape))) return std::nullopt;
      return std::vector{FrameOf(PicksOf(shape, draft.form.attrs).shape)};
    } catch (const Error&) {
      return std::nullopt;  // What the contract lists does not fit this shape.
    }
  };
  return op;
}

Expr Flipped(const Inputs& in, const Attrs& attrs) {
  Expr x = in[0];
  for (const int64_t axis : attrs.List("axes"))
    x = Reverse(x, static_cast<int>(axis));
  return x;
}

Expr ReversedSequences(const Inputs& in, const Attrs& attrs) {
  const Ints pair = {attrs.Int("batch_axis"), attrs.Int("seq_axis")};
  const int64_t steps = in[0].shape()[pair[1]];
  const Ints order = WithLast(in[0].rank(), pair);
  const Expr lines = Transpose(in[0], order);
  Ints sources = Iota(in[1].dim(0) * steps);
  for (auto start = sources.begin();
       const int64_t length : IndicesOf(in[1], steps + 1)) {
    std::reverse(start, start + length);
    start += steps;
  }
  const int64_t others =
      ElementCount(std::span(lines.shape()).first(in[0].rank() - 2));
  const Expr moved =
      Take(Reshape(lines, {others, std::ssize(sources)}), 1, sources);
  return Transpose(Reshape(moved, lines.shape()), InversePermutation(order));
}

Op ReverseSequence() {
  const auto signature = [](const Form& form) {
    const Axes x = PlainAxes(form.rank());
    return Signature{{x, {x[form.attrs.Int("batch_axis")]}}, {x}};
  };
  return {.name = "reverse_sequence",
          .schema = {.kinds = kAllKinds,
                     .operands = {{"x"}, {"lengths", Role::kIndices}},
                     .attrs = {{"seq_axis", AttrKind::kAxis},
                               {"batch_axis", AttrKind::kAxis, 0}},
                     .ranks = {2, kMaxRank}},
          .shapes = {.signature = signature,
                     .output_shapes =
                         [](const Form& form) {
                           if (form.attrs.Int("seq_axis") ==
                               form.attrs.Int("batch_axis"))
                             Fail("seq_axis and batch_axis must differ");
                           return std::vector<Shape>{form.shapes[0]};
                         }},
          .values = {.narrow =
                         [](const Form& form, size_t input, Domain& domain) {
                           if (input == 1)
                             domain.KeepRange(
                                 0, form.shapes[0][form.attrs.Int("seq_axis")]);
                         }},
          .judging = {.reference = Single(ReversedSequences)}};
}

Expr Tiled(const Inputs& in, const Attrs& attrs) {
  Shape own;
  Shape repeated;
  Shape shape;
  for (int axis = 0; axis < in[0].rank(); ++axis) {
    const int64_t times = attrs.List("multiples")[axis];
    own.insert(own.end(), {1, in[0].dim(axis)});
    repeated.insert(repeated.end(), {times, in[0].dim(axis)});
    shape.push_back(times * in[0].dim(axis));
  }
  return Reshape(Broadcast(Reshape(in[0], own), Limited(repeated)), shape);
}

int64_t DrawTimes(Choices& choices, double chance) {
  constexpr int64_t kTimes[] = {1, 2, 3, 0, 4, 5, 17, 33};
  return kTimes[choices.Flag(chance)
                    ? choices.Weighted({0, 40, 25, 5, 10, 10, 6, 4})
                    : 0];
}

bool DrawMultiples(Draft& draft, const Shape& shape) {
  const int rank = static_cast<int>(shape.size());
  const auto multiples = DrawList(
      draft.choices, draft.contract, "multiples", rank,
      [&](int) { return DrawTimes(draft.choices, std::min(0.8, 1.5 / rank)); });
  if (multiples) draft.form.attrs["multiples"] = *multiples;
  return multiples.has_value();
}

Shape RepeatedShape(const Shape& x, const Attrs& attrs) {
  const int64_t axis = attrs.Int("axis");
  const Ints& times = attrs.List("repeats");
  if (times.size() == 1)
    return Replacing(x, axis, {SaturatingProduct(x[axis], times[0])});
  if (std::ssize(times) != x[axis])
    Fail("repeats must have 1 entry or ", x[axis], ", not ", times.size());
  return Replacing(x, axis, {std::reduce(times.begin(), times.end())});
}

Expr Repeated(const Inputs& in, const Attrs& attrs) {
  const int axis = static_cast<int>(attrs.Int("axis"));
  const Ints& times = attrs.List("repeats");
  Ints sources;
  sources.reserve(RepeatedShape(in[0].shape(), attrs)[axis]);
  for (int64_t i = 0; i < in[0].dim(axis); ++i)
    sources.insert(sources.end(), times[times.size() == 1 ? 0 : i], i);
  return Take(in[0], axis, sources);
}

Op Repeat() {
  Op op = Moving("repeat", {AxisAttr(), ListAttr("repeats")}, Repeated,
                 {1, kMaxRank});
  // Its reference has an index for each slice, too many to list in each try.
  op.shapes.output_shapes = [](const Form& form) {
    return std::vector<Shape>{RepeatedShape(form.shapes[0], form.attrs)};
  };
  op.shapes.adapt = [](Form& form, int64_t) {
    Ints times = form.attrs.List("repeats");
    if (times.size() > 1)
      times.resize(form.shapes[0][form.attrs.Int("axis")], 1);
    form.attrs["repeats"] = times;
  };
  return Drawing(std::move(op), [](Draft& draft, const Shape& shape) {
    const int64_t extent = shape[draft.form.attrs.Int("axis")];
    Ints times(extent <= 64 && draft.choices.Flag(0.5) ? extent : 1);
    for (int64_t& each : times) each = DrawTimes(draft.choices, 0.8);
    DrawInts(draft, "repeats", times);
    return true;
  });
}

}  // namespace

std::vector<Op> SlicingOps() {
  return {
      Drawing(Moving("strided_slice", StridedSliceAttrs(), StridedSlice),
              DrawStridedSlice)
          .Means(
              "NumPy's basic indexing, as TensorFlow spells it: bit i of a "
              "mask makes entry i start at an end, "
              "run to an end, be `...`, be `None`, or be the index `begin[i]`",
              "tf:StridedSlice chainer:get_item"),
      StridedSliceGrad().Means(
          "zeros of that `shape`, with g in that slice of them",
          "tf:StridedSliceGrad"),
      Moving("flip", {{"axes", AttrKind::kAxes}}, Flipped)
          .Means("reverses those axes",
                 "tf:Reverse tf:ReverseV2 chainer:flip chainer:fliplr "
                 "chainer:flipud"),
      ReverseSequence().Means(
          "reverses the first `lengths[i]` steps of sequence i",
          "tf:ReverseSequence"),
      Drawing(Moving("tile", {{"multiples", AttrKind::kPerAxis}}, Tiled),
              DrawMultiples)
          .Means("x, that many times along each axis", "tf:Tile chainer:tile"),
      Repeat().Means("each slice that many times; `repeats` has one entry for "
                     "all, or one for each",
                     "chainer:repeat"),
  };
}

}  // namespace tc
