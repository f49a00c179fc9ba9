// What a tier does with an output, written once for every arithmetic.
#ifndef ORACLE_EVAL_TIER_H_
#define ORACLE_EVAL_TIER_H_

#include <any>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "oracle/eval/evaluator.h"
#include "oracle/eval/grade.h"

namespace tc {

// Which elements of a large output to judge.
struct Selection {
  Demand demand;
  std::function<Indices()> next_block;  // With no index once there are no more.
};

struct TierJudgement {
  int64_t looked_at = 0;
  Sensitivity sensitivity;  // Only of a Selection.
  int64_t unjudged = 0;
  Ints suspects;  // The worst comes first.
  Closest closest;
  LeastErrors least_errors;  // Found with the closest.
};

// Calls visit(first index, values) for each block.
template <typename Arithmetic, typename Visit>
void ForEachBlock(Evaluator<Arithmetic>& evaluator, int64_t size, Visit visit) {
  using Value = typename Arithmetic::Value;
  const Scratch<Value> values(std::min(size, kBlock));
  for (int64_t begin = 0; begin < size; begin += kBlock) {
    const int64_t count = std::min(size - begin, kBlock);
    evaluator.Evaluate(Indices::Range(begin, count), values.data);
    visit(begin, std::span<const Value>(values.data, count));
  }
}

// Calls visit(index, value) for each element.
template <typename Arithmetic, typename Visit>
void ForEachValue(Evaluator<Arithmetic>& evaluator, int64_t size, Visit visit) {
  ForEachBlock(evaluator, size, [&](int64_t index, auto values) {
    for (const auto& value : values) visit(index++, value);
  });
}

// Whether one of the other readings of the inputs makes an element right.
template <typename Arithmetic>
class OtherReadings {
 public:
  explicit OtherReadings(const Model& model) : model_(model) {}

  bool Accepts(const Tensor& output, int64_t index) {
    for (size_t i = 1; i < model_.readings.size(); ++i) {
      if (evaluators_.size() < i) {
        evaluators_.emplace_back(Arithmetic(model_, model_.readings[i]),
                                 *model_.root, Demand::kFewElements);
      }
      auto& evaluator = evaluators_[i - 1];
      typename Arithmetic::Value value;
      evaluator.Evaluate(Indices::Range(index, 1), &value);
      if (evaluator.arithmetic().GradeOf(value, output, index) !=
          Grade::kWrong) {
        return true;
      }
    }
    return false;
  }

