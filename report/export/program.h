// What an exported program says, whatever its language.
#ifndef REPORT_EXPORT_PROGRAM_H_
#define REPORT_EXPORT_PROGRAM_H_

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "ops/core/op.h"

namespace tc {

// Its name is an identifier in each language, and no other variable's.
struct Variable {
  std::string name;
  DType dtype;
  Shape shape;
  Layout layout;
  // An input's own, or the expected ones of an output, if there are any.
  const Tensor* values;
};

struct Program {
  const Op& op;
  const Case& content;
  bool is_invalid = false;
  std::string header = {};  // Users' text is not yet escaped in it.
  std::vector<std::pair<std::string, Attr>> attrs = {};
  std::vector<Variable> inputs = {};
  std::vector<Variable> outputs = {};
  // For a finding about memory: each buffer's name, and if it is an output.
  std::vector<std::pair<std::string, bool>> watched = {};

  bool SpreadsRows() const;
  bool Uses(DType dtype) const {
    const auto has = [&](const Variable& v) { return v.dtype == dtype; };
    return std::ranges::any_of(inputs, has) ||
           std::ranges::any_of(outputs, has);
  }
};

// "a, b"
std::string NamesOf(const std::vector<Variable>& variables);
// The comment that marks the place for a kernel.
std::string Invitation(const Program& program);
// ", 24, -126" for f32, which is what its ulps depend on. Empty for integers.
std::string UlpArguments(DType dtype);
inline bool IsUsersOp(const Op& op) { return RootOf(op).is_users; }

enum class Library { kNumpy, kTorch };

std::string CppProgram(const Program& program);
std::string PythonProgram(const Program& program, Library library);

}  // namespace tc

#endif  // REPORT_EXPORT_PROGRAM_H_
