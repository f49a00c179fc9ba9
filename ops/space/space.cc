// The part of CaseSpace that draws forms and whole cases.
#include "ops/space/space.h"

#include <algorithm>
#include <numeric>

#include "base/work_meter.h"
#include "ops/core/parts.h"
#include "tensor/contract.h"
#include "tensor/text.h"

namespace tc {
namespace {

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

Case CaseSpace::Draw(Choices& choices, DType dtype, DrawNotes* notes) const {
  if (is_large_only() && !choices.scale() &&
      least_.largest > MostOrdinaryElements(contract_))
    choices.scale() = Scale{.elements = 1};
  // Some shapes defeat any values, as a long line of fp8 is all ties.
  int tries_left = choices.random() != nullptr && !choices.scale() ? 4 : 1;
  int large_tries_left = 4;
  AimForCost(*op_, choices);
  return choices.Until([&]() -> std::optional<Case> {
    Case c;
    Prediction prediction;
    const Filled filled = DrawOnce(choices, dtype, c, prediction);
    if (filled == Filled::kInvalid) {
      if (choices.scale() && --large_tries_left == 0)
        throw TooLarge("no values were found that are valid at that size");
      return std::nullopt;
    }
    if (notes != nullptr)
      *notes = {notes->redrawn || filled != Filled::kWell,
                std::move(prediction)};
    if (filled != Filled::kUnjudged || --tries_left == 0) return c;
    choices.AimAt(std::min(choices.size(), c.InputElements()) / 8 + 1);
    return std::nullopt;
  });
}

CaseSpace::Filled CaseSpace::DrawOnce(Choices& choices, DType dtype, Case& c,
                                      Prediction& prediction) const {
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
  return Fill(choices, form, skeleton.frames, c, prediction);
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
