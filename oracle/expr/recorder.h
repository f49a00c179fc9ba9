// Writes down the public steps that a reference takes.
#ifndef ORACLE_EXPR_RECORDER_H_
#define ORACLE_EXPR_RECORDER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <utility>
#include <vector>

#include "oracle/expr/expr.h"
#include "tensor/formula.h"

namespace tc {

class Recorder {
 public:
  // It is active on this thread for as long as it lives.
  explicit Recorder(const std::vector<Expr>& inputs);
  Recorder(const Recorder&) = delete;
  ~Recorder();

  // Null while a step is built, since its own steps are not the reference's.
  static Recorder* Active() { return active_; }

  Expr Note(const char* op, const std::vector<Expr>& args, Attrs attrs,
            const std::function<Expr()>& build);
  std::vector<Expr> NoteAll(const FormulaStep& step,
                            const std::vector<Expr>& args,
                            const std::function<std::vector<Expr>()>& build);

  // Throws for an expression that no step gave.
  int64_t NumberOf(const Expr& x);

  const std::vector<FormulaStep>& steps() const { return steps_; }
  const std::vector<Expr>& values() const { return values_; }

 private:
  void AddValue(const Expr& x);

  static constinit thread_local Recorder* active_;

  Recorder* outer_;
  std::vector<FormulaStep> steps_;
  std::vector<Expr> values_;
  std::map<std::pair<const Node*, Shape>, int64_t> numbers_;
};

}  // namespace tc

#endif  // ORACLE_EXPR_RECORDER_H_
