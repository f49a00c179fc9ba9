// The cases that give a kernel of one input every value of its dtype.
#ifndef OPS_SPACE_EXHAUSTIVE_H_
#define OPS_SPACE_EXHAUSTIVE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ops/space/space.h"

namespace tc {

class ExhaustiveCases {
 public:
  // Why there can be none, if so.
  static std::optional<std::string> Obstacle(const CaseSpace& space,
                                             DType dtype);

  ExhaustiveCases(const CaseSpace& space, DType dtype);

  // Each is a run of bit patterns, under one setting of the attributes.
  int64_t parts() const { return runs_ * std::ssize(settings_); }

  struct Part {
    Case subject;
    // Those that the contract allows come first. The last of them repeats.
    int64_t values = 0;
  };
  Part PartAt(int64_t index) const;

 private:
  const CaseSpace& space_;
  std::vector<Case> settings_;  // Completed, and of one shape.
  int64_t patterns_;
  int64_t runs_;
};

}  // namespace tc

#endif  // OPS_SPACE_EXHAUSTIVE_H_
