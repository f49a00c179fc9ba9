// The half of CaseSpace that draws.
#include "ops/space/space.h"

#include <algorithm>

#include "base/work_meter.h"
#include "gen/layouts.h"
#include "ops/core/parts.h"
#include "oracle/bundle.h"
#include "tensor/contract.h"
#include "tensor/layout.h"

namespace tc {
namespace {

// Most functions are smooth on one of these.
constexpr Range kOrdinaryRanges[] = {{-4, 4}, {0, 0.75}, {1.25, 4}};

// By a sample of the output elements. A small case passes as it is.
bool IsMostlyJudged(const Op& op, const Contract& contract, const Case& c) {
  constexpr int64_t kRuns = 32;
  constexpr int64_t kRunLength = 4;
  int64_t total = 0;
  std::vector<DType> dtypes;
  for (const Output& output : c.outputs) {
    total += ElementCount(output.shape);
    dtypes.push_back(*output.dtype);
  }
  const auto is_small = [&](const Tensor& x) {
    return x.size() < op.values.least_probed;
  };
  if (total == 0 || (total < op.values.least_probed &&
                     std::ranges::all_of(c.inputs, is_small)))
    return true;
  Random random(total);
  Ints sample;
  for (int64_t run = 0; run < kRuns; ++run) {
    const int64_t first = random.Between(0, total - 1);
    for (int64_t i = 0; i < kRunLength; ++i)
      sample.push_back((first + i) % total);
  }
  std::ranges::sort(sample);
  int64_t unjudged = 0;
  const Temporaries temporaries;
  for (const Bundle& bundle : Bundled(ReferencesOf(op, c), dtypes)) {
    const int64_t size = ElementCount(bundle.joined.shape());
    const auto end = std::ranges::lower_bound(sample, size);
    unjudged += UnjudgedAmong(bundle.joined, contract, bundle.dtype,
                              Ints(sample.begin(), end));
    sample.erase(sample.begin(), end);
    for (int64_t& index : sample) index -= size;
  }
  return unjudged <= kRuns * kRunLength / 20;
}

}  // namespace

CaseSpace::CaseSpace(const Op& op, Contract contract)
    : op_(&op), contract_(std::move(contract)) {
  FitContractToOp();
  for (DType dtype : contract_.dtypes) {
    Choices choices(0, 1);
    std::string obstacle;
    const WorkMeter meter("finding a case that meets the contract");
    try {
      choices.Until([&] { return DrawSkeleton(choices, dtype, &obstacle); });
    } catch (const Error& error) {
      meter.ThrowIfRefused();
      Fail(error.what(), " for ", Name(dtype), ": ",
           obstacle.empty() ? "its rank, attrs, dims, empty and max_elements "
                              "leave no shape"
                            : "in the last try, " + obstacle);
    }
  }
}

std::optional<CaseSpace::Skeleton> CaseSpace::DrawSkeleton(
    Choices& choices, DType dtype, std::string* obstacle) const {
  Draft draft = {*op_, contract_, choices, ranks_};
  Frames frames =
      op_->shapes.draw ? op_->shapes.draw(draft) : DrawRegular(draft);
  if (!frames) return std::nullopt;
  Form& form = draft.form;
  form.shapes.clear();
  for (const Frame& frame : *frames) form.shapes.push_back(frame.shape);
  for (size_t i = 0; i < form.shapes.size(); ++i) {
    form.dtypes.push_back(InputDType(form, i, dtype));
  }
  try {
    std::vector<Output> outputs = CheckedOutputs(form, dtype);
    return Skeleton{std::move(form), *std::move(frames), std::move(outputs)};
  } catch (const Error& error) {
    if (obstacle != nullptr) *obstacle = error.what();
    return std::nullopt;
  }
}

Case CaseSpace::Draw(Choices& choices, DType dtype, bool* redrawn) const {
  // Some shapes defeat any values, as a long line of fp8 is all ties.
  int tries_left = choices.random() != nullptr ? 4 : 1;
  if (op_->judging.cost > 1)
    choices.AimAt(
        std::min<int64_t>(choices.size(), (1 << 20) / op_->judging.cost));
  return choices.Until([&]() -> std::optional<Case> {
    Case c;
    const Filled filled = DrawOnce(choices, dtype, c);
    if (filled == Filled::kInvalid) return std::nullopt;
    if (filled != Filled::kWell && redrawn != nullptr) *redrawn = true;
    if (filled != Filled::kUnjudged || --tries_left == 0) return c;
    choices.AimAt(std::min(choices.size(), c.InputElements()) / 8 + 1);
    return std::nullopt;
  });
}

CaseSpace::Filled CaseSpace::DrawOnce(Choices& choices, DType dtype,
                                      Case& c) const {
  Skeleton skeleton =
      choices.Until([&] { return DrawSkeleton(choices, dtype, nullptr); });
  const Form& form = skeleton.form;
  c = {.op = op_->name,
       .attrs = form.attrs,
       .outputs = std::move(skeleton.outputs)};
  for (size_t i = 0; i < form.shapes.size(); ++i) {
    c.inputs.emplace_back(form.dtypes[i], form.shapes[i]);
  }
  DrawLayouts(choices, c);
  return Fill(choices, form, skeleton.frames, c);
}

bool CaseSpace::DrawValues(Choices& choices, Case& c) const {
  std::vector<Frame> frames;
  frames.reserve(c.inputs.size());
  for (const Tensor& input : c.inputs) frames.push_back(FrameOf(input.shape()));
  return Fill(choices, FormOf(c), frames, c) != Filled::kInvalid;
}

bool CaseSpace::Repair(Case& c) const {
  if (op_->values.repair) op_->values.repair(c);
  if (op_->values.rule.empty()) return true;
  for (Tensor& input : c.inputs) RepeatAlongExpandedAxes(input);
  Derive(*op_, c);
  return !Complete(c);
}

void CaseSpace::DrawLayouts(Choices& choices, Case& c) const {
  choices.NextSection();
  // Fast paths need every tensor plain at once, which chance would make rare.
  const unsigned allowed = choices.Flag(0.75) ? layouts_ : 0;
  c.in_place = choices.Flag(0.25) && CanWorkInPlace(c);
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    choices.NextSection();
    const unsigned kinds =
        c.in_place && i == 0 ? allowed & OutputKinds(allowed) : allowed;
    c.inputs[i].layout() =
        DrawLayout(choices, c.inputs[i].shape(), InputOrder(c, i), kinds);
  }
  for (size_t i = 0; i < c.outputs.size(); ++i) {
    choices.NextSection();
    c.outputs[i].layout = DrawLayout(choices, c.outputs[i].shape,
                                     OutputOrder(i), OutputKinds(allowed));
  }
  if (c.in_place) c.outputs[0].layout = c.inputs[0].layout();
  // Only there does a read of one element too many trap. One of the common
  // offsets stands for it, since a new choice would shift all stored ones.
  constexpr int64_t kOffsetForPages = 2;
  if (c.inputs[0].layout().offset == kOffsetForPages) EndAtPages(c);
}

