#include "props/lost_bounds.h"

#include <algorithm>

#include "base/work_meter.h"
#include "ops/core/validate.h"
#include "ops/formula/stored_ops.h"
#include "oracle/judge.h"

namespace tc {

namespace {

constexpr double kMostLooseShare = 0.9;

bool IsLost(const Expr& value, const Contract& contract) {
  return Is(value.dtype(), kFloat) &&
         LooseShareOf(value, contract, f32) > kMostLooseShare;
}

std::optional<size_t> LostOutput(const CaseSpace& space, const Case& c) {
  const std::vector<Expr> references = ReferencesOf(space.op(), c);
  for (size_t i = 0; i < references.size(); ++i) {
    if (IsLost(references[i], space.contract())) return i;
  }
  return std::nullopt;
}

// It goes back from an output, for as long as an argument is lost too.
std::string StepThatLoses(const CaseSpace& space, const Case& c) {
  const auto [formula, values] = Record(space.op(), c);
  const int64_t inputs = std::ssize(formula.inputs);
  const auto is_lost = [&, &values = values](int64_t value) {
    return value >= inputs && IsLost(values[value], space.contract());
  };
  const auto output =
      std::ranges::find_if(formula.outputs, is_lost, &FormulaOutput::value);
  if (output == formula.outputs.end()) return "in the steps of its gradient";
  for (int64_t value = output->value;;) {
    const FormulaStep& step = formula.steps[value - inputs];
    const auto arg = std::ranges::find_if(step.args, is_lost);
    if (arg == step.args.end()) {
      return absl::StrCat("at step ", value - inputs + 1, " of ",
                          formula.steps.size(), ", ", step.op,
                          step.at.empty() ? "" : ", at ", step.at);
    }
    value = *arg;
  }
}

}  // namespace

std::optional<std::string> WhereBoundsAreLost(const CaseSpace& space,
                                              const std::vector<Case>& cases) {
  std::optional<std::string> text;
  try {
    Metered(
        "looking at its bounds",
        [&] {
          std::optional<size_t> output;
          for (const Case& c : cases) {
            output = LostOutput(space, c);
            if (!output) return;
          }
          if (!output) return;
          const Case& c = cases.back();
          text = absl::StrCat(
              "on ordinary values the bounds of ",
              space.op().schema.OutputName(*output, c.inputs.size()),
              " are as large as its values, so check a smaller part of the "
              "formula");
          absl::StrAppend(&*text, "; the bound is lost ",
                          StepThatLoses(space, c));
        },
        MostStepsToJudge(space.op()));
  } catch (const Error&) {
    return text;  // With all that there was time to learn.
  }
  return text;
}

}  // namespace tc
