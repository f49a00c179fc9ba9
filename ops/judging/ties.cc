// Raising all inputs that equal some value raises just the outputs that equal
// it, however ties are broken. So those inputs' gradients add up to those
// outputs' cotangents.
#include <cmath>
#include <unordered_map>

#include "base/work_meter.h"
#include "ops/judging/ties.h"
#include "oracle/bounds/model.h"
#include "oracle/expr/allowances.h"
#include "oracle/expr/costs.h"
#include "tensor/contract.h"
#include "tensor/text.h"

namespace tc {
namespace {

struct Group {
  Scalar cotangents = 0;
  Scalar magnitude = 0;  // Of the cotangents.
  Scalar gradients = 0;
  int64_t terms = 0;
  int64_t members = 0;
};

// What rounding can do to the sum of a group's gradients.
Scalar ErrorOfSum(const Model& model, const std::vector<Tensor>& gradients,
                  const Group& group) {
  double epsilon = 0;
  double lost = 0;
  double max = model.accumulate.max;
  for (const Tensor& gradient : gradients) {
    const Format& format = *Info(gradient.dtype()).format;
    epsilon = std::max(epsilon, format.epsilon());
    lost = std::max(lost,
                    model.flush ? format.min_normal() : format.min_subnormal());
    max = std::min(max, format.max);
  }
  const double relative =
      epsilon + CutsOfTiedShare() * model.multiply.epsilon() +
      (model.Ulps(Fn::kDivide) + 1 + group.terms) * model.accumulate.epsilon() +
      group.members * model.Underflow().lost;
  if (group.magnitude * (1 + relative) > max) return kInfinity;
  return relative * group.magnitude + (lost + model.accumulate.min_normal()) *
                                          group.members * (group.terms + 1);
}

}  // namespace

std::optional<WrongElement> CheckTies(const Op& op, const Case& c,
                                      const Contract& contract,
                                      const std::vector<Tensor>& outputs) {
  const bool spreads = op.judging.spreads ||
                       (op.primal != nullptr && op.primal->judging.selects);
  if (!spreads || !std::ranges::all_of(c.inputs, AllFinite)) {
    return std::nullopt;
  }
  constexpr int64_t kEntriesForGroup = 12;
  Spend(TableCost(kEntriesForGroup * c.inputs.back().size()));
  Inputs in = InputsOf(c);
  in.pop_back();
  const Op& primal = op.judging.spreads ? op : *op.primal;
  const Expr selection = primal.judging.selection
                             ? primal.judging.selection(in, c.attrs)
                             : primal.judging.reference(in, c.attrs)[0];
  const Model model(selection, outputs[0].dtype(), contract);
  double least = 0;
  for (size_t i = 0; model.flush && i < outputs.size(); ++i) {
    least = std::max(least, Info(c.inputs[i].dtype()).format->min_normal());
  }
  const auto key = [&](double value) {
    return std::abs(value) < least ? 0 : value;
  };
  const Tensor y = QuickResult(selection, f64);
  const Tensor& g = c.inputs.back();
  std::unordered_map<double, Group> groups;
  for (int64_t i = 0; i < y.size(); ++i) {
    Group& group = groups[key(y[i])];
    group.cotangents += g[i];
    group.magnitude += std::abs(g[i]);
    group.terms += g[i] != 0;
  }
  const auto group_of = [&](size_t input, int64_t i) {
    const auto found = groups.find(key(c.inputs[input][i]));
    return found == groups.end() ? nullptr : &found->second;
  };
  for (size_t input = 0; input < outputs.size(); ++input) {
    for (int64_t i = 0; i < outputs[input].size(); ++i) {
      if (Group* group = group_of(input, i)) {
        group->gradients += outputs[input][i];
        ++group->members;
      }
    }
  }
  for (size_t input = 0; input < outputs.size(); ++input) {
    for (int64_t i = 0; i < outputs[input].size(); ++i) {
      const Group* group = group_of(input, i);
      if (group == nullptr || group->members < 2 ||
          !(std::abs(group->gradients - group->cotangents) >
            ErrorOfSum(model, outputs, *group))) {
        continue;
      }
      const Tensor& x = c.inputs[input];
      return WrongElement{
          input,
          {.index = i,
           .ulps = kInfinity,
           .excess = kInfinity,
           .expectation = absl::StrCat(
               "the gradients of the ", group->members, " inputs that equal ",
               ElementText(x, i), " must add up to ",
               static_cast<double>(group->cotangents), ", not to ",
               static_cast<double>(group->gradients))}};
    }
  }
  return std::nullopt;
}

}  // namespace tc
