// A transform mixes a whole plane, so an element's error is relative to the
// 2-norms of the planes that make it, and not to its own terms.
#include "ops/judging/algorithms.h"

#include <cmath>
#include <span>

#include "oracle/expr/allowances.h"
#include "tensor/contract.h"
#include "tensor/elements.h"

namespace tc {
namespace {

int64_t PlaneSize(const Shape& shape) {
  return ElementCount(std::span(shape).subspan(2));
}

// Each output for a case in which a plane is one element: of_plane(its norm).
template <typename OfPlane>
std::vector<Tensor> OfCollapsed(const Op& op, const Case& c, OfPlane of_plane) {
  Case collapsed = {c.op, c.attrs};
  for (auto& [name, attr] : collapsed.attrs) {
    if (name == "padding") attr = "explicit";
    if (Ints* list = std::get_if<Ints>(&attr.value))
      std::ranges::fill(*list, name.find("pad") == std::string::npos);
  }
  for (const Tensor& x : c.inputs) {
    Shape shape = x.shape();
    std::fill(shape.begin() + 2, shape.end(), 1);
    Tensor& norms = collapsed.inputs.emplace_back(f64, shape);
    const int64_t parts = PlaneSize(x.shape()) * PartCount(x.dtype());
    for (int64_t plane = 0; plane < norms.size(); ++plane) {
      Scalar squares = 0;
      for (int64_t i = 0; i < parts; ++i)
        squares += std::pow(ReadScalar(x, plane * parts + i), 2);
      WritePart(norms, plane,
                of_plane(static_cast<double>(std::sqrt(squares))));
    }
  }
  std::vector<Tensor> outputs;
  for (const Expr& y : ReferencesOf(op, collapsed))
    outputs.push_back(QuickResult(y, f64));
  return outputs;
}

// Along each spatial axis, of any of a case's tensors.
Ints LongestExtents(const Case& c) {
  Ints longest(c.outputs[0].shape.begin() + 2, c.outputs[0].shape.end());
  for (const Tensor& x : c.inputs) {
    for (size_t axis = 0; axis < longest.size(); ++axis)
      longest[axis] = std::max(longest[axis], x.shape()[axis + 2]);
  }
  return longest;
}

std::vector<Expr> WithRowsMixed(const Case& c, const Contract& contract,
                                std::vector<Expr> references) {
  Scalar squares = 0;
  int64_t count = 0;
  for (const Expr& y : references) {
    const Tensor exact =
        QuickResult(y, Is(*c.outputs[0].dtype, kComplex) ? c128 : f64);
    for (int64_t part = 0; part < PartCount(exact); ++part)
      squares += std::pow(ReadScalar(exact, part), 2);
    count += exact.size();
  }
  const Format& accumulate = AccumulateFormat(contract, FormOf(c).dtypes);
  const double cuts =
      contract.multiply.empty()
          ? 1
          : std::max(1.0, ParseFormat(contract.multiply).epsilon() /
                              accumulate.epsilon());
  const auto norm = static_cast<double>(std::sqrt(squares));
  // What overflows or is not finite in one row may reach any other.
  const bool is_judged = std::ranges::all_of(c.inputs, AllFinite) &&
                         norm * std::pow(count, 2) * 16 <= accumulate.max;
  for (Expr& y : references) {
    y = is_judged ? OrBounded(y, Count(norm * cuts * UlpsOfMixedRows(count)))
                  : Map(Fn::kUnjudgedWhere, {y, 1});
  }
  return references;
}

}  // namespace

std::vector<Expr> UnderAlgorithm(const Op& op, const Case& c,
                                 const Contract& contract,
                                 std::vector<Expr> references) {
  if (contract.algorithm == "direct") return references;
  if (contract.algorithm == "mixed_rows") {
    return Grants(Allowance::kMixedRows)
               ? WithRowsMixed(c, contract, std::move(references))
               : references;
  }
  if (!Grants(Allowance::kTransforms)) return references;
  const Format& accumulate = AccumulateFormat(contract, FormOf(c).dtypes);
  const Format* stored = Info(c.inputs[0].dtype()).format;
  if (stored == nullptr) return references;
  const Format& multiply =
      contract.multiply.empty() ? *stored : ParseFormat(contract.multiply);
  const double epsilon = accumulate.epsilon();
  const double cut = multiply.Holds(accumulate) ? 0 : multiply.epsilon();
  // Underflow in a transform costs what rounding a value of this size does.
  const double floor =
      std::max(accumulate.min_normal(), multiply.min_normal()) /
      std::max(epsilon, contract.subnormals == "flush" ? 0 : cut);
  std::vector<Tensor> sizes =
      OfCollapsed(op, c, [&](double norm) { return norm + floor; });
  const std::vector<Tensor> channels =
      OfCollapsed(op, c, [](double) { return 1.0; });
  int64_t least = kElementLimit;
  int64_t most = 1;
  for (const Tensor& x : c.inputs) {
    least = std::min(least, PlaneSize(x.shape()));
    most = std::max(most, PlaneSize(x.shape()));
  }
  const TransformGrowth growth =
      GrowthOf(contract.algorithm, LongestExtents(c));
  for (size_t k = 0; k < references.size(); ++k) {
    // A filter's gradient adds up tiles too.
    const int64_t tiles =
        std::max<int64_t>(most / PlaneSize(c.outputs[k].shape), 1);
    for (int64_t i = 0; i < sizes[k].size(); ++i) {
      const double terms = channels[k][i];
      const double transformed =
          growth.magnified *
          (terms * tiles + growth.roundings + 3 * cut / epsilon);
      // A kernel may fall back on plain sums.
      WritePart(sizes[k], i, sizes[k][i] * (transformed + terms * least));
    }
    references[k] = Bounded(references[k], Literal(std::move(sizes[k])));
  }
  return references;
}

}  // namespace tc
