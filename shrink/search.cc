#include "shrink/search.h"

#include <algorithm>
#include <cmath>

#include "ops/core/extension.h"
#include "ops/core/validate.h"
#include "props/fingerprint.h"
#include "shrink/case_hash.h"
#include "shrink/edits.h"
#include "tensor/contract.h"
#include "tensor/layout.h"

namespace tc {
namespace {

constexpr int64_t kMostCalls = 8000;
constexpr int64_t kMostElementsHandled = 400'000'000;
// A try of a large case counts for no more, or there would be only a few.
constexpr int64_t kMostElementsOfOneTry = 1'000'000;
constexpr std::chrono::seconds kMostCostlyTime(40);

bool IsCostly(const Op& op, const Case& c) {
  constexpr double kLeastWork = 1 << 18;
  if (c.InputElements() <= 1 << 10) return false;
  const CaseSize size = SizeOf(op, c);
  // Rows that lie far apart take a page each.
  return size.work > kLeastWork || size.is_large();
}

// Strides that say no more than the plain layout are dropped.
void Tidy(const Shape& shape, const Ints& order, Layout& layout) {
  const bool fits = order.empty() || order.size() == shape.size();
  if (fits && layout.strides == DenseStrides(shape, order))
    layout.strides.clear();
}

bool HasEmptyInput(const Case& c) {
  return std::ranges::count(c.inputs, 0, &Tensor::size) > 0;
}

bool HasOnlyOrdinaryValues(const CaseSpace& space, const Case& c) {
  const Form form = FormOf(c);
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    Domain ordinary = space.DomainOf(form, i);
    ordinary.KeepOrdinary();
    if (!ordinary.ContainsAll(c.inputs[i])) return false;
  }
  return true;
}

// What is left of a permutation, say, is made one again.
bool Restore(const Op& op, Case& c) {
  const Op* root = &RootOf(op);
  try {
    const Form form = BaseForm(op, *root, FormOf(c));
    CheckInputs(*root, form);
    BindDims(root->shapes.signature(form), form.shapes);
  } catch (const Error&) {
    return false;
  }
  Derive(op, c);
  op.values.repair(c);
  return true;
}

}  // namespace

Search::Search(const CaseSpace& space, TryCase try_case, Case failing,
               Verdict verdict, bool cautious, double least_excess)
    : space_(space),
      try_case_(std::move(try_case)),
      cautious_(cautious),
      least_excess_(least_excess),
      best_(std::move(failing)),
      complexity_(ComplexityOf(space.op(), best_)),
      verdict_(std::move(verdict)),
      is_costly_(IsCostly(space.op(), best_)),
      deadline_(std::chrono::steady_clock::now() + kMostCostlyTime) {
  if (std::isfinite(verdict_.excess)) worst_ = verdict_;
}

bool Search::exhausted() const {
  return calls_ >= kMostCalls || elements_handled_ >= kMostElementsHandled ||
         ran_out_of_time();
}

bool Search::ran_out_of_time() const {
  return is_costly_ && std::chrono::steady_clock::now() > deadline_;
}

bool Search::Consider(Case candidate) {
  if (verdict_.memory_fault != MemoryFault::kStrayAccess ||
      (AllowedLayouts(space_.contract()) & kUnaligned) == 0) {
    return ConsiderAsItIs(std::move(candidate));
  }
  if (ConsiderAsItIs(candidate)) return true;
  // A cut moves a tensor's end away from the trap that it had touched.
  if (space_.Complete(candidate)) return false;
  space_.EndAtPages(candidate);
  return ConsiderAsItIs(std::move(candidate));
}

bool Search::ConsiderAsItIs(Case candidate) {
  if (exhausted()) return false;
  if (!op().values.rule.empty() && !Restore(op(), candidate)) return false;
  FitCotangents(op(), candidate);
  elements_handled_ +=
      std::min(candidate.InputElements(), kMostElementsOfOneTry);
  if (candidate.InputElements() > best_.InputElements()) return false;
  for (size_t i = 0; i < candidate.inputs.size(); ++i) {
    Tensor& input = candidate.inputs[i];
    Tidy(input.shape(), space_.InputOrder(candidate, i), input.layout());
    RepeatAlongExpandedAxes(input);
  }
  if (!tried_.insert(HashOf(candidate)).second || space_.Complete(candidate)) {
    return false;
  }
  for (size_t i = 0; i < candidate.outputs.size(); ++i) {
    Output& output = candidate.outputs[i];
    Tidy(output.shape, space_.OutputOrder(i), output.layout);
  }
  const Complexity complexity = ComplexityOf(op(), candidate);
  return complexity < complexity_ && Fails(candidate, complexity);
}

bool Search::ConsiderDrawn(Case candidate) {
  if (exhausted()) return false;
  elements_handled_ +=
      std::min(candidate.InputElements(), kMostElementsOfOneTry);
  // New values that are harder than those in hand may bring another fault.
  if (cautious_ && verdict_.gross &&
      ValueReach(op(), candidate) > std::max(ValueReach(op(), best_), 3)) {
    return false;
  }
  return candidate.InputElements() <= best_.InputElements() &&
         tried_.insert(HashOf(candidate)).second &&
         Fails(candidate, ComplexityOf(op(), candidate));
}

bool Search::Fails(Case& candidate, const Complexity& complexity) {
  if (cautious_ && ((UnusualValues(candidate) & ~UnusualValues(best_)) != 0 ||
                    (HasEmptyInput(candidate) && !HasEmptyInput(best_)))) {
    return false;
  }
  // Such a contract takes other values too, but a fault there is not its
  // concern.
  if (space_.contract().values == "ordinary" &&
      !HasOnlyOrdinaryValues(space_, candidate) &&
      HasOnlyOrdinaryValues(space_, best_))
    return false;
  // -1 is among the simplest values, and may have a fault of its own.
  if (cautious_ && IsBeyondRounding(best_, verdict_) &&
      HasNegativeData(op(), candidate) && !HasNegativeData(op(), best_)) {
    return false;
  }
  ++calls_;
  for (const Output& output : candidate.outputs) {
    elements_handled_ +=
        std::min(ElementCount(output.shape), kMostElementsOfOneTry);
  }
  Verdict verdict = try_case_(candidate);
  if (!verdict.FailsLike(verdict_) || verdict.excess <= least_excess_)
    return false;
  if (cautious_ && (verdict.symptom != verdict_.symptom ||
                    (verdict_.gross && !verdict.gross))) {
    return false;
  }
  if (std::isfinite(verdict.excess) && verdict.excess > worst_.excess)
    worst_ = verdict;
  best_ = std::move(candidate);
  complexity_ = complexity;
  is_costly_ = is_costly_ && IsCostly(op(), best_);
  verdict_ = std::move(verdict);
  ++accepted_;
  return true;
}

}  // namespace tc
