// Ops whose outputs are shapes, or whose inputs are.
#include <algorithm>

#include "gen/attrs.h"
#include "ops/common/arrays.h"
#include "ops/core/families.h"

namespace tc {
namespace {

using Exprs = std::vector<Expr>;

Expr Vector(const Ints& values) {
  return IntegerLiteral(values, {std::ssize(values)});
}

Op Describing(const char* name, Expr (*describe)(const Shape&)) {
  return Giving(i64,
                Moving(name, {}, [describe](const Inputs& in, const Attrs&) {
                  return describe(in[0].shape());
                }));
}

Op ShapeOfEach() {
  Op op = OneForEach("shape_n", Unrelated, [](const Inputs& in, const Attrs&) {
    Exprs shapes;
    shapes.reserve(in.size());
    for (const Expr& x : in) shapes.push_back(Vector(x.shape()));
    return shapes;
  });
  op.schema.outputs[0].role = Role::kIndices;
  op.schema.output_dtypes = [](const Form& form, DType) {
    return std::vector(form.shapes.size(), i64);
  };
  return op;
}

// Its inputs are lists of extents.
Op OfShapes(Op op) {
  op.schema.kinds = kIntegers;
  op.schema.ranks = {1, 1};
  op.values.narrow = [](const Form&, size_t, Domain& domain) {
    domain.KeepRange(0, INT32_MAX);
  };
  op.values.hints = [](const Form&, size_t, const Format&) {
    return Hints{.likely = {0, 3}};
  };
  return op;
}

// Each with ones before it, to the length of the longer.
std::array<Ints, 2> Lined(Ints a, Ints b) {
  a.insert(a.begin(), std::max(a.size(), b.size()) - a.size(), 1);
  b.insert(b.begin(), a.size() - b.size(), 1);
  return {a, b};
}

bool MakeCompatible(Case& c) {
  Ints a = IntegersOf(c.inputs[0]);
  Ints b = IntegersOf(c.inputs[1]);
  for (int64_t back = 0; back < std::min(std::ssize(a), std::ssize(b));
       ++back) {
    int64_t& one = a.rbegin()[back];
    int64_t& other = b.rbegin()[back];
    if (one == other || one == 1 || other == 1) continue;
    const int64_t way = (one % 3 + other % 3 + back) % 3;
    (way == 0 ? one : other) = way == 2 ? one : 1;
  }
  const bool changed = Assign(c.inputs[0], a);
  return Assign(c.inputs[1], b) || changed;
}

Op OfTwoShapes(const char* name, decltype(JudgingRules::reference) reference) {
  return OfShapes({.name = name,
                   .schema = {.operands = {{"a"}, {"b"}}},
                   .shapes = {.signature =
                                  [](const Form&) {
                                    return Signature{{{{0, "", 0, kMaxRank}},
                                                      {{1, "", 0, kMaxRank}}}};
                                  }},
                   .values = {.repair = MakeCompatible,
                              .rule = "the shapes must broadcast"},
                   .judging = {.reference = std::move(reference)}});
}

Op BroadcastArgs() {
  Op op = OfTwoShapes(
      "broadcast_shape", Single([](const Inputs& in, const Attrs&) {
        return Vector(BroadcastShape({IntegersOf(in[0]), IntegersOf(in[1])}));
      }));
  op.shapes.output_shapes = [](const Form& form) {
    return std::vector<Shape>{std::max(form.shapes[0], form.shapes[1])};
  };
  return op;
}

std::array<Ints, 2> SummedAxes(const Ints& a, const Ints& b) {
  std::array<Ints, 2> axes;
  if (a == b) return axes;
  const std::array<Ints, 2> shapes = Lined(a, b);
  for (size_t side = 0; side < 2; ++side) {
    for (int64_t axis = 0; axis < std::ssize(shapes[side]); ++axis) {
      if (shapes[side][axis] == 1) axes[side].push_back(axis);
    }
  }
  return axes;
}

Op BroadcastGradientArgs() {
  Op op = OfTwoShapes("broadcast_axes", [](const Inputs& in, const Attrs&) {
    const auto [of_a, of_b] = SummedAxes(IntegersOf(in[0]), IntegersOf(in[1]));
    return Exprs{Vector(of_a), Vector(of_b)};
  });
  op.schema.outputs = {{"of_a"}, {"of_b"}};
  op.schema.attrs = {DerivedAttr("size_a"), DerivedAttr("size_b")};
  op.shapes.output_shapes = [](const Form& form) {
    return std::vector<Shape>{{form.attrs.Int("size_a")},
                              {form.attrs.Int("size_b")}};
  };
  op.values.derive = [](const Case& c) -> Attrs {
    const auto [of_a, of_b] =
        SummedAxes(IntegersOf(c.inputs[0]), IntegersOf(c.inputs[1]));
    return {{"size_a", std::ssize(of_a)}, {"size_b", std::ssize(of_b)}};
  };
  return Drawing(std::move(op), [](Draft& draft, const Shape&) {
    // These stand in until there are values.
    DrawInt(draft, "size_a", 1);
    DrawInt(draft, "size_b", 1);
    return true;
  });
}

Exprs Offsets(const Inputs& in, const Attrs& attrs) {
  const int64_t axis = attrs.Int("axis");
  Ints offset(in[0].dim(0));
  Exprs offsets;
  offsets.reserve(in.size());
  for (const Expr& shape : in) {
    offsets.push_back(Vector(offset));
    offset[axis] += IntegersOf(shape)[axis];
  }
  return offsets;
}

bool AgreeOffTheAxis(Case& c) {
  const int64_t axis = c.attrs.Int("axis");
  Ints extents = IntegersOf(c.inputs[0]);
  bool changed = false;
  for (Tensor& shape : c.inputs) {
    if (axis >= shape.size()) return false;
    extents[axis] = IntegersOf(shape)[axis];
    changed |= Assign(shape, extents);
  }
  return changed;
}

Op ConcatOffset() {
  Op op =
      OfShapes(OfMany("concat_offset", {{"axis", AttrKind::kInt}}, nullptr));
  op.schema.outputs[0].repeats = true;
  op.shapes.signature = [](const Form& form) {
    return Signature{
        std::vector(form.shapes.size(), Axes{{0, "", 1, kMaxRank}})};
  };
  op.judging.reference = Offsets;
  op.shapes.output_shapes = [](const Form& form) {
    if (form.attrs.Int("axis") >= form.shapes[0][0])
      Fail("the shapes have no axis ", form.attrs.Int("axis"));
    return form.shapes;
  };
  op.values.narrow = [](const Form&, size_t, Domain& domain) {
    domain.KeepRange(0, 1 << 24);
  };
  op.values.repair = AgreeOffTheAxis;
  op.values.rule = "the shapes must differ only along the axis";
  return Drawing(std::move(op), [](Draft& draft, const Shape& shape) {
    DrawInt(draft, "axis", draft.choices.UpTo(shape[0] - 1));
    return true;
  });
}

}  // namespace

std::vector<Op> ShapeOps() {
  return {
      Describing("shape", Vector).Means("i64", "tf:Shape"),
      ShapeOfEach().Means("i64", "tf:ShapeN"),
      Describing("rank",
                 [](const Shape& shape) {
                   return IntegerLiteral({std::ssize(shape)}, {});
                 })
          .Means("i64", "tf:Rank"),
      Describing("size",
                 [](const Shape& shape) {
                   return IntegerLiteral({ElementCount(shape)}, {});
                 })
          .Means("i64", "tf:Size"),
      BroadcastArgs().Means("the shape that the shapes a and b broadcast to",
                            "tf:BroadcastArgs"),
      BroadcastGradientArgs().Means("the axes of that shape along which each "
                                    "is 1; none if a and b are equal",
                                    "tf:BroadcastGradientArgs"),
      ConcatOffset().Means("where tensors of those shapes start, once they are "
                           "joined along `axis`",
                           "tf:ConcatOffset"),
  };
}

}  // namespace tc
