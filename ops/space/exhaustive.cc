#include "ops/space/exhaustive.h"

#include <algorithm>

namespace tc {
namespace {

// Long enough to hide a call's cost, and short enough to stay in the cache.
constexpr int64_t kRunLength = 1 << 15;

Case Drawn(const CaseSpace& space, DType dtype, uint64_t seed, int64_t size) {
  Choices choices(seed, size);
  return space.Draw(choices, dtype);
}

// A plain case of that shape with c's attributes and first value, if the
// contract allows one.
std::optional<Case> InShape(const CaseSpace& space, const Case& c,
                            const Shape& shape) {
  const Tensor& x = c.inputs[0];
  if (x.size() == 0) return std::nullopt;
  Case other = {c.op, c.attrs, {Tensor(x.dtype(), shape)}};
  const Scalar value = ReadScalar(x, 0);
  for (int64_t i = 0; i < other.inputs[0].size(); ++i)
    WriteScalar(other.inputs[0], i, value);
  if (space.Complete(other)) return std::nullopt;
  return other;
}

Shape ShapeOfRuns(const CaseSpace& space, DType dtype, int64_t patterns) {
  const int64_t wanted =
      std::min({kRunLength, patterns, space.contract().max_elements});
  Shape best = {0};
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const Case c = Drawn(space, dtype, seed, wanted);
    Shape line(c.inputs[0].rank(), 1);
    if (!line.empty()) line.back() = wanted;
    if (!line.empty() && InShape(space, c, line)) return line;
    if (c.inputs[0].size() > ElementCount(best)) best = c.inputs[0].shape();
  }
  if (ElementCount(best) == 0) Fail("its contract allows no elements");
  return best;
}

enum class Allowed : uint8_t { kNone, kSome, kAll };

// Of a run of patterns of 32 bits. Those of one sign are in order of magnitude,
// with the NaNs last, so the ends mostly speak for all.
Allowed AllowedAmong(const Domain& domain, int64_t begin, int64_t count) {
  if (Info(domain.dtype()).bytes != 4) return Allowed::kSome;
  Tensor ends(domain.dtype(), {2});
  WriteInteger(ends, 0, begin);
  WriteInteger(ends, 1, begin + count - 1);
  const double first = ends[0];
  const double last = ends[1];
  if (std::isnan(first) && std::isnan(last))
    return domain.Contains(first) ? Allowed::kAll : Allowed::kNone;
  if (first == 0 || std::signbit(first) != std::signbit(last) ||
      !std::isfinite(first) || !std::isfinite(last)) {
    return Allowed::kSome;
  }
  if (std::max(first, last) < domain.low() ||
      std::min(first, last) > domain.high())
    return Allowed::kNone;
  return domain.ContainsAll(ends) ? Allowed::kAll : Allowed::kSome;
}

}  // namespace

std::optional<std::string> ExhaustiveCases::Obstacle(const CaseSpace& space,
                                                     DType dtype) {
  const Op& op = space.op();
  if (!op.schema.elementwise || op.schema.operands.size() != 1 ||
      op.schema.variadic())
    return "--exhaustive is for elementwise ops of one input";
  const DType own = Drawn(space, dtype, 0, 1).inputs[0].dtype();
  if (Info(own).bytes > 4)
    return absl::StrCat(Name(own), " has too many values for --exhaustive");
  return std::nullopt;
}

ExhaustiveCases::ExhaustiveCases(const CaseSpace& space, DType dtype)
    : space_(space),
      patterns_(
          int64_t{1} << Width(Drawn(space, dtype, 0, 1).inputs[0].dtype())) {
  const Shape shape = ShapeOfRuns(space, dtype, patterns_);
  runs_ = (patterns_ - 1) / ElementCount(shape) + 1;
  // Attributes are drawn from short lists, so this meets each setting.
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    const Case c = Drawn(space, dtype, seed, 1);
    if (std::ranges::count(settings_, c.attrs, &Case::attrs) > 0) continue;
    if (auto setting = InShape(space, c, shape))
      settings_.push_back(*std::move(setting));
  }
}

ExhaustiveCases::Part ExhaustiveCases::PartAt(int64_t index) const {
  const Case& setting = settings_[index / runs_];
  const int64_t length = setting.inputs[0].size();
  const int64_t first = index % runs_ * length;
  const int64_t count = std::min(length, patterns_ - first);
  const Domain domain = space_.DomainOf(FormOf(setting), 0);
  const Allowed allowed = AllowedAmong(domain, first, count);
  if (allowed == Allowed::kNone) return {};
  Part part = {setting};
  Tensor& x = part.subject.inputs[0];
  for (int64_t i = 0; i < count; ++i) WriteInteger(x, i, first + i);
  const int64_t bytes = Info(x.dtype()).bytes;
  const auto copy = [&](int64_t from, int64_t to) {
    std::memmove(x.data() + to * bytes, x.data() + from * bytes, bytes);
  };
  if (allowed == Allowed::kAll) {
    part.values = count;
  } else {
    for (int64_t i = 0; i < count; ++i) {
      if (domain.Contains(ReadScalar(x, i))) copy(i, part.values++);
    }
  }
  if (part.values == 0) return part;
  for (int64_t i = part.values; i < x.size(); ++i) copy(part.values - 1, i);
  if (!space_.Repair(part.subject)) part.values = 0;
  return part;
}

}  // namespace tc
