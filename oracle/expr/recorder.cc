#include "oracle/expr/recorder.h"

#include <absl/cleanup/cleanup.h>

#include "base/errors.h"
#include "oracle/expr/node.h"

namespace tc {

constinit thread_local Recorder* Recorder::active_ = nullptr;

Recorder::Recorder(const std::vector<Expr>& inputs)
    : outer_(std::exchange(active_, this)) {
  for (const Expr& input : inputs) AddValue(input);
}

Recorder::~Recorder() { active_ = outer_; }

Expr Recorder::Note(const char* op, const std::vector<Expr>& args, Attrs attrs,
                    const std::function<Expr()>& build) {
  return NoteAll({.op = op, .attrs = std::move(attrs)}, args,
                 [&] { return std::vector{build()}; })[0];
}

std::vector<Expr> Recorder::NoteAll(
    const FormulaStep& step, const std::vector<Expr>& args,
    const std::function<std::vector<Expr>()>& build) {
  active_ = nullptr;
  const auto resume = absl::MakeCleanup([this] { active_ = this; });
  std::vector<Expr> results = build();
  FormulaStep noted = step;
  noted.args.clear();
  for (const Expr& arg : args) noted.args.push_back(NumberOf(arg));
  for (noted.output = 0; noted.output < std::ssize(results); ++noted.output) {
    steps_.push_back(noted);
    AddValue(results[noted.output]);
  }
  return results;
}

int64_t Recorder::NumberOf(const Expr& x) {
  const auto found = numbers_.find({x.node().get(), x.shape()});
  if (found != numbers_.end()) return found->second;
  const auto* constant = x.node()->if_is<ConstantNode>();
  if (constant == nullptr || x.rank() > 0)
    Fail("it uses an expression that was made outside it");
  steps_.push_back({.number = constant->number});
  AddValue(x);
  return std::ssize(values_) - 1;
}

void Recorder::AddValue(const Expr& x) {
  numbers_.try_emplace({x.node().get(), x.shape()}, std::ssize(values_));
  values_.push_back(x);
}

}  // namespace tc
