#include "ops/array/stitch.h"

#include <algorithm>

#include "gen/attrs.h"
#include "ops/common/arrays.h"

namespace tc {
namespace {

// Each input's leading axes are those of its indices, and the rest are shared.
Signature StitchSignature(const Form& form) {
  const size_t count = form.shapes.size() / 2;
  const int shared = std::max(form.rank() - form.rank(count), 0);
  Signature signature = {.inputs = std::vector<Axes>(2 * count)};
  for (size_t i = 0, next = shared; i < count; next += form.rank(count + i++)) {
    signature.inputs[count + i] =
        PlainAxes(form.rank(count + i), static_cast<int>(next));
    signature.inputs[i] = signature.inputs[count + i] + PlainAxes(shared);
    signature.work.push_back(
        {signature.inputs[i], 1, static_cast<int64_t>(count)});
  }
  return signature;
}

Frames DrawStitch(Draft& draft) {
  const size_t count = std::min<size_t>(DrawInputCount(draft.choices), 9);
  const int rank = DrawRank(draft.choices, draft.ranks);
  const int shared = std::max(rank - 1, 0);
  draft.form.shapes.resize(2 * count);
  for (size_t i = 0; i < count; ++i) {
    const int own =
        i == 0 ? rank - shared
               : std::array{1, 0, 2}[draft.choices.Weighted({80, 10, 10})];
    draft.form.shapes[i] = Shape(std::min(shared + own, kMaxRank), 1);
    draft.form.shapes[count + i] = Shape(draft.form.rank(i) - shared, 1);
  }
  return DrawAttrsAndFrames(draft);
}

int64_t StitchedRows(const std::vector<Shape>& shapes) {
  int64_t rows = 0;
  for (size_t i = shapes.size() / 2; i < shapes.size(); ++i)
    rows += ElementCount(shapes[i]);
  return rows;
}

Ints AllIndices(const Case& c) {
  Ints all;
  for (size_t i = c.inputs.size() / 2; i < c.inputs.size(); ++i) {
    const Ints own = IntegersOf(c.inputs[i]);
    all.insert(all.end(), own.begin(), own.end());
  }
  return all;
}

// Indices that repeat, or are too large, give way to those that are missing.
bool CoverEveryRow(Case& c) {
  const int64_t size = c.attrs.Int("size");
  Ints indices = AllIndices(c);
  Ints uses(size);
  for (int64_t& index : indices) {
    if (size == 0) return false;
    index = std::clamp<int64_t>(index, 0, size - 1);
    ++uses[index];
  }
  int64_t missing = 0;
  for (int64_t& index : indices) {
    while (missing < size && uses[missing] > 0) ++missing;
    if (missing == size || uses[index] < 2) continue;
    --uses[index];
    ++uses[index = missing];
  }
  bool changed = false;
  auto next = indices.begin();
  for (size_t i = c.inputs.size() / 2; i < c.inputs.size();
       next += c.inputs[i++].size()) {
    changed |= Assign(c.inputs[i], {next, next + c.inputs[i].size()});
  }
  return changed;
}

Shape StitchedShape(const Form& form, int64_t rows) {
  Shape shape = form.shapes[0];
  shape.erase(shape.begin(), shape.begin() + form.rank(form.shapes.size() / 2));
  shape.insert(shape.begin(), rows);
  return shape;
}

Expr Stitched(const Inputs& in, const Attrs& attrs) {
  const Form form = FormOf(in, attrs);
  const size_t count = in.size() / 2;
  Ints sources(attrs.Int("size"), kOutside);
  std::vector<Expr> parts;
  parts.reserve(count);
  for (int64_t row = 0; parts.size() < count;) {
    const Ints indices =
        IndicesOf(in[count + parts.size()], std::ssize(sources));
    for (const int64_t index : indices) sources[index] = row++;
    parts.push_back(
        Reshape(in[parts.size()], StitchedShape(form, std::ssize(indices))));
  }
  return Take(Concat(parts, 0), 0, sources);
}

}  // namespace

Op DynamicStitch() {
  Op op = {.name = "dynamic_stitch",
           .schema = {.kinds = kAllKinds,
                      .operands = {{.name = "x", .repeats = true},
                                   {.name = "indices",
                                    .role = Role::kIndices,
                                    .repeats = true}},
                      .attrs = {DerivedAttr("size")}},
           .shapes = {.signature = StitchSignature, .draw = DrawStitch},
           .values = {.repair = CoverEveryRow,
                      .rule = "the indices must name every row of the output"},
           .judging = {.reference = Single(Stitched)}};
  op.shapes.output_shapes = [](const Form& form) {
    return std::vector<Shape>{StitchedShape(form, form.attrs.Int("size"))};
  };
  op.values.narrow = [](const Form& form, size_t input, Domain& domain) {
    if (2 * input >= form.shapes.size())
      domain.KeepRange(0, form.attrs.Int("size") - 1);
  };
  op.values.derive = [](const Case& c) -> Attrs {
    const Ints all = AllIndices(c);
    return {{"size", all.empty() ? 0
                                 : std::clamp<int64_t>(std::ranges::max(all), 0,
                                                       std::ssize(all) - 1) +
                                       1}};
  };
  return Drawing(std::move(op), [](Draft& draft, const Shape&) {
    const int64_t rows = StitchedRows(draft.form.shapes);
    const int64_t repeats =
        draft.choices.Flag(0.4)
            ? draft.choices.UpTo(std::max<int64_t>(rows - 1, 0))
            : 0;
    return DrawInt(draft, "size", rows - repeats) <= rows;
  });
}

}  // namespace tc
