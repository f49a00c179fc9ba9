// Complex arithmetic for the Evaluator: each value is a Disc.
#ifndef ORACLE_EVAL_COMPLEX_H_
#define ORACLE_EVAL_COMPLEX_H_

#include <array>
#include <cassert>
#include <cstdint>

#include "oracle/bounds/complex_lines.h"
#include "oracle/bounds/fourier.h"
#include "oracle/eval/grade.h"
#include "oracle/expr/indices.h"
#include "tensor/text.h"

namespace tc {

template <typename Real>
class ComplexArithmetic {
 public:
  using Value = Disc<Real>;
  using Panel = ComplexPanel<Real>;

  ComplexArithmetic(const Model& model, const Reading& reading)
      : model_(model), reading_(reading), bound_(model) {}

  void Load(const TensorNode& node, const Indices& indices, Value* out) const {
    const DType dtype = node.tensor->dtype();
    const Format* format = Info(dtype).format;
    for (int64_t i = 0; i < indices.count; ++i) {
      const int64_t part = indices[i] * PartCount(dtype);
      Value& x = out[i] = {{ReadUnder<Real>(reading_, node, part), 0}};
      if (Is(dtype, kComplex))
        x.value.im = ReadUnder<Real>(reading_, node, part + 1);
      for (Real* p : {&x.value.re, &x.value.im}) {
        if (reading_.crosses_branch_cut && *p == 0) *p = -*p;
        if (!model_.one_step && model_.flush && format != nullptr &&
            abs(*p) < format->min_normal()) {
          x.radius += abs(*p);
        }
      }
      if (!model_.one_step && !(format && model_.accumulate.Holds(*format))) {
        x = Converted(x, model_.accumulate);
      }
    }
  }

  Value Constant(const ConstantNode& node) const {
    return {{node.number, isnan(node.number) ? node.number : 0}};
  }

  void Apply(const Node& node, const BlocksOfArguments<Value>& args,
             Value* out) const {
    for (int64_t i = 0; i < args.count; ++i) {
      const Value& a = *args.at(0, i);
      const Value& b = *args.at(node.args.size() > 1 ? 1 : 0, i);
      if (node.fn() == Fn::kSelect) {
        out[i] = a.value.zero() ? *args.at(2, i) : b;
      } else if (node.args.size() > 2) {
        ComplexProduct<Real> product(model_);
        for (size_t k = 0; k < node.args.size(); ++k)
          product.Add(Factor(*args.at(k, i)));
        out[i] = product.Result();
      } else {
        out[i] = Step(node.fn(), a, b);
      }
    }
  }

  void AsResults(std::span<Value> results) const {
    if (!model_.max_error) return;
    for (Value& y : results) {
      if (!y.unjudged()) y.radius = StatedError(model_, y.value.modulus());
    }
  }

  template <typename Use>
  void WithAccumulator(const LineReduction& line, const Node& /*source*/,
                       Use use) const {
    assert(IsSum(line.reduction) || line.reduction == Reduction::kProduct);
    if (line.reduction == Reduction::kProduct) {
      use(ComplexProduct<Real>(model_));
    } else {
      use(ComplexSum<Real>(model_, line));
    }
  }

  void Pack(const Node& /*source*/, const Value& x, int64_t row, int64_t column,
            Panel& panel) const {
    panel.Set(row, column, Factor(x));
  }
  Value Dot(const Panel& a, int64_t i, const Panel& b, int64_t j) const {
    return ComplexDot(bound_, a, i, b, j);
  }

  void ApplyToBlocks(const TransformNode& node, std::span<const Value> in,
                     Value* out) const {
    const Fourier<Real> fourier(model_, node);
    std::vector<Complex<Real>> block(node.length);
    for (; !in.empty(); in = in.subspan(node.length)) {
      Real carried = 0;
      for (int64_t i = 0; i < node.length; ++i) {
        block[i] = in[i].value;
        carried += 2 * in[i].radius;
      }
      const Real error = fourier.Apply(block, carried);
      for (const Complex<Real>& z : block) *out++ = {z, error};
    }
  }

  bool IsUnjudged(const Value& allowed) const { return allowed.unjudged(); }

