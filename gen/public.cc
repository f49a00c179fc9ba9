// The public generators: checks of their arguments, around the engine's own.
#include <tensorcheck/gen.h>

#include <algorithm>
#include <numeric>
#include <ostream>

#include "gen/attrs.h"
#include "gen/layouts.h"
#include "gen/recipe.h"
#include "gen/signature.h"
#include "gen/windows.h"
#include "tensor/contract.h"
#include "tensor/text.h"

namespace tc::gen {
namespace {

Ints RanksWithin(const Contract& contract, int least, int most) {
  CheckContract(contract);
  Ints ranks;
  for (int rank = std::max(least, contract.rank[0]);
       rank <= std::min(most, contract.rank[1]); ++rank) {
    ranks.push_back(rank);
  }
  if (ranks.empty()) Fail("the rank must be from ", least, " to ", most);
  return ranks;
}

void RequireRank(int64_t rank, int least) {
  if (rank < least || rank > kMaxRank) {
    Fail("the rank must be from ", least, " to ", kMaxRank, ", but is ", rank);
  }
}

Domain DomainOf(DType dtype, const Contract& contract) {
  CheckContract(contract);
  const Domain domain(dtype, contract, "x");
  if (domain.empty()) Fail("the contract allows no value of ", Name(dtype));
  return domain;
}

// count members in ascending order: whole numbers near 0 while they last.
std::vector<Scalar> DistinctValues(const Domain& domain, int64_t count) {
  const Format* format = Info(domain.dtype()).format;
  const Scalar exact = format ? PowerOfTwo(format->precision) : 0x1p64;
  const Scalar low = std::max(std::ceil(domain.low()), -exact);
  const Scalar high = std::min(std::floor(domain.high()), exact);
  std::vector<Scalar> values;
  if (high - low + 1 >= count) {
    values.resize(count);
    std::iota(values.begin(), values.end(),
              std::clamp<Scalar>(0, low, high - count + 1));
    return values;
  }
  // Every value in turn, from the top, which has the widest gaps.
  for (double value = domain.high();
       format && value >= domain.low() && std::ssize(values) < count;) {
    values.push_back(value);
    const double inward = value > 0 ? std::nextafter(value, 0.0) : value;
    value -= value == 0 ? std::max(domain.least_magnitude(), format->Ulp(0))
                        : format->Ulp(inward);
    if (std::abs(value) < domain.least_magnitude()) value = 0;
  }
  if (std::ssize(values) < count) {
    Fail("the contract allows fewer than ", count, " different values of ",
         Name(domain.dtype()));
  }
  std::ranges::reverse(values);
  return values;
}

}  // namespace

int64_t Integer(Choices& choices, int64_t least, int64_t most) {
  if (least > most) Fail("there is no integer from ", least, " to ", most);
  const uint64_t range = static_cast<uint64_t>(most) - least;
  const uint64_t above = choices.Draw(range, [&](Random& random) {
    return range == UINT64_MAX ? random.Next()
                               : Below(random.Next(), range + 1);
  });
  return static_cast<int64_t>(least + above);
}

Shape AnyShape(Choices& choices, const Contract& contract) {
  return BroadcastableShapes(choices, 1, contract)[0];
}

std::vector<Shape> BroadcastableShapes(Choices& choices, int count,
                                       const Contract& contract) {
  if (count < 1) Fail("the count of shapes must be 1 or more");
  const Ints allowed = RanksWithin(contract, 0, kMaxRank);
  const std::vector<Frame> frames = choices.Until([&] {
    const Ints ranks = contract.broadcast && count > 1
                           ? DrawBroadcastRanks(choices, allowed, count)
                           : Ints(count, DrawRank(choices, allowed));
    return DrawFrames(choices, BroadcastSignature(ranks), contract);
  });
  choices.NextSection();
  std::vector<Shape> shapes;
  shapes.reserve(frames.size());
  for (const Frame& frame : frames) {
    shapes.push_back(frame.shape);
    choices.origins()[frame.shape] = frame.origins;
  }
  return shapes;
}

int64_t Axis(Choices& choices, int rank) {
  RequireRank(rank, 1);
  return DrawAxis(choices, rank);
}

std::vector<int64_t> Axes(Choices& choices, int rank) {
  RequireRank(rank, 0);
  return DrawAxes(choices, rank);
}

std::vector<int64_t> Permutation(Choices& choices, int rank) {
  RequireRank(rank, 0);
  return DrawPermutation(choices, rank);
}

Slice SliceOf(Choices& choices, const Shape& shape, const Contract& contract) {
  CheckContract(contract);
  return choices.Until([&] { return DrawSlice(choices, shape, contract); });
}

WindowedDims Windows(Choices& choices, WindowKind kind,
                     const Contract& contract) {
  const Ints ranks = RanksWithin(contract, 3, 5);
  const auto attempt = [&] {
    return DrawWindows(choices, contract, kind, DrawRank(choices, ranks) - 2);
  };
  WindowedDims dims = choices.Until(attempt).dims;
  choices.NextSection();
  return dims;
}

Layout LayoutOf(Choices& choices, const Shape& shape,
                const Contract& contract) {
  CheckContract(contract);
  const Ints& order = LimitsOf(contract, "x").order;
  if (!order.empty() && order.size() != shape.size()) {
    Fail("the order ", ToText(order), " does not fit the shape ",
         ToText(shape));
  }
  Layout layout = DrawLayout(choices, shape, order, AllowedLayouts(contract));
  choices.NextSection();
  return layout;
}

Tensor EdgeValue(Choices& choices, DType dtype, const Contract& contract) {
  const std::vector<Scalar> edges = DomainOf(dtype, contract).EdgeValues({});
  Tensor tensor(dtype, {});
  for (int part = 0; part < PartCount(dtype); ++part) {
    WriteScalar(tensor, part, choices.OneOf(edges));
  }
  return tensor;
}

Tensor Values(Choices& choices, DType dtype, const Shape& shape,
              const Contract& contract) {
  Frame frame = FrameOf(shape);
  if (choices.origins().contains(shape)) {
    frame.origins = choices.origins()[shape];
  }
  CaseStyle style = DrawCaseStyle(choices, /*elementwise=*/false, 0);
  const Recipe recipe =
      DrawRecipe(choices, frame, DomainOf(dtype, contract), {}, style);
  choices.NextSection();
  Tensor tensor(dtype, shape);
  FillTensor(recipe, frame, tensor);
  return tensor;
}

Tensor UniqueValues(Choices& choices, DType dtype, const Shape& shape,
                    const Contract& contract) {
  Tensor tensor(dtype, shape);
  const Domain domain = DomainOf(dtype, contract);
  std::vector<Scalar> values = DistinctValues(domain, tensor.size());
  const bool shuffled = choices.Flag(0.9);
  Random random(choices.Seed());
  if (shuffled) random.Shuffle(values);
  const int parts = PartCount(dtype);
  for (int64_t i = 0; i < PartCount(tensor); ++i) {
    WriteScalar(tensor, i, values[i / parts]);
  }
  return tensor;
}

std::ostream& operator<<(std::ostream& out, const Slice& slice) {
  return out << "begin " << ToText(slice.begin) << ", end " << ToText(slice.end)
             << ", step " << ToText(slice.step);
}

std::ostream& operator<<(std::ostream& out, const WindowedDims& dims) {
  return out << ToText(dims.input) << " -> " << ToText(dims.output)
             << ": window " << ToText(dims.window) << ", strides "
             << ToText(dims.strides) << ", dilations " << ToText(dims.dilations)
             << ", " << dims.padding << " pads " << ToText(dims.pads_begin)
             << " and " << ToText(dims.pads_end) << ", groups " << dims.groups
             << (dims.ceil_mode ? ", ceil_mode" : "");
}

}  // namespace tc::gen
