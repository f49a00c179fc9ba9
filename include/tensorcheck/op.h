// Ops of your own. docs/own-ops.md tells the whole of it.
//
//   TENSORCHECK_OP(swiglu)
//       .Input("gate", "... n")
//       .Input("up", "... n")
//       .Output("y", "... n")
//       .Reference([](const tc::Inputs& in, const tc::Attrs&) {
//         return tc::Apply("silu", {in[0]}) * in[1];
//       });
//
// Kernels can then be checked against "swiglu", "swiglu.vjp" and
// "swiglu.vjp.vjp", in a test program or in a plug-in.
#ifndef TENSORCHECK_OP_H_
#define TENSORCHECK_OP_H_

#include <tensorcheck/expr.h>
#include <tensorcheck/tensor.h>

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace tc {

// What a reference is given: an expression for each input, in order.
class Inputs : public std::vector<Expr> {
 public:
  using vector::vector;

  const Expr& operator[](size_t input) const;
};

// The reference of another op, as a step of yours. It gives that op's first
// output. Axes may count from the end, and attributes have their defaults.
Expr Apply(const std::string& name, const std::vector<Expr>& inputs,
           const Attrs& attrs = {});

// The same, with all of its outputs.
std::vector<Expr> ApplyAll(const std::string& name,
                           const std::vector<Expr>& inputs,
                           const Attrs& attrs = {});

// An op's exact results, each rounded once, as `tensorcheck eval` gives them.
std::vector<Tensor> Evaluate(const std::string& op, std::vector<Tensor> inputs,
                             const Attrs& attrs = {});

struct OpDefinition;

// Dims are words with spaces between them, one for each axis:
//   n     a named dim, which has one extent in all tensors, and may be 0
//   n+    the same, but never 0
//   2*n   a multiple of one
//   n+1   one that is that much longer, as offsets are
//   3     an axis of that extent
//   ...   first only: any number of axes, the same in all tensors
//   *     first only: any number of axes, which broadcast as in NumPy
// A mistake in a definition is an Error when the op is first asked for.
class OpBuilder {
 public:
  explicit OpBuilder(const std::string& name);

  // Starts from the inputs, attributes, outputs and generator of another op.
  // Further inputs, and outputs in place of its own, use that op's dim names.
  OpBuilder& Like(const std::string& op);

  // Floating data. A contract's `rank` limits the first input, and those of
  // the same form: with its "..." or "*", and as many dims after that.
  OpBuilder& Input(const std::string& name, const std::string& dims);
  // Data that gets no gradient, such as a table of angles or a quantised
  // weight.
  OpBuilder& Frozen(const std::string& name, const std::string& dims);
  // The same, in a dtype of its own.
  OpBuilder& Frozen(const std::string& name, const std::string& dims,
                    DType dtype);
  // Booleans.
  OpBuilder& Mask(const std::string& name, const std::string& dims);
  // Integers from 0 to below the extent of the dim `into`.
  OpBuilder& Indices(const std::string& name, const std::string& dims,
                     const std::string& into);

  // Structured inputs, of i32. `into` and `most` name a dim, or several whose
  // extents multiply, as in "pages slots".

  // Where each segment of the dim `into` starts, and where the last ends.
  OpBuilder& Offsets(const std::string& name, const std::string& dims,
                     const std::string& into);
  // Counts from 0 to the extent of `most`.
  OpBuilder& Lengths(const std::string& name, const std::string& dims,
                     const std::string& most);
  // Indices of which none comes twice.
  OpBuilder& DistinctIndices(const std::string& name, const std::string& dims,
                             const std::string& into);
  // Indices that differ along their last axis, as a token's experts do.
  OpBuilder& Experts(const std::string& name, const std::string& dims,
                     const std::string& into);
  // [sequences, pages]: the pages that hold each sequence. The pools are
  // inputs [page, slot, ...], and get poison in the slots that `lengths` leaves
  // unused.
  OpBuilder& PageTable(const std::string& name, const std::string& dims,
                       const std::string& lengths,
                       std::vector<std::string> pools);

  OpBuilder& Output(const std::string& name, const std::string& dims);
  // One with a dtype of its own. Integers and booleans have no cotangent.
  OpBuilder& Output(const std::string& name, const std::string& dims,
                    DType dtype);
  // An output, "INPUT_after", that a kernel writes into that input's memory.
  OpBuilder& Updates(const std::string& input);
  // A kernel may leave anything in that input.
  OpBuilder& Destroys(const std::string& input);

  // The op is defined only for those values of an input, ends included.
  OpBuilder& Within(const std::string& input, double low, double high);
  // Values of an input at which kernels tend to go wrong. They are drawn often.
  OpBuilder& HardPoints(const std::string& input, std::vector<double> points);

  // The values to draw, of one type: flags, integers, reals or texts. The first
  // is the default and the simplest.
  OpBuilder& Attribute(const std::string& name, std::vector<Attr> values);

  // It is called for each case, and may depend on nothing but its arguments.
  OpBuilder& Reference(std::function<Expr(const Inputs&, const Attrs&)> one);
  OpBuilder& Reference(
      std::function<std::vector<Expr>(const Inputs&, const Attrs&)> each);

  // Not for direct use: it may change in any release.
  const OpDefinition& definition() const { return *definition_; }

 private:
  OpDefinition& Own();

  std::shared_ptr<OpDefinition> definition_;
};

// Makes an op known by its name. It hides a built-in op of that name, so a
// later release's ops never take the place of yours.
struct OpRegistration {
  OpRegistration(const OpBuilder& op);  // NOLINT(google-explicit-constructor)
};

}  // namespace tc

#define TENSORCHECK_OP(name)                                                 \
  [[maybe_unused]] static const ::tc::OpRegistration tensorcheck_op_##name = \
      ::tc::OpBuilder(#name)

#endif  // TENSORCHECK_OP_H_