  Grade GradeOf(const Value& allowed, const Tensor& output, int64_t i) const {
    if (allowed.unjudged()) return Grade::kUnjudged;
    return WrongPart(allowed, output, i) < 0 ? Grade::kRight : Grade::kWrong;
  }

  void Approach(const Value& allowed, const Tensor& output, int64_t i,
                Closest& closest) const {
    const int parts = PartCount(output.dtype());
    const Real scale = allowed.value.modulus();
    for (int part = 0; part < parts; ++part) {
      NoteIfClosest(model_, PartOf(allowed, part),
                    ReadAs<Real>(output, i * parts + part), allowed.radius,
                    scale, i, closest);
    }
  }

  void NoteLeastErrors(std::span<const Value> allowed,
                       LeastError& least) const {
    for (const Value& one : allowed) NoteLeastError(one, least);
  }
  void NoteLeastError(const Value& allowed, LeastError& least) const {
    for (int part = 0; !allowed.unjudged() && part < PartCount(model_.output);
         ++part) {
      tc::NoteLeastError(
          model_, Interval<Real>::Around(PartOf(allowed, part), allowed.radius),
          least);
    }
  }

  Mismatch MeasureOf(const Value& allowed, const Tensor& output,
                     int64_t i) const {
    const int part = WrongPart(allowed, output, i);
    return Measure(output.dtype(), static_cast<Scalar>(PartOf(allowed, part)),
                   static_cast<Scalar>(allowed.radius),
                   ReadScalar(output, i * PartCount(output.dtype()) + part),
                   static_cast<Scalar>(allowed.value.modulus()));
  }

  std::string ExpectationOf(const Value& allowed) const {
    Tensor exact(model_.output, {});
    Store(allowed, exact, 0);
    return Expectation(model_.output, ElementText(exact, 0),
                       static_cast<Scalar>(allowed.radius),
                       static_cast<Scalar>(allowed.value.modulus()));
  }

  void Store(const Value& x, Tensor& output, int64_t i) const {
    const Format* format = Info(output.dtype()).format;
    const int parts = PartCount(output.dtype());
    for (int part = 0; part < parts; ++part) {
      const Real& value = PartOf(x, part);
      WriteScalar(
          output, i * parts + part,
          static_cast<Scalar>(format ? RoundTo(*format, value) : value));
    }
  }

 private:
  static const Real& PartOf(const Value& x, int part) {
    return part == 0 ? x.value.re : x.value.im;
  }

  // Where C gives the signs of zero parts, whatever the formula.
  bool ChecksSigns() const {
    const Fn fn = model_.root->fn();
    return model_.signed_zeros && model_.one_step &&
           (IsExact(fn) || IsAddition(fn) ||
            LibraryOf(fn).mpc_unary != nullptr);
  }

  // -1 if both are right.
  int WrongPart(const Value& allowed, const Tensor& output, int64_t i) const {
    const int parts = PartCount(output.dtype());
    for (int part = 0; part < parts; ++part) {
      const Real& exact = PartOf(allowed, part);
      const auto interval = allowed.radius == 0
                                ? Interval<Real>::Exactly(exact)
                                : Interval<Real>::Around(exact, allowed.radius);
      if (GradePart(model_, interval, ReadAs<Real>(output, i * parts + part),
                    exact == 0 && ChecksSigns()) == Grade::kWrong) {
        return part;
      }
    }
    return -1;
  }

  static Value Converted(Value x, const Format& format) {
    const Complex<Real>& z = x.value;
    if (RoundTo(format, z.re) == z.re && RoundTo(format, z.im) == z.im)
      return x;
    if (!(TaxicabSize(z) <= format.max)) return Value::Unjudged(z);
    x.radius += TaxicabSize(z) * format.epsilon() + format.min_normal();
    return x;
  }

  Value Factor(const Value& x) const {
    return model_.multiply_narrows_inputs ? Converted(x, model_.multiply) : x;
  }

