#include "report/export/export.h"

#include <absl/strings/str_join.h>

#include <deque>
#include <set>

#include "base/errors.h"
#include "ops/core/case_size.h"
#include "ops/core/validate.h"
#include "ops/formula/stored_ops.h"
#include "report/export/program.h"
#include "tensor/layout.h"
#include "tensor/packed/nibbles.h"

namespace tc {
namespace {

constexpr const char* kHowToRead =
    "The expected result is the exact one, rounded once. It is not the only "
    "right one: a kernel may round its steps, choose among ties, take any "
    "slope at a kink, or overflow on the way. So this program shows "
    "differences, and asserts nothing.";

// A user's name may be a keyword, a macro or one of the program's own, and none
// of those has one of our prefixes.
class Identifiers {
 public:
  explicit Identifiers(const Op& op) : prefixed_(IsUsersOp(op)) {}

  std::string For(const char* prefix, const std::string& name) {
    std::string identifier = prefixed_ ? prefix + name : name;
    // The cotangent of y meets an input that is called dy.
    while (!taken_.insert(identifier).second) identifier += "_";
    return identifier;
  }

 private:
  bool prefixed_;
  std::set<std::string> taken_;
};

// Elements that share a place could not each be given their value.
void RefuseOverlap(const Variable& v, unsigned kinds) {
  if ((KindsOf(v.shape, v.dtype, v.layout, {}) & kinds) == 0) return;
  if (ElementCount(v.shape) == 0) return;
  Fail("the strides of ", v.name, " overlap, which no contract allows");
}

// Python takes "coding:" in a file's first two lines for an order, so those
// hold no free text.
std::string Origin(const CaseFile& file, const std::string& source) {
  std::string text = absl::StrCat("A case of ", file.content.op,
                                  ", exported by tensorcheck.\n\n");
  const auto add = [&](const char* label, const std::string& value) {
    if (!value.empty()) absl::StrAppend(&text, label, value, "\n");
  };
  add("File:     ", source);
  const Found found = file.found.value_or(Found());
  add("Back end: ", found.backend);
  add("Kernel:   ", found.kernel);
  add("Property: ", found.property);
  add("Message:  ", found.message);
  add("Known:    ", file.known.value_or(""));
  add("Invalid:  ", file.invalid.value_or(""));
  if (!file.before.empty()) {
    add("Needs:    ", absl::StrCat(CountOf(file.before),
                                   " earlier cases, which only its file has"));
  }
  return text + "\n";
}

void WatchAll(Program& program) {
  // In place, the first input's buffer is an output's.
  for (size_t i = program.content.in_place; i < program.inputs.size(); ++i) {
    if (!program.op.schema.MayChange(i, program.inputs.size()))
      program.watched.emplace_back(program.inputs[i].name, false);
  }
  for (const Variable& y : program.outputs) {
    program.watched.emplace_back(y.name, true);
  }
}

// A program has elements of 4 bits as its kernel does.
void PackVariables(Program& program, std::deque<Tensor>& bytes) {
  std::vector<std::string> names;
  for (auto* variables : {&program.inputs, &program.outputs}) {
    for (Variable& v : *variables) {
      if (!IsPacked(v.dtype)) continue;
      names.push_back(absl::StrCat(v.name, " (", Name(v.dtype), ")"));
      v = {v.name,
           u8,
           PackedShape(v.shape),
           {},
           v.values != nullptr ? &bytes.emplace_back(PackNibbles(*v.values))
                               : nullptr};
    }
  }
  if (names.empty()) return;
  absl::StrAppend(
      &program.header,
      "\n\nThese have two elements in each byte, the first in its low half: ",
      absl::StrJoin(names, ", "), ".");
}

}  // namespace

bool Program::SpreadsRows() const {
  const auto is_spread = [](const Variable& v) {
    return IsSpreadOut(v.shape, v.layout.strides);
  };
  return std::ranges::any_of(inputs, is_spread) ||
         std::ranges::any_of(outputs, is_spread);
}

std::string NamesOf(const std::vector<Variable>& variables) {
  std::string text;
  for (const Variable& v : variables) {
    absl::StrAppend(&text, text.empty() ? "" : ", ", v.name);
  }
  return text;
}

std::string Invitation(const Program& program) {
  return absl::StrCat(
      ">>> YOUR KERNEL: call it in place of the next line. It gets ",
      NamesOf(program.inputs),
      program.is_invalid ? " and must refuse"
                         : " and writes " + NamesOf(program.outputs),
      ".");
}

std::string UlpArguments(DType dtype) {
  const Format* format = Info(dtype).format;
  if (format == nullptr) return "";
  return absl::StrCat(", ", format->precision, ", ", format->min_exponent);
}

std::string ExportedProgram(CaseFile file, const std::string& source,
                            const std::string& language) {
  RequireKnown("language", language, {"cpp", "numpy", "torch"});
  DefineByFormulas(file);
  Case& c = file.content;
  const Op& op = file.invalid ? NormalizeInvalid(c) : NormalizeUnjudged(c);
  Program program = {op, c, file.invalid.has_value(), Origin(file, source)};
  Identifiers names(op);
  const size_t count = c.inputs.size();
  for (size_t i = 0; i < count; ++i) {
    const Tensor& x = c.inputs[i];
    program.inputs.push_back({names.For("in_", op.schema.InputName(i, count)),
                              x.dtype(), x.shape(), x.layout(), &x});
    RefuseOverlap(program.inputs[i], kOverlapping);
  }
  for (const AttrSpec& spec : op.schema.attrs) {
    program.attrs.emplace_back(names.For("attr_", spec.name),
                               c.attrs.at(spec.name));
  }
  std::vector<Tensor> expected;
  if (file.invalid) {
    program.header += "The call has no result: a kernel must refuse it.";
  } else {
    const Form form = FormOf(c);
    const std::vector<DType> usual =
        OutputDTypes(op, form, FirstDataType(op, form));
    for (size_t i = 0; i < c.outputs.size(); ++i) {
      const Output& y = c.outputs[i];
      program.outputs.push_back(
          {names.For("out_", op.schema.OutputName(i, count)),
           y.dtype.value_or(usual[i]), y.shape, y.layout, nullptr});
      RefuseOverlap(program.outputs[i], kOverlapping | kExpanded);
    }
    try {
      constexpr int64_t kMostExpected = 1 << 20;
      if (IsLarge(op, c) && Volume(c.outputs[0].shape) > kMostExpected)
        Fail("it is past the limit of ", kMostExpected,
             " elements for a program");
      expected = ExactOutputs(op, c);
      program.header += kHowToRead;
    } catch (const Error& error) {
      // The inputs of a huge case still show a crash.
      absl::StrAppend(&program.header,
                      "There is no expected result: ", error.what(), ".");
    }
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    program.outputs[i].values = &expected[i];
  }
  std::deque<Tensor> bytes;
  PackVariables(program, bytes);
  // To watch its memory would back all of it.
  if (file.found && file.found->property == "memory" && !program.SpreadsRows())
    WatchAll(program);
  if (language == "cpp") return CppProgram(program);
  return PythonProgram(program,
                       language == "numpy" ? Library::kNumpy : Library::kTorch);
}

}  // namespace tc
