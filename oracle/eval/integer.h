// Integer and boolean arithmetic for the Evaluator. It is exact modulo 2^64,
// and a result wraps to the output's dtype.
#ifndef ORACLE_EVAL_INTEGER_H_
#define ORACLE_EVAL_INTEGER_H_

#include <array>
#include <cstdint>
#include <vector>

#include "oracle/eval/grade.h"
#include "oracle/expr/indices.h"
#include "tensor/text.h"

namespace tc {

// Whether a function has a value for that second argument.
bool IsDefinedFor(Fn fn, Int128 b);

// For a function of one argument, b is ignored.
Int128 IntegerValueOf(Fn fn, Int128 a, Int128 b);

class IntegerArithmetic {
 public:
  using Value = Int128;

  struct Panel {
    void Reset(int64_t rows, int64_t row_length) {
      length = row_length;
      values.resize(rows * length);
    }

    int64_t length = 0;
    std::vector<uint64_t> values;
  };

  struct Accumulator {
    void Add(Value x) {
      total = fn == Fn::kAdd ? total + x : IntegerValueOf(fn, total, x);
    }
    Value Result() const { return total; }

    Fn fn;
    Value total;
  };

  IntegerArithmetic(const Model& model, const Reading& /*reading*/)
      : output_(model.output) {}

  void Load(const TensorNode& node, const Indices& indices, Value* out) const {
    for (int64_t i = 0; i < indices.count; ++i) {
      out[i] = ReadInteger(*node.tensor, indices[i]);
    }
  }

  Value Constant(const ConstantNode& node) const {
    return static_cast<Value>(
        std::clamp<double>(node.number, -kPastAll, kPastAll));
  }

  void Apply(const Node& node, const BlocksOfArguments<Value>& args,
             Value* out) const {
    const Fn fn = node.fn();
    for (int64_t i = 0; i < args.count; ++i) {
      const Value a = *args.at(0, i);
      const Value b = *args.at(node.args.size() > 1 ? 1 : 0, i);
      out[i] = fn == Fn::kToInteger ? Wrap(a, node.dtype)
               : fn != Fn::kSelect  ? IntegerValueOf(fn, a, b)
               : a != 0             ? b
                                    : *args.at(2, i);
      for (size_t k = 2; fn == Fn::kMultiply && k < node.args.size(); ++k)
        out[i] = IntegerValueOf(fn, out[i], *args.at(k, i));
    }
  }

  template <typename Use>
  void WithAccumulator(const LineReduction& line, const Node& /*source*/,
                       Use use) const {
    const Reduction kind = line.reduction;
    use(kind == Reduction::kProduct ? Accumulator{Fn::kMultiply, 1}
        : kind == Reduction::kMax   ? Accumulator{Fn::kMaximum, -kPastAll}
        : kind == Reduction::kMin   ? Accumulator{Fn::kMinimum, kPastAll}
                                    : Accumulator{Fn::kAdd, 0});
  }

  void Pack(const Node& /*source*/, Value x, int64_t row, int64_t column,
            Panel& panel) const {
    panel.values[row * panel.length + column] = static_cast<uint64_t>(x);
  }

  Value Dot(const Panel& a, int64_t i, const Panel& b, int64_t j) const {
    uint64_t total = 0;
    for (int64_t k = 0; k < a.length; ++k) {
      total += a.values[i * a.length + k] * b.values[j * a.length + k];
    }
    return static_cast<int64_t>(total);
  }

  bool IsUnjudged(Value /*exact*/) const { return false; }

  Grade GradeOf(Value exact, const Tensor& output, int64_t i) const {
    return Wrap(exact, output_) == ReadInteger(output, i) ? Grade::kRight
                                                          : Grade::kWrong;
  }

  // What is right is exact.
  void Approach(Value, const Tensor&, int64_t, Closest&) const {}

  Mismatch MeasureOf(Value exact, const Tensor& output, int64_t i) const {
    return Measure(output_, static_cast<Scalar>(Wrap(exact, output_)), 0,
                   ReadScalar(output, i), 1);
  }

  std::string ExpectationOf(Value exact) const {
    const auto wrapped = static_cast<Scalar>(Wrap(exact, output_));
    return Expectation(output_, ToText(wrapped, output_), 0, 1);
  }

  void Store(Value exact, Tensor& output, int64_t i) const {
    WriteInteger(output, i, Wrap(exact, output_));
  }

 private:
  // It stands for an infinity.
  static constexpr Value kPastAll = Value{1} << 100;

  DType output_;
};

}  // namespace tc

#endif  // ORACLE_EVAL_INTEGER_H_