 private:
  const Model& model_;
  std::deque<Evaluator<Arithmetic>> evaluators_;
};

// Notes whether 0, and twice the value, would be wrong in its place.
template <typename Arithmetic>
void TrySpoiling(const Arithmetic& arithmetic,
                 const typename Arithmetic::Value& value, DType dtype,
                 Sensitivity& sensitivity) {
  using enum Sensitivity::Seen;
  for (const auto& [seen, factor] :
       {std::pair(&sensitivity.zeros, 0), std::pair(&sensitivity.doubled, 2)}) {
    if (*seen == kCaught) continue;
    Tensor one(dtype, {});
    arithmetic.Store(value, one, 0);
    if (!MultiplyElement(one, factor)) continue;
    *seen =
        arithmetic.GradeOf(value, one, 0) == Grade::kWrong ? kCaught : kPassed;
  }
}

template <typename Arithmetic>
void NoteLeastErrors(const Model& model, const Arithmetic& arithmetic,
                     const Indices& block,
                     const typename Arithmetic::Value* values,
                     LeastErrors& least) {
  if constexpr (requires { &Arithmetic::NoteLeastErrors; }) {
    if (!Is(model.output, kInexact)) return;
    const Ints& ends = model.root->output_ends;
    size_t output = 0;
    for (int64_t i = 0; i < block.count;) {
      while (output + 1 < ends.size() && block[i] >= ends[output]) ++output;
      int64_t end = output + 1 < ends.size() ? i + 1 : block.count;
      while (end < block.count && block[end] < ends[output]) ++end;
      arithmetic.NoteLeastErrors({values + i, values + end}, least.of(output));
      i = end;
    }
  }
}

// Gives each element's value, for JudgeByTier to take as known.
template <typename Arithmetic>
std::any Bound(const Model& model, std::vector<bool>& is_unjudged) {
  Evaluator evaluator(Arithmetic(model, {}), *model.root,
                      Demand::kEveryElement);
  std::vector<typename Arithmetic::Value> values;
  values.reserve(model.root->size);
  is_unjudged.reserve(model.root->size);
  ForEachValue(evaluator, model.root->size, [&](int64_t, const auto& value) {
    values.push_back(value);
    is_unjudged.push_back(evaluator.arithmetic().IsUnjudged(value));
  });
  return values;
}

template <typename Arithmetic>
TierJudgement JudgeByTier(const Model& model, const Tensor& output,
                          bool finds_closest, const Selection* selection,
                          const std::any* known) {
  Evaluator evaluator(Arithmetic(model, {}), *model.root,
                      selection ? selection->demand : Demand::kEveryElement);
  const Arithmetic& arithmetic = evaluator.arithmetic();
  std::optional<OtherReadings<Arithmetic>> others;
  TierJudgement fast;
  double worst = 0;
  const auto look_at = [&](int64_t i, const auto& value) {
    const Grade grade = arithmetic.GradeOf(value, output, i);
    if (grade == Grade::kRight) {
      if (finds_closest) arithmetic.Approach(value, output, i, fast.closest);
      return;
    }
    if (grade == Grade::kUnjudged) {
      ++fast.unjudged;
      return;
    }
    if (!others) others.emplace(model);
    if (others->Accepts(output, i)) return;
    fast.suspects.push_back(i);
    const double excess = arithmetic.MeasureOf(value, output, i).excess;
    if (excess > worst) {
      worst = excess;
      std::swap(fast.suspects.front(), fast.suspects.back());
    }
  };
  // More would say no more, and each is slow.
  constexpr size_t kMostSuspects = 1 << 20;
  using Value = typename Arithmetic::Value;
  const Scratch<Value> values(std::min(output.size(), kBlock));
  for (int64_t blocks = 0; fast.suspects.size() < kMostSuspects; ++blocks) {
    const Indices block =
        selection
            ? selection->next_block()
            : Indices::Range(fast.looked_at,
                             std::min(output.size() - fast.looked_at, kBlock));
    if (block.count == 0) break;
    if (known != nullptr) {
      std::copy_n(
          &std::any_cast<const std::vector<Value>&>(*known)[block.begin],
          block.count, values.data);
    } else {
      evaluator.Evaluate(block, values.data);
    }
    fast.looked_at += block.count;
    Leftovers rest;
    if constexpr (requires { &Arithmetic::PassPlainlyRight; }) {
      arithmetic.PassPlainlyRight(values.data, output, block,
                                  finds_closest ? &fast.closest : nullptr,
                                  rest);
    } else {
      rest.AddRange(0, block.count);
    }
    for (const int64_t i : rest) look_at(block[i], values.data[i]);
    // The elements of one step are all much alike.
    if (finds_closest && (!model.one_step || blocks < 8))
      NoteLeastErrors(model, arithmetic, block, values.data, fast.least_errors);
    for (int64_t i = blocks % 16; selection && i < block.count;
         i += blocks < 64 ? 16 : kBlock)
      TrySpoiling(arithmetic, values.data[i], output.dtype(), fast.sensitivity);
  }
  return fast;
}

// A bound may be lopsided, and a message is to give the side that was passed.
template <typename Value>
Value SideFacing(Value allowed, const Tensor& output, int64_t i) {
  if constexpr (requires { allowed.low; }) {
    const Scalar got = ReadScalar(output, i);
    const auto exact = static_cast<Scalar>(allowed.value);
    if (got < exact && allowed.low < allowed.value)
      allowed.high = allowed.value;
    if (got > exact && allowed.high > allowed.value)
      allowed.low = allowed.value;
  }
  return allowed;
}

// The first of the suspects that is wrong in this arithmetic.
template <typename Arithmetic>
std::optional<Mismatch> Examine(const Model& model, const Tensor& output,
                                const Ints& suspects) {
  Evaluator evaluator(Arithmetic(model, {}), *model.root, Demand::kFewElements);
  const Arithmetic& arithmetic = evaluator.arithmetic();
  OtherReadings<Arithmetic> others(model);
  for (int64_t i : suspects) {
    typename Arithmetic::Value value;
    evaluator.Evaluate(Indices::Range(i, 1), &value);
    if (arithmetic.GradeOf(value, output, i) != Grade::kWrong ||
        others.Accepts(output, i)) {
      continue;
    }
    Mismatch mismatch = arithmetic.MeasureOf(value, output, i);
    mismatch.index = i;
    mismatch.expectation =
        arithmetic.ExpectationOf(SideFacing(value, output, i));
    return mismatch;
  }
  return std::nullopt;
}

template <typename Arithmetic>
std::vector<ElementGrade> GradeEach(const Model& model, const Tensor& output,
                                    const Ints* some) {
  Evaluator evaluator(Arithmetic(model, {}), *model.root,
                      some ? Demand::kSample : Demand::kEveryElement);
  const Arithmetic& arithmetic = evaluator.arithmetic();
  OtherReadings<Arithmetic> others(model);
  std::vector<ElementGrade> all(some ? some->size() : output.size());
  const Scratch<typename Arithmetic::Value> values(kBlock);
  for (int64_t first = 0; first < std::ssize(all); first += kBlock) {
    const int64_t count = std::min(std::ssize(all) - first, kBlock);
    const Indices block = some ? Indices::Listed(some->data() + first, count)
                               : Indices::Range(first, count);
    evaluator.Evaluate(block, values.data);
    for (int64_t k = 0; k < count; ++k) {
      const Grade grade = arithmetic.GradeOf(values.data[k], output, block[k]);
      if (grade == Grade::kWrong && others.Accepts(output, block[k])) continue;
      all[first + k].grade = grade;
      const Mismatch error =
          arithmetic.MeasureOf(values.data[k], output, block[k]);
      if (grade == Grade::kUnjudged || !std::isfinite(error.ulps)) continue;
      // What is right only once it is rounded or flushed was allowed that much.
      const double allowed =
          std::max(error.allowed_ulps, grade == Grade::kRight ? error.ulps : 0);
      all[first + k] = {grade, static_cast<float>(error.ulps),
                        static_cast<float>(allowed)};
    }
  }
  return all;
}

template <typename Arithmetic>
void Compute(const Model& model, Tensor& result) {
  Evaluator evaluator(Arithmetic(model, {}), *model.root,
                      Demand::kEveryElement);
  ForEachValue(evaluator, result.size(), [&](int64_t i, const auto& value) {
    evaluator.arithmetic().Store(value, result, i);
  });
}

template <typename Arithmetic>
int64_t CountUnjudged(const Model& model, const Ints& indices, Demand demand) {
  Evaluator evaluator(Arithmetic(model, {}), *model.root, demand);
  std::vector<typename Arithmetic::Value> values(indices.size());
  evaluator.Evaluate(Indices::Listed(indices.data(), std::ssize(indices)),
                     values.data());
  return std::ranges::count_if(values, [&](const auto& value) {
    return evaluator.arithmetic().IsUnjudged(value);
  });
}

template <typename Arithmetic>
double LooseShare(const Model& model, const Ints& indices, Demand demand) {
  double loose = 0;
  double all = 0;
  if constexpr (requires { &Arithmetic::IsLoose; }) {
    Evaluator evaluator(Arithmetic(model, {}), *model.root, demand);
    std::vector<typename Arithmetic::Value> values(indices.size());
    evaluator.Evaluate(Indices::Listed(indices.data(), std::ssize(indices)),
                       values.data());
    for (const auto& value : values) {
      const std::optional<bool> is_loose =
          evaluator.arithmetic().IsLoose(value);
      loose += is_loose.value_or(false);
      all += is_loose.has_value();
    }
  }
  return loose / std::max(all, 1.0);
}

// Each tier is compiled once, in a file of its own.
struct Tier {
  TierJudgement (*judge)(const Model&, const Tensor&, bool, const Selection*,
                         const std::any*);
  std::any (*bound)(const Model&, std::vector<bool>&);
  std::optional<Mismatch> (*examine)(const Model&, const Tensor&, const Ints&);
  void (*compute)(const Model&, Tensor&);
  int64_t (*count_unjudged)(const Model&, const Ints&, Demand);
  double (*loose_share)(const Model&, const Ints&, Demand);
  std::vector<ElementGrade> (*grade)(const Model&, const Tensor&, const Ints*);
};

template <typename Arithmetic>
constexpr Tier TierOf() {
  return {JudgeByTier<Arithmetic>,   Bound<Arithmetic>,
          Examine<Arithmetic>,       Compute<Arithmetic>,
          CountUnjudged<Arithmetic>, LooseShare<Arithmetic>,
          GradeEach<Arithmetic>};
}

Tier DoubleTier(Kind numbers);
Tier LongDoubleTier(Kind numbers);
std::optional<Mismatch> ExaminePrecisely(const Model& model,
                                         const Tensor& output,
                                         const Ints& suspects);
Tensor EvaluatePrecisely(const Model& model, const Shape& shape);

}  // namespace tc

#endif  // ORACLE_EVAL_TIER_H_
