// Ops that move blocks of an image into its channels or its batch, and back.
#include <algorithm>

#include "gen/attrs.h"
#include "ops/common/arrays.h"
#include "ops/core/families.h"

namespace tc {
namespace {

// To [n, h, w, c], or back.
Expr ChannelsLast(const Expr& x, const Attrs& attrs, bool back = false) {
  if (!attrs.Flag("channels_first")) return x;
  return Transpose(x, back ? Ints{0, 3, 1, 2} : Ints{0, 2, 3, 1});
}

Op Depthwise(const char* name, bool to_space) {
  const auto formula = [to_space](const Inputs& in, const Attrs& attrs) {
    const Expr x = ChannelsLast(in[0], attrs);
    const int64_t r = attrs.Int("block_size");
    const int64_t n = x.dim(0);
    const int64_t h = to_space ? x.dim(1) : x.dim(1) / r;
    const int64_t w = to_space ? x.dim(2) : x.dim(2) / r;
    const int64_t c = to_space ? x.dim(3) / (r * r) : x.dim(3);
    const Shape blocks =
        Limited(to_space ? Shape{n, h, w, r, r, c} : Shape{n, h, r, w, r, c});
    const Shape shape =
        to_space ? Shape{n, h * r, w * r, c} : Shape{n, h, w, r * r * c};
    return ChannelsLast(
        Reshape(Transpose(Reshape(x, blocks), {0, 1, 3, 2, 4, 5}), shape),
        attrs, /*back=*/true);
  };
  Op op = Moving(name,
                 {{"block_size", AttrKind::kInt, {}, {2, 3, 4, 5}, 1, 4096},
                  FlagAttr("channels_first")},
                 formula, {4, 4});
  op.schema.dim_names = {"n", "c", "spatial"};
  op.shapes.signature = [to_space](const Form& form) {
    const int64_t r = form.attrs.Int("block_size");
    const Axes n = {{0, "n"}};
    const Axes c = {{.dim = 1, .name = "c", .factor = to_space ? r * r : 1}};
    Axes spatial = PlainAxes(2, 2, "spatial");
    for (Axis& axis : spatial) axis.factor = to_space ? 1 : r;
    return Signature{{form.attrs.Flag("channels_first") ? n + c + spatial
                                                        : n + spatial + c}};
  };
  return op;
}

// The attributes of an op with blocks along the axes 1, 2, ...
struct Blocks {
  Blocks(const Attrs& attrs, const std::string& margins, int rank)
      : sizes(Limited(attrs.List("block_shape"))),
        before(attrs.List(margins + "_begin")),
        after(attrs.List(margins + "_end")) {
    if (count() >= rank || before.size() != sizes.size() ||
        after.size() != sizes.size()) {
      Fail("block_shape and the ", margins,
           " must have one length, which is below the rank");
    }
  }

  int count() const { return static_cast<int>(sizes.size()); }

  // From [n, steps 1, size 1, steps 2, size 2, ..., rest] to [sizes..., n,
  // steps..., rest].
  Ints Order() const {
    Ints order;
    for (int i = 0; i < count(); ++i) order.push_back(2 * i + 2);
    order.push_back(0);
    for (int i = 0; i <= count(); ++i) order.push_back(2 * i + 1);
    return order;
  }

  // The first of those shapes, for an image of this one.
  Shape Interleaved(const Shape& image) const {
    Shape shape = {image[0]};
    for (int i = 0; i < count(); ++i)
      shape.insert(shape.end(), {image[i + 1] / sizes[i], sizes[i]});
    shape.push_back(ElementCount(std::span(image).subspan(count() + 1)));
    return Limited(shape);
  }

