#include "ops/formula/own_steps.h"

#include <algorithm>

#include "ops/common/layers.h"
#include "ops/formula/indexing.h"
#include "ops/formula/ranking.h"
#include "oracle/estimate.h"
#include "tensor/text.h"

namespace tc {

namespace {

using Shapes = std::vector<Shape>;

int AxisOf(const Shape& shape, const Attrs& attrs) {
  const int64_t axis = attrs.Int("axis");
  const int64_t rank = std::ssize(shape);
  if (axis < -rank || axis >= rank)
    Fail("the shape ", ToText(shape), " has no axis ", axis);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

Shapes Unchanged(const Shapes& in, const Attrs&) { return {in[0]}; }

Shapes OfPositions(const Shapes&, const Attrs& attrs) {
  const int64_t count = attrs.Int("count");
  if (count < 0 || count > kElementLimit)
    Fail("count must be from 0 to ", kElementLimit);
  return {{count}};
}

Shapes OfView(const Shapes& in, const Attrs& attrs) {
  constexpr size_t kMostAxes = 32;
  Shape known = attrs.List("shape");
  std::erase(known, -1);
  if (known.size() > kMostAxes ||
      std::ranges::any_of(known, [](int64_t n) { return n < 0; }) ||
      Volume(known) > kShapeLimit)
    Fail("cannot reshape ", ToText(in[0]), " to ", ToText(attrs.List("shape")));
  return {Reshape(Constant(0, in[0]), attrs.List("shape")).shape()};
}

Shapes OfSlice(const Shapes& in, const Attrs& attrs) {
  const int axis = AxisOf(in[0], attrs);
  const int64_t extent = in[0][axis];
  int64_t begin = attrs.Int("begin");
  int64_t end = attrs.Int("end");
  const int64_t step = attrs.Int("step");
  if (std::min(begin, end) < -extent || end > extent || step < 1)
    Fail("cannot slice from ", begin, " to ", end, " along an axis of extent ",
         extent);
  if (begin < 0) begin += extent;
  if (end < 0) end += extent;
  return {
      Replacing(in[0], axis, {begin < end ? (end - begin - 1) / step + 1 : 0})};
}

void RequireAlikeBut(int axis, const Shape& x, const Shape& other,
                     const char* name) {
  if (x.size() != other.size() ||
      Replacing(x, axis, {}) != Replacing(other, axis, {}))
    Fail("but for axis ", axis, ", its ", name, " must have the shape ",
         ToText(x), ", not ", ToText(other));
}

Shapes OfTakeAlong(const Shapes& in, const Attrs& attrs) {
  RequireAlikeBut(AxisOf(in[0], attrs), in[0], in[1], "indices");
  return {in[1]};
}

Shapes OfPut(const Shapes& in, const Attrs& attrs) {
  const int axis = AxisOf(in[0], attrs);
  RequireAlikeBut(axis, in[0], in[2], "updates");
  if (in[1] != Shape{in[2][axis]})
    Fail("its indices must have the shape [", in[2][axis], "], not ",
         ToText(in[1]));
  return {in[0]};
}

Shapes OfPutAlong(const Shapes& in, const Attrs& attrs) {
  RequireAlikeBut(AxisOf(in[0], attrs), in[0], in[1], "indices");
  if (in[1] != in[2])
    Fail("its updates must have the shape of its indices, ", ToText(in[1]));
  return {in[0]};
}

Shapes OfOrder(const Shapes& in, const Attrs& attrs) {
  const int axis = AxisOf(in[0], attrs);
  const int64_t count = attrs.Int("count");
  if (count < 0 || count > in[0][axis])
    Fail("it cannot take ", count, " values of ", in[0][axis]);
  return Shapes(2, Replacing(in[0], axis, {count}));
}

Putting PuttingOf(const Expr& x, const Attrs& attrs) {
  return {AxisOf(x.shape(), attrs), attrs.Text("reduce"),
          !attrs.contains("includes_self") || attrs.Flag("includes_self")};
}

DType DTypeIn(const Attrs& attrs) { return ParseDType(attrs.Text("dtype")); }

constexpr OwnStep kOwnSteps[] = {
    {"positions", 0, OfPositions,
     [](const Exprs&, const Attrs& attrs) -> Exprs {
       return {Positions(attrs.Int("count"))};
     }},
    {"view", 1, OfView,
     [](const Exprs& in, const Attrs& attrs) -> Exprs {
       return {Reshape(in[0], attrs.List("shape"))};
     }},
    {"slice_axis", 1, OfSlice,
     [](const Exprs& in, const Attrs& attrs) -> Exprs {
       const int axis = AxisOf(in[0].shape(), attrs);
       ExpectTable(OfSlice({in[0].shape()}, attrs)[0][axis]);
       return {Slice(in[0], axis, attrs.Int("begin"), attrs.Int("end"),
                     attrs.Int("step"))};
     }},
    {"rounded_to", 1, Unchanged,
     [](const Exprs& in, const Attrs& attrs) -> Exprs {
       return {RoundedTo(in[0], DTypeIn(attrs))};
     }},
    {"operand_in", 1, Unchanged,
     [](const Exprs& in, const Attrs& attrs) -> Exprs {
       return {AsOperandIn(in[0], DTypeIn(attrs))};
     }},
    {"either", 2,
     [](const Shapes& in, const Attrs&) -> Shapes {
       return {BroadcastShape(in)};
     },
     [](const Exprs& in, const Attrs&) -> Exprs {
       return {Either(in[0], in[1])};
     }},
    {"detached", 1, Unchanged,
     [](const Exprs& in, const Attrs&) -> Exprs { return {Detached(in[0])}; }},
    {"computed", 1, Unchanged,
     [](const Exprs& in, const Attrs&) -> Exprs {
       return {Map(Fn::kIdentity, in)};
     }},
    {"rearrangeable", 1, Unchanged,
     [](const Exprs& in, const Attrs&) -> Exprs {
       return {Rearrangeable(in[0])};
     }},
    {"take_along", 2, OfTakeAlong,
     [](const Exprs& in, const Attrs& attrs) -> Exprs {
       return {TakeElements(in[0], in[1], AxisOf(in[0].shape(), attrs))};
     }},
    {"put", 3, OfPut,
     [](const Exprs& in, const Attrs& attrs) -> Exprs {
       ExpectTable(4 * in[0].dim(AxisOf(in[0].shape(), attrs)));
       return {PutSlices(in[0], in[1], in[2], PuttingOf(in[0], attrs))};
     }},
    {"put_along", 3, OfPutAlong,
     [](const Exprs& in, const Attrs& attrs) -> Exprs {
       ExpectTable(4 * ElementCount(in[0].shape()));
       return {PutElements(in[0], in[1], in[2], PuttingOf(in[0], attrs))};
     }},
    {"order", 1, OfOrder,
     [](const Exprs& in, const Attrs& attrs) -> Exprs {
       const auto [values, indices] =
           InOrder(in[0], {AxisOf(in[0].shape(), attrs), attrs.Int("count"),
                           attrs.Flag("descending"), attrs.Flag("stable")});
       return {values, indices};
     }},
};

}  // namespace

const OwnStep* FindOwnStep(const std::string& name) {
  const auto* found = std::ranges::find(kOwnSteps, name, &OwnStep::name);
  return found == std::end(kOwnSteps) ? nullptr : found;
}

}  // namespace tc
