// A reference as data: the steps that it took for one case. A saved finding
// holds one, and a traced function becomes one.
#ifndef TENSOR_FORMULA_H_
#define TENSOR_FORMULA_H_

#include <tensorcheck/tensor.h>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tensor/shape.h"

namespace tc {

inline constexpr int64_t kMostFormulaSteps = 50'000;

// Values are numbered: first the inputs, and then the result of each step.
struct FormulaStep {
  // One of these three is set.
  std::string op = {};
  std::optional<double> number = {};
  std::optional<Tensor> tensor = {};

  Ints args = {};
  Attrs attrs = {};
  int64_t output = 0;   // Which of its op's results it is.
  std::string at = {};  // The user's line, if that is known.
};

struct FormulaInput {
  std::string name;
  std::string role = "data";
  std::vector<std::string> dims = {};  // The name of each axis, or "".
  bool is_destroyed = false;
};

struct FormulaOutput {
  std::string name;
  int64_t value = 0;
  DType dtype = f32;
  Shape shape = {};
  std::string role = "data";
  std::string updates = {};  // The input that it is written into, if any.
};

struct StoredFormula {
  std::vector<FormulaInput> inputs = {};
  std::map<std::string, std::string> attr_kinds = {};
  std::vector<FormulaStep> steps = {};
  std::vector<FormulaOutput> outputs = {};
};

}  // namespace tc

#endif  // TENSOR_FORMULA_H_
