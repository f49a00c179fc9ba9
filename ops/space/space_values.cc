// The part of CaseSpace that gives a case its values.
#include <algorithm>

#include "base/work_meter.h"
#include "gen/sharp_values.h"
#include "gen/structure/draws.h"
#include "ops/space/space.h"
#include "oracle/bundle.h"
#include "oracle/estimate.h"
#include "tensor/contract.h"
#include "tensor/layout.h"

namespace tc {
namespace {

// Most functions are smooth on one of these.
constexpr Range kOrdinaryRanges[] = {{-4, 4}, {0, 0.75}, {1.25, 4}};

// By a sample of the output elements. A small case passes as it is.
bool IsMostlyJudged(const Op& op, const Contract& contract, const Case& c,
                    Prediction& prediction) {
  prediction = {};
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
  sample.reserve(runs * kRunLength);
  for (int64_t run = 0; run < runs; ++run) {
    const int64_t first = random.Between(0, total - 1);
    for (int64_t i = 0; i < kRunLength; ++i)
      sample.push_back((first + i) % total);
  }
  int64_t unjudged = 0;
  const Temporaries temporaries;
  std::vector<Expr> references = ReferencesOf(op, c);
  // To ask would take as long as to judge.
  if (is_large && !GainsFromSampling(references)) return true;
  // Of few elements, all cost little more than a sample, and serve to judge it.
  constexpr int64_t kMostPredicted = 2048;
  const bool predicts = total <= kMostPredicted &&
                        c.InputElements() <= 8 * kMostPredicted && !is_large;
  std::vector<Bundle> bundles = Bundled(references, dtypes);
  for (Bundle& bundle : bundles) {
    const int64_t size = ElementCount(bundle.joined.shape());
    const auto end = std::partition(sample.begin(), sample.end(),
                                    [&](int64_t i) { return i < size; });
    if (predicts) {
      const Bounds& bounds = bundle.bounds.emplace(
          BoundsOf(bundle.joined, contract, bundle.dtype));
      unjudged += std::count_if(sample.begin(), end, [&](int64_t i) {
        return bounds.is_unjudged[i];
      });
    } else {
      std::sort(sample.begin(), end);
      unjudged += UnjudgedAmong(bundle.joined, contract, bundle.dtype,
                                Ints(sample.begin(), end), is_large);
    }
    sample.erase(sample.begin(), end);
    for (int64_t& index : sample) index -= size;
  }
  if (unjudged > runs * kRunLength / 20) return false;
  if (!is_large)
    prediction = {&contract, c.inputs.data(), std::move(references),
                  std::move(bundles)};
  return true;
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

// In a pool, a value that is not finite is poison, and goes where none is read.
Domain ToFillFrom(const Op& op, size_t input, Domain domain) {
  for (const Structure& structure : op.values.structures) {
    if (std::ranges::count(structure.pools, input) > 0) domain.KeepFinite();
  }
  return domain;
}

}  // namespace

bool CaseSpace::DrawValues(Choices& choices, Case& c) const {
  std::vector<Frame> frames;
  frames.reserve(c.inputs.size());
  for (const Tensor& input : c.inputs) frames.push_back(FrameOf(input.shape()));
  Prediction unused;
  return Fill(choices, FormOf(c), frames, c, unused) != Filled::kInvalid;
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

CaseSpace::Filled CaseSpace::Fill(Choices& choices, const Form& form,
                                  const std::vector<Frame>& frames, Case& c,
                                  Prediction& prediction) const {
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
    // Past this, the step of its 8 bits may overflow f16.
    if (LimitsOf(contract_, op_->schema.operand(i, c.inputs.size()).name)
            .int8_block)
      hints.safe_magnitude = std::min(hints.safe_magnitude, 64 * kF16.max);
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
    Domain& whole = domains.emplace_back(DomainOf(form, i));
    if (contract_.values == "ordinary") whole.KeepOrdinary();
    const Domain domain = ToFillFrom(*op_, i, whole);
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
  DrawStructures(choices, op_->values.structures, domains, contract_.empty,
                 c.inputs);
  const auto poison = [&] {
    for (const Structure& structure : op_->values.structures)
      PoisonUnusedSlots(structure, domains, c.inputs);
  };
  const auto steer = [&] {
    op_->values.steer(c, domains);
    for (Tensor& input : c.inputs) RepeatAlongExpandedAxes(input);
  };
  if (op_->values.steer && !style.unsafe) steer();
  if (!Repair(c)) return Filled::kInvalid;
  poison();
  // A long sum in a narrow format may overflow, or lose all its digits.
  const bool is_probed =
      op_->values.probed || (!op_->schema.elementwise && !op_->judging.check &&
                             !accumulate.Holds(kF32));
  if (!is_probed || IsMostlyJudged(*op_, contract_, c, prediction))
    return Filled::kWell;
  for (const Range& range : kOrdinaryRanges) {
    for (const auto& [i, recipe] : recipes) {
      if (!Is(form.dtypes[i], kInexact)) continue;
      FillTensor(WithOrdinaryValues(recipe, range, i), frames[i], c.inputs[i]);
      RepeatAlongExpandedAxes(c.inputs[i]);
    }
    if (op_->values.steer) steer();
    poison();
    if (IsMostlyJudged(*op_, contract_, c, prediction))
      return Filled::kOrdinary;
  }
  return Filled::kUnjudged;
}

}  // namespace tc
