// Writing down the formula of a user's op, and defining an op by such formulas.
#ifndef OPS_FORMULA_STORED_OPS_H_
#define OPS_FORMULA_STORED_OPS_H_

#include <optional>
#include <string>
#include <vector>

#include "corpus/case_file.h"
#include "ops/core/op.h"

namespace tc {

struct Recording {
  StoredFormula formula;
  std::vector<Expr> values;  // They last as long as the case does.
};

// Of a case of a user's op, or of its gradient. That has the op's own formula.
Recording Record(const Op& op, const Case& c);

// Gives a file the formulas of its cases, if its op is a user's. The outputs
// must be complete.
void AddFormulas(const Op& op, CaseFile& file);

// Makes a file's op known by its formulas, unless a user has defined it.
void DefineByFormulas(const CaseFile& file);

Role RoleNamed(const std::string& name);

}  // namespace tc

#endif  // OPS_FORMULA_STORED_OPS_H_
