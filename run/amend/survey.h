// What a kernel with a wrong value does on ordinary inputs of many sizes.
#ifndef RUN_AMEND_SURVEY_H_
#define RUN_AMEND_SURVEY_H_

#include <optional>

#include "run/findings/baseline.h"
#include "run/findings/task.h"

namespace tc {

struct Survey {
  // Shrinking stops just past the bound, which makes any fault look slight.
  // This is of values near 1, and not of a lone result that may have cancelled.
  std::optional<FailingCase> grossest;
  double greatest_error = 0;  // On values near 1, beside the output.
  std::optional<FailingCase> furthest_past_bound;
  double error_on_noise = 0;  // The same, on independent random values alone.
  // It was right on a case that had no room for more than a last rounding.
  bool is_sometimes_sharp = false;
};

// The cases are those of space, and the worker judges them.
Survey SurveyOf(const Task& task, const CaseSpace& space, Worker& worker);

// The least relative error that this contract's bounds would catch, on small
// cases of that space.
std::optional<double> SensitivityUnder(const Contract& contract,
                                       const CaseSpace& space,
                                       const CaseStream& stream);

}  // namespace tc

#endif  // RUN_AMEND_SURVEY_H_
