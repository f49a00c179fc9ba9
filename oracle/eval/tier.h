// What a tier does with an output, written once for every arithmetic.
#ifndef ORACLE_EVAL_TIER_H_
#define ORACLE_EVAL_TIER_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "oracle/eval/evaluator.h"
#include "oracle/eval/grade.h"

namespace tc {

struct TierJudgement {
  int64_t unjudged = 0;
  Ints suspects;  // The worst comes first.
  Closest closest;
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

template <typename Arithmetic>
TierJudgement JudgeByTier(const Model& model, const Tensor& output,
                          bool finds_closest) {
  Evaluator evaluator(Arithmetic(model, {}), *model.root,
                      Demand::kEveryElement);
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
  ForEachBlock(evaluator, output.size(), [&](int64_t first, auto values) {
    Leftovers rest;
    if constexpr (requires { &Arithmetic::PassPlainlyRight; }) {
      arithmetic.PassPlainlyRight(
          values, output, first, finds_closest ? &fast.closest : nullptr, rest);
    } else {
      rest.AddRange(0, std::ssize(values));
    }
    for (const int64_t i : rest) look_at(first + i, values[i]);
  });
  return fast;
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
    mismatch.expectation = arithmetic.ExpectationOf(value);
    return mismatch;
  }
  return std::nullopt;
}

template <typename Arithmetic>
std::vector<ElementGrade> GradeEach(const Model& model, const Tensor& output) {
  Evaluator evaluator(Arithmetic(model, {}), *model.root,
                      Demand::kEveryElement);
  const Arithmetic& arithmetic = evaluator.arithmetic();
  OtherReadings<Arithmetic> others(model);
  std::vector<ElementGrade> all(output.size());
  ForEachValue(evaluator, output.size(), [&](int64_t i, const auto& value) {
    const Grade grade = arithmetic.GradeOf(value, output, i);
    if (grade == Grade::kWrong && others.Accepts(output, i)) return;
    all[i].grade = grade;
    const Mismatch error = arithmetic.MeasureOf(value, output, i);
    if (grade == Grade::kUnjudged || !std::isfinite(error.ulps)) return;
    // What is right only once it is rounded or flushed was allowed that much.
    const double allowed =
        std::max(error.allowed_ulps, grade == Grade::kRight ? error.ulps : 0);
    all[i] = {grade, static_cast<float>(error.ulps),
              static_cast<float>(allowed)};
  });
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
int64_t CountUnjudged(const Model& model, const Ints& indices) {
  Evaluator evaluator(Arithmetic(model, {}), *model.root,
                      Demand::kEveryElement);
  std::vector<typename Arithmetic::Value> values(indices.size());
  evaluator.Evaluate(Indices::Listed(indices.data(), std::ssize(indices)),
                     values.data());
  return std::ranges::count_if(values, [&](const auto& value) {
    return evaluator.arithmetic().IsUnjudged(value);
  });
}

// Each tier is compiled once, in a file of its own.
struct Tier {
  TierJudgement (*judge)(const Model&, const Tensor&, bool);
  std::optional<Mismatch> (*examine)(const Model&, const Tensor&, const Ints&);
  void (*compute)(const Model&, Tensor&);
  int64_t (*count_unjudged)(const Model&, const Ints&);
  std::vector<ElementGrade> (*grade)(const Model&, const Tensor&);
};

template <typename Arithmetic>
constexpr Tier TierOf() {
  return {JudgeByTier<Arithmetic>, Examine<Arithmetic>, Compute<Arithmetic>,
          CountUnjudged<Arithmetic>, GradeEach<Arithmetic>};
}

Tier DoubleTier(Kind numbers);
Tier LongDoubleTier(Kind numbers);
std::optional<Mismatch> ExaminePrecisely(const Model& model,
                                         const Tensor& output,
                                         const Ints& suspects);
Tensor EvaluatePrecisely(const Model& model, const Shape& shape);

}  // namespace tc

#endif  // ORACLE_EVAL_TIER_H_