void CaseSpace::EndAtPages(Case& c) const {
  const auto move = [](const Shape& shape, DType dtype, const Ints& order,
                       int64_t spare_bytes, Layout& layout) {
    const int64_t bytes = Info(dtype).bytes;
    const int64_t period = kAlignment / bytes;
    const int64_t end = ReachOf(shape, StridesOf(shape, layout, order)).end +
                        (spare_bytes + bytes - 1) / bytes;
    layout.offset = (period - end % period) % period;
  };
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    Tensor& x = c.inputs[i];
    move(x.shape(), x.dtype(), InputOrder(c, i), contract_.overread,
         x.layout());
  }
  for (size_t i = 0; i < c.outputs.size(); ++i) {
    Output& y = c.outputs[i];
    move(y.shape, *y.dtype, OutputOrder(i), 0, y.layout);
  }
  if (c.in_place) c.outputs[0].layout = c.inputs[0].layout();
}

CaseSpace::Filled CaseSpace::Fill(Choices& choices, const Form& form,
                                  const std::vector<Frame>& frames,
                                  Case& c) const {
  choices.NextSection();
  // The chance falls with size, so that few elements in all go unjudged.
  const auto size = static_cast<double>(
      std::max(Volume(c.outputs[0].shape), Volume(form.shapes[0])));
  const double allowance = 8 + static_cast<double>(std::min<int64_t>(
                                   contract_.max_elements, 1 << 20)) /
                                   4096;
  CaseStyle style = DrawCaseStyle(choices, op_->schema.elementwise,
                                  std::min(0.3, allowance / size));
  const Format& accumulate = AccumulateFormat(contract_, form.dtypes);
  std::vector<Domain> domains;
  std::vector<std::pair<size_t, Recipe>> recipes;
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    const Domain& domain = domains.emplace_back(DomainOf(form, i));
    // Only an empty tensor can have an empty domain.
    if (domain.empty()) continue;
    Hints hints =
        op_->values.hints ? op_->values.hints(form, i, accumulate) : Hints();
    if (Is(form.dtypes[i], kComplex)) hints.safe_specials = 0;
    if (!Is(form.dtypes[i], kInexact)) hints.safe_magnitude = kInfinity;
    recipes.emplace_back(i,
                         DrawRecipe(choices, frames[i], domain, hints, style));
    FillTensor(recipes.back().second, frames[i], c.inputs[i]);
    RepeatAlongExpandedAxes(c.inputs[i]);
  }
  const auto steer = [&] {
    op_->values.steer(c, domains);
    for (Tensor& input : c.inputs) RepeatAlongExpandedAxes(input);
  };
  if (op_->values.steer && !style.unsafe) steer();
  if (!Repair(c)) return Filled::kInvalid;
  if (!op_->values.probed || IsMostlyJudged(*op_, contract_, c))
    return Filled::kWell;
  for (const Range& range : kOrdinaryRanges) {
    for (const auto& [i, recipe] : recipes) {
      if (!Is(form.dtypes[i], kInexact)) continue;
      FillTensor(WithOrdinaryValues(recipe, range, i), frames[i], c.inputs[i]);
      RepeatAlongExpandedAxes(c.inputs[i]);
    }
    if (op_->values.steer) steer();
    if (IsMostlyJudged(*op_, contract_, c)) return Filled::kOrdinary;
  }
  return Filled::kUnjudged;
}

int64_t SizeOfCase(int64_t index) {
  if (index < 20) return 8 + 2 * index;
  // Each is a little over a power of two, where kernels change their method.
  if (index % 236 == 235)
    return kElementLimit;  // All that the contract allows.
  if (index % 59 == 58) return 1 << 20;
  if (index % 41 == 40) return 290'000;
  if (index % 15 == 14) return index % 2 == 0 ? 145'000 : 72'000;
  if (index % 8 == 7) return index % 16 == 7 ? 36'000 : 9'000;
  if (index % 4 == 2) return index % 8 == 2 ? 4'500 : 1'150;
  return index % 2 == 1 ? 300 : 48;
}

}  // namespace tc
