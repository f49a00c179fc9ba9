// The one way in which a case's outputs are judged, whatever its op.
#ifndef OPS_JUDGING_JUDGING_H_
#define OPS_JUDGING_JUDGING_H_

#include <optional>
#include <vector>

#include "ops/core/op.h"
#include "oracle/bundle.h"

namespace tc {

// The judgements of a case's outputs, added up.
struct JointJudgement {
  int64_t unjudged = 0;
  int64_t wrong = 0;
  std::optional<WrongElement> worst = {};  // Of the first output that has one.
  Closest closest = {};
  int64_t passed_over = 0;
  Sensitivity sensitivity = {};  // Only of a large case.
  LeastErrors least_errors = {};
};

// When a sample of the elements is judged.
enum class Sampling : uint8_t {
  kIfLarge,    // For a large case, unless all cost little more.
  kIfCheaper,  // The same, for a case of any size.
  kIfNeeded,   // Only if all would be past the limit on work.
};

// Throws TooLarge for a large case that not even a sample can judge in time.
JointJudgement JudgeCase(const Op& op, const Contract& contract, const Case& c,
                         const std::vector<Tensor>& outputs,
                         Certainty certainty, bool finds_closest,
                         Sampling sampling = Sampling::kIfLarge,
                         const Prediction* prediction = nullptr);

// A grid that stands for a large output in a picture: the middle of each cell.
// The output's last long axis goes across.
struct MapGrid {
  explicit MapGrid(const Shape& shape);

  Ints Middles() const;

  int64_t width = 1;
  int64_t height;
  int64_t rows;
  int64_t columns;
};

// Each element of each output, or for a large case each of MapGrid's middles.
// Empty if the op has many right answers.
std::vector<std::vector<ElementGrade>> GradeCase(
    const Op& op, const Contract& contract, const Case& c,
    const std::vector<Tensor>& outputs);

}  // namespace tc

#endif  // OPS_JUDGING_JUDGING_H_
