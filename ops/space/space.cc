// The half of CaseSpace that draws.
#include "ops/space/space.h"

#include <algorithm>
#include <numeric>

#include "base/work_meter.h"
#include "gen/layouts.h"
#include "gen/sharp_values.h"
#include "ops/core/parts.h"
#include "oracle/bundle.h"
#include "oracle/estimate.h"
#include "tensor/contract.h"
#include "tensor/layout.h"
#include "tensor/text.h"

namespace tc {
namespace {

// Most functions are smooth on one of these.
constexpr Range kOrdinaryRanges[] = {{-4, 4}, {0, 0.75}, {1.25, 4}};

// By a sample of the output elements. A small case passes as it is.
bool IsMostlyJudged(const Op& op, const Contract& contract, const Case& c) {
  const bool is_large = IsLarge(op, c);
  const int64_t runs = is_large ? 8 : 32;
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
  for (int64_t run = 0; run < runs; ++run) {
    const int64_t first = random.Between(0, total - 1);
    for (int64_t i = 0; i < kRunLength; ++i)
      sample.push_back((first + i) % total);
  }
  std::ranges::sort(sample);
  int64_t unjudged = 0;
  const Temporaries temporaries;
  const std::vector<Expr> references = ReferencesOf(op, c);
  // To ask would take as long as to judge.
  if (is_large && !GainsFromSampling(references)) return true;
  for (const Bundle& bundle : Bundled(references, dtypes)) {
    const int64_t size = ElementCount(bundle.joined.shape());
    const auto end = std::ranges::lower_bound(sample, size);
    unjudged += UnjudgedAmong(bundle.joined, contract, bundle.dtype,
                              Ints(sample.begin(), end), is_large);
    sample.erase(sample.begin(), end);
    for (int64_t& index : sample) index -= size;
  }
  return unjudged <= runs * kRunLength / 20;
}

// The one that is sparse or uneven. It is mostly the last of the large ones, as
// attention's values are.
size_t DrawOutstandingInput(const Op& op, Choices& choices, const Case& c) {
  const int64_t most =
      std::ranges::max_element(c.inputs, {}, &Tensor::size)->size();
  Ints inputs = Iota(std::ssize(c.inputs));
  std::erase_if(inputs, [&](int64_t i) {
    return !op.schema.operand(i, c.inputs.size()).is_data() ||
           256 * c.inputs[i].size() < most;
  });
  if (inputs.empty()) return 0;
  return choices.Flag(0.6) ? inputs.back() : choices.OneOf(inputs);
}

void AimForCost(const Op& op, Choices& choices) {
  const int cost = op.judging.cost;
  if (cost == 1) return;
  choices.AimAt(std::min<int64_t>(choices.size(), kOrdinaryElements / cost));
  // A large case is sampled, so only a very costly op needs smaller ones.
  constexpr int kBearableCost = 8;
  if (choices.scale() && cost > kBearableCost)
    choices.scale()->elements =
        choices.scale()->elements * kBearableCost / cost + 1;
}

// How many values each input stores. Past the limit, the largest ones repeat.
Ints StoredCounts(const std::vector<Shape>& shapes) {
  // Longer than any row of a model. Each is a prime number of pages, so that
  // memory can repeat with it, and yet no power of two is a multiple of it.
  constexpr int64_t kPages[] = {67, 71, 73, 79, 83, 89, 97};
  Ints counts;
  for (const Shape& shape : shapes) counts.push_back(ElementCount(shape));
  for (size_t done = 0;
       done < shapes.size() &&
       std::reduce(counts.begin(), counts.end()) > kElementLimit;
       ++done) {
    const auto largest = std::ranges::max_element(counts);
    *largest = std::min(
        *largest,
        4096 * kPages[(largest - counts.begin()) % std::ssize(kPages)]);
  }
  return counts;
}

}  // namespace

CaseSpace::CaseSpace(const Op& op, Contract contract)
    : op_(&op), contract_(std::move(contract)) {
  FitContractToOp();
  if (op.is_stored) return;
  for (DType dtype : contract_.dtypes) FindLeastCase(dtype);
}

void CaseSpace::FindLeastCase(DType dtype) {
  std::string obstacle;
  const WorkMeter meter("finding a case that meets the contract");
  for (Choices choices : {Choices(0, 1), Choices(0, Scale{.elements = 1})}) {
    try {
      const Skeleton found = choices.Until(
          [&] { return DrawSkeleton(choices, dtype, &obstacle); });
      const CaseSize size = SizeOf(*op_, found.form, found.outputs);
      least_ = size;
      // An ordinary draw may be a few times the least.
      if (!size.is_large() || choices.scale()) return;
    } catch (const Error&) {
      meter.ThrowIfRefused();
    }
  }
  if (least_.largest > 0) return;
  Fail("no case can meet the contract for ", Name(dtype), ": ",
       !obstacle.empty() ? "in the last try, " + obstacle
       : NamesMaxElements(contract_)
           ? absl::StrCat("its rank, attrs, dims and empty leave no shape "
                          "within its max_elements, ",
                          WithCommas(contract_.max_elements))
           : absl::StrCat("its rank, attrs, dims and empty leave no shape "
                          "within the limit of ",
                          WithCommas(MostSpan(contract_)), " elements"));
}

int64_t CaseSpace::LimitFor(Choices& choices) const {
  if (!choices.scale()) return MostOrdinaryElements(contract_);
  // Attributes may make an output larger than the inputs that were aimed at.
  const int64_t aim = choices.scale()->elements;
  if ((aim == 1 && least_.largest == 0) || choices.scale()->listed >= 0 ||
      choices.scale()->proportions == Proportions::kOfExamples)
    return kShapeLimit;
  return std::max({std::min(4 * aim, kElementLimit), aim, 2 * least_.largest});
}

std::optional<CaseSpace::Outline> CaseSpace::OutlineOf(Choices choices,
                                                       DType dtype) const {
  const WorkMeter meter("drawing a large case");
  try {
    AimForCost(*op_, choices);
    const Skeleton found =
        choices.Until([&] { return DrawSkeleton(choices, dtype, nullptr); });
    const Ints stored = StoredCounts(found.form.shapes);
    Outline outline = {SizeOf(*op_, found.form, found.outputs), 0,
                       ExtentsText(*op_, found.form)};
    for (size_t i = 0; i < stored.size(); ++i)
      outline.stored_bytes +=
          static_cast<double>(stored[i] * Info(found.form.dtypes[i]).bytes);
    return outline;
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::optional<CaseSpace::Skeleton> CaseSpace::DrawSkeleton(
    Choices& choices, DType dtype, std::string* obstacle) const {
  static const Ints kOfImages = {4};
  const bool wants_images =
      choices.scale() && choices.scale()->is_of_planes() &&
      std::ranges::count(op_->schema.dim_names, "spatial") > 0 &&
      std::ranges::count(ranks_, 4) > 0;
  Draft draft = {*op_, contract_, choices, wants_images ? kOfImages : ranks_};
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
    const int64_t limit = LimitFor(choices);
    for (const Shape& shape : form.shapes) RequireWithin(limit, shape);
    std::vector<Output> outputs = CheckedOutputs(form, dtype);
    for (const Output& y : outputs) RequireWithin(limit, y.shape);
    return Skeleton{std::move(form), *std::move(frames), std::move(outputs)};
  } catch (const Error& error) {
    if (obstacle != nullptr) *obstacle = error.what();
    return std::nullopt;
  }
}

Case CaseSpace::Draw(Choices& choices, DType dtype, bool* redrawn) const {
  if (is_large_only() && !choices.scale() &&
      least_.largest > MostOrdinaryElements(contract_))
    choices.scale() = Scale{.elements = 1};
  // Some shapes defeat any values, as a long line of fp8 is all ties.
  int tries_left = choices.random() != nullptr && !choices.scale() ? 4 : 1;
  int large_tries_left = 4;
  AimForCost(*op_, choices);
  return choices.Until([&]() -> std::optional<Case> {
    Case c;
    const Filled filled = DrawOnce(choices, dtype, c);
    if (filled == Filled::kInvalid) {
      if (choices.scale() && --large_tries_left == 0)
        throw TooLarge("no values were found that are valid at that size");
      return std::nullopt;
    }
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
  const Ints stored = StoredCounts(form.shapes);
  for (size_t i = 0; i < form.shapes.size(); ++i) {
    c.inputs.emplace_back(form.dtypes[i], form.shapes[i], stored[i]);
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
  // A change of a value that repeats may undo another.
  if (op_->values.rule.empty() &&
      !(op_->values.repair && std::ranges::any_of(c.inputs, &Tensor::repeats)))
    return true;
  for (Tensor& input : c.inputs) RepeatAlongExpandedAxes(input);
  Derive(*op_, c);
  return !Complete(c);
}

void CaseSpace::DrawLayouts(Choices& choices, Case& c) const {
  choices.NextSection();
  // Fast paths need every tensor plain at once, which chance would make rare.
  unsigned allowed = choices.Flag(0.75) ? layouts_ : 0;
  // Its gaps would take more memory than its elements.
  if (choices.scale() && choices.scale()->elements > kElementLimit / 4)
    allowed &= kUnaligned;
  c.in_place = choices.Flag(0.25) && CanWorkInPlace(c);
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    choices.NextSection();
    const bool is_written =
        (c.in_place && i == 0) || op_->schema.MayChange(i, c.inputs.size());
    unsigned kinds = is_written ? allowed & OutputKinds(allowed) : allowed;
    // It is an input all the same.
    if (is_written && !c.in_place) kinds = allowed & ~kExpanded;
    if (op_->schema.operand(i, c.inputs.size()).stays_plain) kinds = 0;
    if (c.inputs[i].repeats()) kinds &= kUnaligned;
    c.inputs[i].layout() =
        DrawLayout(choices, c.inputs[i].shape(), InputOrder(c, i), kinds);
  }
  for (size_t i = 0; i < c.outputs.size(); ++i) {
    choices.NextSection();
    c.outputs[i].layout = DrawLayout(choices, c.outputs[i].shape,
                                     OutputOrder(i), OutputKinds(allowed));
  }
  if (choices.scale() && choices.scale()->span > 0) SpreadRows(choices, c);
  if (c.in_place) c.outputs[0].layout = c.inputs[0].layout();
  // Only there does a read of one element too many trap. One of the common
  // offsets stands for it, since a new choice would shift all stored ones.
  constexpr int64_t kOffsetForPages = 2;
  if (c.inputs[0].layout().offset == kOffsetForPages) EndAtPages(c);
}

void CaseSpace::SpreadRows(Choices& choices, Case& c) const {
  const int64_t span = choices.scale()->span;
  if (span > MostSpan(contract_)) return;
  c.in_place = false;
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    Tensor& x = c.inputs[i];
    if (op_->schema.operand(i, c.inputs.size()).stays_plain) continue;
    SpreadOut(choices, x.shape(), InputOrder(c, i), layouts_, span, x.layout());
  }
  for (size_t i = 0; i < c.outputs.size(); ++i) {
    Output& y = c.outputs[i];
    SpreadOut(choices, y.shape, OutputOrder(i), OutputKinds(layouts_), span,
              y.layout);
  }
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
  CaseStyle style =
      DrawCaseStyle(choices, op_->schema.elementwise,
                    choices.scale() ? 0 : std::min(0.3, allowance / size));
  const size_t outstanding =
      choices.scale() ? DrawOutstandingInput(*op_, choices, c) : 0;
  const Format& accumulate = AccumulateFormat(contract_, form.dtypes);
  const bool is_sharp = choices.is_sharp() && HasSharpValues(*op_);
  std::vector<Hints> all_hints;
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    Hints& hints = all_hints.emplace_back(
        op_->values.hints ? op_->values.hints(form, i, accumulate) : Hints());
    if (Is(form.dtypes[i], kComplex)) hints.safe_specials = 0;
    if (!Is(form.dtypes[i], kInexact) || !contract_.needless_overflow)
      hints.safe_magnitude = kInfinity;
  }
  std::optional<SharpValues> sharp;
  // Squares that fit may have a sum that does not.
  const bool nears_overflow = is_sharp && !contract_.needless_overflow &&
                              !choices.scale() && choices.Flag(0.5);
  if (is_sharp && !nears_overflow) {
    const bool cancels =
        choices.scale() ? choices.scale()->values == LargeValues::kCancelling
                        : choices.Flag(0.1);
    sharp.emplace(choices.Seed(), frames, all_hints, accumulate, cancels);
    style = {};
  }
  std::vector<Domain> domains;
  std::vector<std::pair<size_t, Recipe>> recipes;
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    Domain& domain = domains.emplace_back(DomainOf(form, i));
    if (contract_.values == "ordinary") domain.KeepOrdinary();
    // Only an empty tensor can have an empty domain.
    if (domain.empty()) continue;
    const Hints& hints = all_hints[i];
    Recipe recipe = DrawRecipe(choices, frames[i], domain, hints, style);
    if (choices.scale())
      recipe = WithLargeValues(std::move(recipe), choices, frames[i],
                               i == outstanding);
    if (nears_overflow && Is(form.dtypes[i], kInexact)) {
      const double most = std::ldexp(std::sqrt(accumulate.max),
                                     -static_cast<int>(choices.UpTo(8)));
      recipe = WithOrdinaryValues(std::move(recipe), {-most, most}, i);
    }
    recipes.emplace_back(i, std::move(recipe));
    if (!sharp || !sharp->Fill(i, domain, hints, c.inputs[i]))
      FillTensor(recipes.back().second, frames[i], c.inputs[i]);
    RepeatAlongExpandedAxes(c.inputs[i]);
  }
  const auto steer = [&] {
    op_->values.steer(c, domains);
    for (Tensor& input : c.inputs) RepeatAlongExpandedAxes(input);
  };
  if (op_->values.steer && !style.unsafe) steer();
  if (!Repair(c)) return Filled::kInvalid;
  // A long sum in a narrow format may overflow, or lose all its digits.
  const bool is_probed =
      op_->values.probed || (!op_->schema.elementwise && !op_->judging.check &&
                             !accumulate.Holds(kF32));
  if (!is_probed || IsMostlyJudged(*op_, contract_, c)) return Filled::kWell;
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
  if (index % 59 == 58) return kOrdinaryElements;
  if (index % 41 == 40) return 290'000;
  if (index % 15 == 14) return index % 2 == 0 ? 145'000 : 72'000;
  if (index % 8 == 7) return index % 16 == 7 ? 36'000 : 9'000;
  if (index % 4 == 2) return index % 8 == 2 ? 4'500 : 1'150;
  return index % 2 == 1 ? 300 : 48;
}

}  // namespace tc
