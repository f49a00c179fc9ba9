// One call of a kernel, as data.
#ifndef TENSOR_CASE_H_
#define TENSOR_CASE_H_

#include <tensorcheck/tensor.h>

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "tensor/shape.h"

namespace tc {

// A case file may leave these out. They are all set in a completed case.
struct Output {
  std::optional<DType> dtype = {};
  Shape shape = {};
  Layout layout = {};

  bool operator==(const Output&) const = default;
};

struct Case {
  std::string op = {};
  Attrs attrs = {};
  std::vector<Tensor> inputs = {};
  std::vector<Output> outputs = {};
  bool in_place = false;

  bool operator==(const Case&) const = default;

  int64_t InputElements() const {
    int64_t count = 0;
    for (const Tensor& input : inputs) count += input.size();
    return count;
  }
};

// A case that is run before another, whose fault needs what it leaves behind.
struct EarlierCase {
  auto fields() { return std::tie(content, times, is_invalid); }

  Case content = {};
  int64_t times = 1;
  bool is_invalid = false;

  bool operator==(const EarlierCase&) const = default;
};
using EarlierCases = std::vector<EarlierCase>;

inline int64_t CountOf(const EarlierCases& cases) {
  int64_t count = 0;
  for (const EarlierCase& one : cases) count += one.times;
  return count;
}

// A case without its values and layouts.
struct Form {
  Attrs attrs = {};
  std::vector<Shape> shapes = {};
  std::vector<DType> dtypes = {};

  int rank(size_t input = 0) const {
    return static_cast<int>(shapes[input].size());
  }
};

inline Form FormOf(const Case& c) {
  Form form = {c.attrs};
  for (const Tensor& input : c.inputs) {
    form.shapes.push_back(input.shape());
    form.dtypes.push_back(input.dtype());
  }
  return form;
}

}  // namespace tc

#endif  // TENSOR_CASE_H_