  // In ulps of the modulus. A part is made of about two real functions and a
  // few products, which gives the rule for those that have no rule of their
  // own.
  Real Ulps(Fn fn, const Value& a, const Value& b) const {
    const double real_ulps = model_.Ulps(fn);
    switch (fn) {
      using enum Fn;
      case kAdd:
      case kSubtract:
      case kHypot:
        return real_ulps;
      case kMultiply:
      case kSquare:
        return std::max(real_ulps, kComplexProductUlps);
      case kPow:
        // exp(b log a) turns the absolute error of b log a into a relative one.
        return 2 * real_ulps + 4 +
               (2 * model_.Ulps(kLog) + 4 + kComplexProductUlps) *
                   b.value.modulus() * ComplexLibrary(kLog, a.value).modulus();
      case kSigmoid:
        // 1 + exp(-z) cancels near a pole, by the factor |1 - sigmoid(z)|.
        return 2 * model_.Ulps(kDivide) + 5 +
               (2 * model_.Ulps(kExp) + 4 +
                2 * std::min<Real>(abs(a.value.re), 2000)) *
                   ComplexSigmoid<Real>({-a.value.re, -a.value.im}).modulus();
      case kRsqrt:
        return 2 * (model_.Ulps(kSqrt) + model_.Ulps(kDivide)) + 8;
      default:
        return 2 * real_ulps + 4;
    }
  }

  Value Step(Fn fn, const Value& a, const Value& b) const {
    // The formula takes the logarithm of 0, but the power is defined.
    if (fn == Fn::kPow && a.value.zero() && b.value.finite() &&
        b.value.re > 0) {
      return {{}, 2 * model_.Ulps(fn) * model_.last_step.min_subnormal()};
    }
    const Complex<Real> value = ComplexValueOf(fn, a.value, b.value);
    if (fn == Fn::kUnjudgedWhere) {
      return b.value.zero() ? a : Value::Unjudged(value);
    }
    if (fn == Fn::kBounded && !a.unjudged()) {
      return {value, b.value.re * model_.accumulate.epsilon() + b.radius};
    }
    if (fn == Fn::kEither && !a.unjudged())
      return b.unjudged() ? b : Value{value, std::max(a.radius, b.radius)};
    if (IsExact(fn) || IsAnnotation(fn)) {
      // Only a copy of a value that is not finite is judged.
      const bool computes =
          fn == Fn::kNegative || fn == Fn::kIdentity || fn == Fn::kConjugate;
      if (computes && !a.value.finite()) return Value::Unjudged(value);
      return {value, a.radius};
    }
    if (!a.value.finite() || !b.value.finite() || !value.finite()) {
      return Value::Unjudged(value);
    }
    const Format& format =
        model_.one_step ? model_.last_step : model_.accumulate;
    const Real ulps = Ulps(fn, a, b);
    // A phase that rounding can turn anywhere says nothing of the result.
    if (!(ulps * format.epsilon() < 0.5)) return Value::Unjudged(value);
    Real radius =
        ulps * (format.epsilon() * value.modulus() + format.min_subnormal());
    if (fn == Fn::kMultiply || fn == Fn::kSquare) {
      const Real a_size = TaxicabSize(a.value);
      const Real b_size = TaxicabSize(b.value);
      if (bound_.Overflows(a_size * b_size + radius))
        return Value::Unjudged(value);
      const Real a_radius = Factor(a).radius;
      const Real b_radius = Factor(b).radius;
      return {value, radius + 2 * model_.accumulate.min_normal() +
                         a_radius * (b_size + 2 * b_radius) +
                         a_size * b_radius};
    }
    if (fn == Fn::kDivideByCount) {
      return {value, radius + a.radius / b.value.re + format.min_normal()};
    }
    if (IsAddition(fn) && !model_.one_step &&
        bound_.Overflows(TaxicabSize(value) + radius + a.radius + b.radius))
      return Value::Unjudged(value);
    if (IsAddition(fn))
      return {value,
              radius + a.radius + b.radius +
                  (model_.flush && !model_.one_step ? format.min_normal() : 0)};
    if (a.radius > 0 || b.radius > 0) return Value::Unjudged(value);
    if (!model_.flush) return {value, radius};
    // A term of the numerator or of the denominator may be flushed.
    if (fn == Fn::kDivide || fn == Fn::kReciprocal) {
      radius += 2 * model_.accumulate.min_normal() * (1 + value.modulus()) /
                b.value.modulus();
    }
    return {value, radius + 2 * format.min_normal()};
  }

  const Model& model_;
  Reading reading_;
  SumBound<Real> bound_;
};

}  // namespace tc

#endif  // ORACLE_EVAL_COMPLEX_H_