  Ints sizes;
  Ints before;
  Ints after;
};

Expr SpaceToBatch(const Inputs& in, const Attrs& attrs) {
  const Blocks blocks(attrs, "pads", in[0].rank());
  Expr x = in[0];
  Shape shape = x.shape();
  for (int i = 0; i < blocks.count(); ++i) {
    const int64_t padded = blocks.before[i] + x.dim(i + 1) + blocks.after[i];
    if (padded % blocks.sizes[i] != 0)
      Fail("padded, axis ", i + 1, " has ", padded,
           ", which is no multiple of ", blocks.sizes[i]);
    Limited(Replacing(x.shape(), i + 1, {padded}));
    Ints sources = Iota(x.dim(i + 1));
    sources.insert(sources.begin(), blocks.before[i], kOutside);
    sources.resize(padded, kOutside);
    x = Take(x, i + 1, sources);
    shape[0] *= blocks.sizes[i];
    shape[i + 1] = padded / blocks.sizes[i];
  }
  return Reshape(
      Transpose(Reshape(x, blocks.Interleaved(x.shape())), blocks.Order()),
      shape);
}

Expr BatchToSpace(const Inputs& in, const Attrs& attrs) {
  const Blocks blocks(attrs, "crops", in[0].rank());
  Shape image = in[0].shape();
  image[0] /= ElementCount(blocks.sizes);
  for (int i = 0; i < blocks.count(); ++i) image[i + 1] *= blocks.sizes[i];
  const Expr apart =
      Reshape(in[0], Pick(blocks.Interleaved(Limited(image)), blocks.Order()));
  Expr y = Reshape(Transpose(apart, InversePermutation(blocks.Order())), image);
  for (int i = 0; i < blocks.count(); ++i) {
    if (blocks.before[i] + blocks.after[i] > image[i + 1])
      Fail("it crops more than the ", image[i + 1], " of axis ", i + 1);
    y = Slice(y, i + 1, blocks.before[i], image[i + 1] - blocks.after[i]);
  }
  return y;
}

// Raises the last pads until whole blocks fit.
void FitPads(Form& form, int64_t /*groups*/) {
  const Ints& sizes = form.attrs.List("block_shape");
  Ints before = form.attrs.List("pads_begin");
  Ints after = form.attrs.List("pads_end");
  before.resize(sizes.size());
  after.resize(sizes.size());
  for (int i = 0; i < std::min<int64_t>(std::ssize(sizes), form.rank() - 1);
       ++i) {
    const int64_t rest =
        (before[i] + form.shapes[0][i + 1] + after[i]) % sizes[i];
    after[i] += after[i] >= rest ? -rest : sizes[i] - rest;
  }
  form.attrs["pads_begin"] = before;
  form.attrs["pads_end"] = after;
}

Op Batchwise(const char* name, bool to_space) {
  const char* begin = to_space ? "crops_begin" : "pads_begin";
  const char* end = to_space ? "crops_end" : "pads_end";
  Op op =
      Moving(name, {ListAttr("block_shape", 1), ListAttr(begin), ListAttr(end)},
             to_space ? BatchToSpace : SpaceToBatch, {2, kMaxRank});
  op.schema.dim_names = {"n"};
  op.shapes.signature = [to_space](const Form& form) {
    Axes axes = PlainAxes(form.rank());
    axes[0].name = std::string("n");
    if (to_space)
      axes[0].factor =
          std::min(Volume(form.attrs.List("block_shape")), kElementLimit);
    return Signature{{axes}};
  };
  op.shapes.draw = [=](Draft& draft) {
    Choices& choices = draft.choices;
    const int rank = DrawRank(choices, draft.ranks);
    Ints sizes(1 + choices.UpTo(std::min(rank - 2, 3)));
    for (int64_t& size : sizes)
      size = 1 + static_cast<int64_t>(choices.Weighted({15, 50, 25, 10}));
    Ints margins(DrawInts(draft, "block_shape", sizes).size());
    for (const char* side : {begin, end}) {
      for (int64_t& margin : margins)
        margin = static_cast<int64_t>(choices.Weighted({60, 20, 10, 6, 4}));
      DrawInts(draft, side, margins);
    }
    draft.form.shapes = {Shape(rank, 1)};
    Frames frames = DrawAttrsAndFrames(draft);
    if (!frames || to_space || Listed(draft.contract, end) != nullptr)
      return frames;
    draft.form.shapes = {(*frames)[0].shape};
    FitPads(draft.form, 1);
    return frames;
  };
  if (!to_space) op.shapes.adapt = FitPads;
  return op;
}

}  // namespace

std::vector<Op> BlockOps() {
  return {
      Depthwise("space_to_depth", false)
          .Means("[n, h r, w r, c] to [n, h, w, r r c], where r is "
                 "`block_size`; Chainer's has `channels_first`",
                 "tf:SpaceToDepth chainer:space2depth"),
      Depthwise("depth_to_space", true)
          .Means("the inverse of `space_to_depth`",
                 "tf:DepthToSpace chainer:depth2space"),
      Batchwise("space_to_batch", false)
          .Means("pads the axes after the first with zeros, and moves each "
                 "place in a block to the front of the batch",
                 "tf:SpaceToBatch tf:SpaceToBatchND"),
      Batchwise("batch_to_space", true)
          .Means("the inverse of `space_to_batch`",
                 "tf:BatchToSpace tf:BatchToSpaceND"),
  };
}

}  // namespace tc
