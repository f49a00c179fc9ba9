// Ops that order values. Equal values leave several right answers, so these
// check an answer instead of predicting it.
#include "ops/reduce/ordering.h"

#include <algorithm>
#include <bit>
#include <boost/sort/pdqsort/pdqsort.hpp>

#include "base/errors.h"
#include "base/work_meter.h"
#include "gen/attrs.h"
#include "gen/extent_set.h"
#include "ops/common/lines.h"
#include "ops/core/families.h"
#include "ops/core/parts.h"
#include "oracle/estimate.h"
#include "oracle/grad/compounds.h"
#include "tensor/text.h"

namespace tc {
namespace {

constexpr uint64_t kNanKey = UINT64_MAX;
constexpr uint64_t kMiddleKey = uint64_t{1} << 63;

// Orders as the value does, with the two zeros equal and NaN greatest.
uint64_t RealKey(double value) {
  if (std::isnan(value)) return kNanKey;
  const uint64_t size = std::bit_cast<uint64_t>(std::abs(value));
  return value < 0 ? kMiddleKey - size : kMiddleKey + size;
}

// Magnitudes below `least` count as 0.
uint64_t Key(const Tensor& x, int64_t i, double least = 0) {
  if (Is(x.dtype(), kFloat)) {
    const double value = ReadPart(x, i);
    return RealKey(std::abs(value) < least ? 0 : value);
  }
  return static_cast<uint64_t>(ReadInteger(x, i)) +
         (Is(x.dtype(), kSigned) ? kMiddleKey : 0);
}

double FlushLimit(const Tensor& x, const Contract& contract) {
  const bool flushes = contract.subnormals == "flush" && Is(x.dtype(), kFloat);
  return flushes ? Info(x.dtype()).format->min_normal() : 0;
}

// Whether an output holds an input's element, rounded if its dtype is narrower.
bool Holds(const Tensor& y, int64_t at, const Tensor& x, int64_t i,
           double least) {
  if (!Is(y.dtype(), kFloat)) {
    return ReadInteger(y, at) == Wrap(ReadInteger(x, i), y.dtype());
  }
  const double wanted = Info(y.dtype()).format->Round(x[i]);
  return Key(y, at, least) == RealKey(std::abs(wanted) < least ? 0 : wanted);
}

WrongElement Wrong(size_t output, int64_t index, std::string expectation) {
  return {output,
          {.index = index,
           .ulps = kInfinity,
           .excess = kInfinity,
           .expectation = std::move(expectation)}};
}

// The shape with this extent along axis.
Shape WithExtent(Shape shape, int64_t axis, int64_t extent) {
  shape[axis] = extent;
  return shape;
}

// The flat indices into x that places stand for.
Ints Sources(const Tensor& x, int64_t axis, const Tensor& places) {
  Ints strides = DenseStrides(x.shape());
  const int64_t along = std::exchange(strides[axis], 0);
  Ints sources(places.size());
  ForEachOffset(places.shape(), strides, [&](int64_t i, int64_t start) {
    sources[i] = start + LoadAs<int64_t>(places, i) * along;
  });
  return sources;
}

Expr Sorted(const Expr& input, int64_t axis, bool descending) {
  const Tensor& x = Given(input);
  // The order and the ties, and the keys that are sorted.
  ExpectTable(3 * x.size());
  const Ints order =
      Sources(x, axis, SortedPlaces(x, axis, x.shape()[axis], descending));
  // A kernel that flushes takes the subnormals for equal.
  const double least = FlushLimit(x, {.subnormals = "flush"});
  const Lines lines(x.shape(), axis);
  Ints ties = Iota(x.size());
  for (int64_t i = 0; i < x.size(); ++i) {
    const int64_t before = i - lines.stride;
    if (i / lines.stride % lines.length > 0 &&
        Key(x, order[i], least) == Key(x, order[before], least)) {
      ties[i] = ties[before];
    }
  }
  return Reshape(Reordered(Reshape(input, {x.size()}), order, ties), x.shape());
}

std::optional<WrongElement> CheckSorted(const Tensor& x, int64_t axis,
                                        bool descending,
                                        const Contract& contract,
                                        const Tensor& y) {
  const Ints sources =
      Sources(x, axis, SortedPlaces(x, axis, y.shape()[axis], descending));
  const double least = FlushLimit(x, contract);
  for (int64_t i = 0; i < y.size(); ++i) {
    if (Holds(y, i, x, sources[i], least)) continue;
    return Wrong(0, i, "the exact result is " + ElementText(x, sources[i]));
  }
  return std::nullopt;
}

Op Sort() {
  return {
      .name = "sort",
      .schema = {.kinds = kReals | kBool,
                 .attrs = {AxisAttr(), FlagAttr("descending")},
                 .ranks = {1, kMaxRank}},
      .shapes = {.signature = Elementwise},
      .judging = {.reference = Single([](const Inputs& in, const Attrs& attrs) {
                    return Sorted(in[0], attrs.Int("axis"),
                                  attrs.Flag("descending"));
                  }),
                  .check =
                      [](const Case& c, const Contract& contract,
                         const std::vector<Tensor>& outputs) {
                        return CheckSorted(c.inputs[0], c.attrs.Int("axis"),
                                           c.attrs.Flag("descending"), contract,
                                           outputs[0]);
                      },
                  .selects = true}};
}

std::optional<WrongElement> CheckTopK(const Case& c, const Contract& contract,
                                      const std::vector<Tensor>& outputs) {
  const Tensor& x = c.inputs[0];
  const Tensor& values = outputs[0];
  if (auto wrong = CheckSorted(x, x.rank() - 1, true, contract, values))
    return wrong;
  const int64_t n = x.shape().back();
  const int64_t k = c.attrs.Int("k");
  const double least = FlushLimit(x, contract);
  std::vector<bool> taken(x.size());
  for (int64_t i = 0; i < values.size(); ++i) {
    const Int128 place = ReadInteger(outputs[1], i);
    if (place < 0 || place >= n) {
      return Wrong(1, i, absl::StrCat("the axis has ", n, " elements"));
    }
    const int64_t source = i / k * n + static_cast<int64_t>(place);
    if (taken[source]) return Wrong(1, i, "that index came already");
    taken[source] = true;
    if (!Holds(values, i, x, source, least)) {
      return Wrong(1, i,
                   absl::StrCat("that element is ", ElementText(x, source),
                                ", not ", ElementText(values, i)));
    }
  }
  return std::nullopt;
}

Frames DrawTopK(Draft& draft) {
  DimLimits listed = {.min = !draft.contract.empty};
  if (const std::vector<Attr>* values = Listed(draft.contract, "k")) {
    for (const Attr& k : *values)
      listed.in.push_back(std::get<int64_t>(k.value));
  }
  const ExtentSet allowed =
      LimitsUnder(draft.contract, "k").Intersect(ExtentSet(listed));
  if (allowed.empty()) return std::nullopt;
  draft.form.shapes = {Shape(DrawRank(draft.choices, draft.ranks), 1)};
  Signature signature = draft.op.shapes.signature(draft.form);
  signature.inputs[0].back().least = allowed.At(0);
  Frames frames = DrawFrames(draft.choices, signature, draft.contract);
  if (!frames) return frames;
  const int64_t n = (*frames)[0].shape.back();
  const int64_t last = allowed.CountUpTo(n) - 1;
  draft.form.attrs["k"] =
      allowed.At(draft.choices.Draw(last, [&](Random& random) {
        const int64_t any = allowed.CountUpTo(allowed.Sample(random, 1, n)) - 1;
        const int64_t least = allowed.CountUpTo(allowed.Nearest(1)) - 1;
        return random.Chance(0.04) ? 0
                                   : random.OneOf({least, last, any, any, any});
      }));
  return frames;
}

Op TopK() {
  return {
      .name = "top_k",
      .schema = {.kinds = kReals,
                 .outputs = {{"values"}, {"indices", Role::kIndices}},
                 .attrs = {{"k", AttrKind::kInt}},
                 .dim_names = {"n", "k"},
                 .ranks = {1, kMaxRank},
                 .output_dtypes =
                     [](const Form&, DType data) {
                       return std::vector{data, i64};
                     }},
      .shapes = {.signature =
                     [](const Form& form) {
                       Signature signature = Elementwise(form);
                       signature.inputs[0].back().name = "n";
                       signature.outputs[0].back().estimated = true;
                       return signature;
                     },
                 .draw = DrawTopK,
                 .output_shapes =
                     [](const Form& form) {
                       const int64_t k = form.attrs.Int("k");
                       const int64_t n = form.shapes[0].back();
                       if (k > n)
                         Fail("k is ", k, ", but the last axis has ", n);
                       return std::vector(
                           2, WithExtent(form.shapes[0], form.rank() - 1, k));
                     },
                 .adapt =
                     [](Form& form, int64_t) {
                       form.attrs["k"] =
                           std::min(form.attrs.Int("k"), form.shapes[0].back());
                     }},
      .judging = {.reference =
                      [](const Inputs& in, const Attrs& attrs) {
                        const int axis = in[0].rank() - 1;
                        const int64_t k = attrs.Int("k");
                        return std::vector{
                            Slice(Sorted(in[0], axis, true), axis, 0, k),
                            Literal(SortedPlaces(Given(in[0]), axis, k, true))};
                      },
                  .check = CheckTopK,
                  .selects = true}};
}

// The better an element is, the greater this is. A NaN is best either way.
uint64_t Merit(const Tensor& x, int64_t i, bool greatest, double least = 0) {
  const uint64_t key = Key(x, i, least);
  return greatest || (key == kNanKey && Is(x.dtype(), kFloat)) ? key : ~key;
}

int64_t FirstBest(const Tensor& x, const Lines& lines, int64_t line,
                  bool greatest) {
  const int64_t start = lines.Start(line);
  int64_t best = 0;
  uint64_t best_merit = 0;
  for (int64_t i = 0; i < lines.length; ++i) {
    const uint64_t merit = Merit(x, start + i * lines.stride, greatest);
    if (merit > best_merit) best = i, best_merit = merit;
  }
  return best;
}

// Whether the element at place wins if each subnormal is flushed as suits it.
bool MayWin(const Tensor& x, const Lines& lines, int64_t line, int64_t place,
            bool greatest, double least) {
  const auto merits = [&](int64_t i) -> std::pair<uint64_t, uint64_t> {
    const int64_t at = lines.Start(line) + i * lines.stride;
    return std::minmax({Merit(x, at, greatest), Merit(x, at, greatest, least)});
  };
  const uint64_t own = merits(place).second;
  for (int64_t i = 0; i < lines.length; ++i) {
    const uint64_t other = merits(i).first;
    if (other > own || (other == own && i < place)) return false;
  }
  return true;
}

Op ArgExtreme(const char* name, bool greatest) {
  const auto reference = [greatest](const Inputs& in, const Attrs& attrs) {
    const Tensor& x = Given(in[0]);
    const Lines lines(x.shape(), attrs.Int("axis"));
    Tensor places(i64, WithExtent(x.shape(), attrs.Int("axis"), 1));
    for (int64_t line = 0; line < lines.count; ++line) {
      StoreAs(places, line, FirstBest(x, lines, line, greatest));
    }
    return Squeezed(Literal(std::move(places)), attrs);
  };
  const auto check =
      [greatest](
          const Case& c, const Contract& contract,
          const std::vector<Tensor>& outputs) -> std::optional<WrongElement> {
    const Tensor& x = c.inputs[0];
    const Lines lines(x.shape(), c.attrs.Int("axis"));
    for (int64_t line = 0; line < lines.count; ++line) {
      const int64_t best = FirstBest(x, lines, line, greatest);
      const Int128 got = ReadInteger(outputs[0], line);
      if (got == Wrap(best, outputs[0].dtype()) ||
          (got >= 0 && got < lines.length &&
           MayWin(x, lines, line, static_cast<int64_t>(got), greatest,
                  FlushLimit(x, contract)))) {
        continue;
      }
      return Wrong(0, line, absl::StrCat("the exact result is ", best));
    }
    return std::nullopt;
  };
  return {.name = name,
          .schema = {.kinds = kReals | kBool,
                     .outputs = {{"y", Role::kIndices}},
                     .attrs = {AxisAttr(), FlagAttr("keepdims")},
                     .ranks = {1, kMaxRank},
                     .output_dtypes = [](const Form&,
                                         DType) { return std::vector{i64}; }},
          .shapes = {.signature =
                         [](const Form& form) {
                           Signature signature = Reducing(form);
                           signature.inputs[0][form.attrs.Int("axis")].least =
                               1;
                           return signature;
                         }},
          .judging = {.reference = Single(reference), .check = check}};
}

}  // namespace

Tensor SortedPlaces(const Tensor& x, int64_t axis, int64_t count,
                    bool descending) {
  Tensor places(i64, WithExtent(x.shape(), axis, count));
  if (places.size() == 0) return places;
  const Lines from(x.shape(), axis);
  const Lines to(places.shape(), axis);
  constexpr double kStepsToCompare = 6;
  Spend(kStepsToCompare * (static_cast<double>(x.size()) +
                           static_cast<double>(places.size()) *
                               std::log2(static_cast<double>(count))));
  // A key above its place, so that two are compared with no branch.
  std::vector<unsigned __int128> keys(from.length);
  for (int64_t line = 0; line < from.count; ++line) {
    const int64_t start = from.Start(line);
    for (int64_t i = 0; i < from.length; ++i) {
      const uint64_t key = Key(x, start + i * from.stride);
      keys[i] =
          static_cast<unsigned __int128>(descending ? ~key : key) << 64 | i;
    }
    if (count < from.length)
      std::nth_element(keys.begin(), keys.begin() + count - 1, keys.end());
    boost::sort::pdqsort_branchless(keys.begin(), keys.begin() + count);
    for (int64_t i = 0, first = to.Start(line); i < count; ++i) {
      StoreAs(places, first + i * to.stride, static_cast<int64_t>(keys[i]));
    }
  }
  return places;
}

std::vector<Op> OrderingOps() {
  return {
      Sort().Means("the values; NaN is greatest, and the zeros are equal"),
      TopK().Means("along the last axis, n: values in descending order, and "
                   "i64 indices; NaN is greatest; any of equals",
                   "tf.math:top_k"),
      ArgExtreme("argmax", true)
          .Means("i64: the first NaN, else the first of equals; the axis is "
                 "not empty",
                 "tf:ArgMax tf.math:argmax chainer:argmax"),
      ArgExtreme("argmin", false)
          .Means("as `argmax`", "tf:ArgMin tf.math:argmin chainer:argmin"),
  };
}

}  // namespace tc
