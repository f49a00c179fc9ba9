// What a tier does with an output, written once for every arithmetic.
#ifndef ORACLE_TIER_H_
#define ORACLE_TIER_H_

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "oracle/evaluator.h"
#include "oracle/grade.h"

namespace tc {

struct Screening {
  int64_t unjudged = 0;
  Ints suspects;  // The worst comes first.
  Closest closest;
};

// Calls visit(index, value) for each element.
template <typename Arithmetic, typename Visit>
void ForEachValue(Evaluator<Arithmetic>& evaluator, int64_t size, Visit visit) {
  std::vector<typename Arithmetic::Value> values(std::min(size, kBlock));
  for (int64_t begin = 0; begin < size; begin += kBlock) {
    const int64_t count = std::min(size - begin, kBlock);
    evaluator.Evaluate(Indices::Range(begin, count), values.data());
    for (int64_t i = 0; i < count; ++i) visit(begin + i, values[i]);
  }
}

// Whether one of the other readings of the inputs makes an element right.
template <typename Arithmetic>
class SecondOpinion {
 public:
  explicit SecondOpinion(const Model& model) : model_(model) {}

  bool Acquits(const Tensor& output, int64_t index) {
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
Screening Screen(const Model& model, const Tensor& output, bool finds_closest) {
  Evaluator evaluator(Arithmetic(model, {}), *model.root,
                      Demand::kEveryElement);
  const Arithmetic& arithmetic = evaluator.arithmetic();
  std::optional<SecondOpinion<Arithmetic>> others;
  Screening screening;
  double worst = 0;
  ForEachValue(evaluator, output.size(), [&](int64_t i, const auto& value) {
    const Grade grade = arithmetic.GradeOf(value, output, i);
    if (grade == Grade::kRight) {
      if (finds_closest)
        arithmetic.Approach(value, output, i, screening.closest);
      return;
    }
    if (grade == Grade::kUnjudged) {
      ++screening.unjudged;
      return;
    }
    if (!others) others.emplace(model);
    if (others->Acquits(output, i)) return;
    screening.suspects.push_back(i);
    const double excess = arithmetic.MeasureOf(value, output, i).excess;
    if (excess > worst) {
      worst = excess;
      std::swap(screening.suspects.front(), screening.suspects.back());
    }
  });
  return screening;
}

// The first of the suspects that is wrong in this arithmetic.
template <typename Arithmetic>
std::optional<Mismatch> Examine(const Model& model, const Tensor& output,
                                const Ints& suspects) {
  Evaluator evaluator(Arithmetic(model, {}), *model.root, Demand::kFewElements);
  const Arithmetic& arithmetic = evaluator.arithmetic();
  SecondOpinion<Arithmetic> others(model);
  for (int64_t i : suspects) {
    typename Arithmetic::Value value;
    evaluator.Evaluate(Indices::Range(i, 1), &value);
    if (arithmetic.GradeOf(value, output, i) != Grade::kWrong ||
        others.Acquits(output, i)) {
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
  Screening (*screen)(const Model&, const Tensor&, bool);
  std::optional<Mismatch> (*examine)(const Model&, const Tensor&, const Ints&);
  void (*compute)(const Model&, Tensor&);
  int64_t (*count_unjudged)(const Model&, const Ints&);
};

template <typename Arithmetic>
constexpr Tier TierOf() {
  return {Screen<Arithmetic>, Examine<Arithmetic>, Compute<Arithmetic>,
          CountUnjudged<Arithmetic>};
}

Tier DoubleTier(Kind numbers);
Tier LongDoubleTier(Kind numbers);
std::optional<Mismatch> ExaminePrecisely(const Model& model,
                                         const Tensor& output,
                                         const Ints& suspects);
Tensor EvaluatePrecisely(const Model& model, const Shape& shape);

}  // namespace tc

#endif  // ORACLE_TIER_H_
