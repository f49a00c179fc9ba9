// The steps that are no ops of the catalogue.
#ifndef OPS_FORMULA_OWN_STEPS_H_
#define OPS_FORMULA_OWN_STEPS_H_

#include <string>
#include <vector>

#include "oracle/expr/expr.h"

namespace tc {

struct OwnStep {
  const char* name;
  size_t args;
  // Throws if the arguments do not fit, and build then need not check them.
  std::vector<Shape> (*shapes)(const std::vector<Shape>&, const Attrs&);
  std::vector<Expr> (*build)(const std::vector<Expr>&, const Attrs&);
};

// Null if there is none.
const OwnStep* FindOwnStep(const std::string& name);

}  // namespace tc

#endif  // OPS_FORMULA_OWN_STEPS_H_
