// Eigen's coefficient-wise math functions of one argument.
#include "backends/eigen/catalog.h"
#include "backends/eigen/coefficient_wise.h"
#include "backends/eigen/scalars.h"

namespace tc::eigen {

void AddUnary(Catalog& catalog) {
  AddFormula<1>(catalog, "abs", kFloats + kIntegers,
                [](const auto& x) { return x.abs(); });
  AddFormula<1>(catalog, "abs", kComplex, [](const auto& x) { return x.abs(); },
                {.json = kAnyLayoutOutOfPlace.json, .variant = "complex"});
  AddFormula<1>(catalog, "negative", kFloats + kComplex + kIntegers,
                [](const auto& x) { return -x; });
  AddFormula<1>(catalog, "sign", kFloats + kComplex + kIntegers,
                [](const auto& x) { return x.sign(); });
  AddFormula<1>(catalog, "square", kFloats + kComplex + kIntegers,
                [](const auto& x) { return x.square(); });

  AddFormula<1>(catalog, "floor", kFloats,
                [](const auto& x) { return x.floor(); });
  AddFormula<1>(catalog, "ceil", kFloats,
                [](const auto& x) { return x.ceil(); });
  AddFormula<1>(catalog, "round_away", kFloats,
                [](const auto& x) { return x.round(); });
  AddFormula<1>(catalog, "round", kFloats,
                [](const auto& x) { return x.rint(); });

  AddFormula<1>(catalog, "sqrt", kFloats + kComplex,
                [](const auto& x) { return x.sqrt(); });
  AddFormula<1>(catalog, "rsqrt", kFloats + kComplex,
                [](const auto& x) { return x.rsqrt(); });
  AddFormula<1>(catalog, "reciprocal", kFloats + kComplex,
                [](const auto& x) { return x.inverse(); });
  AddFormula<1>(catalog, "exp", kFloats + kComplex,
                [](const auto& x) { return x.exp(); });
  AddFormula<1>(catalog, "expm1", kFloats + kComplex,
                [](const auto& x) { return x.expm1(); });
  AddFormula<1>(catalog, "log", kFloats + kComplex,
                [](const auto& x) { return x.log(); });
  AddFormula<1>(catalog, "log2", kWide, [](const auto& x) { return x.log2(); });
  AddFormula<1>(catalog, "log10", kWide,
                [](const auto& x) { return x.log10(); });
  AddFormula<1>(catalog, "log1p", kFloats + kComplex,
                [](const auto& x) { return x.log1p(); });

  AddFormula<1>(catalog, "sin", kFloats, [](const auto& x) { return x.sin(); });
  AddFormula<1>(catalog, "cos", kFloats, [](const auto& x) { return x.cos(); });
  AddFormula<1>(catalog, "tan", kFloats, [](const auto& x) { return x.tan(); });
  AddFormula<1>(catalog, "asin", kFloats,
                [](const auto& x) { return x.asin(); });
  AddFormula<1>(catalog, "acos", kFloats,
                [](const auto& x) { return x.acos(); });
  AddFormula<1>(catalog, "atan", kFloats,
                [](const auto& x) { return x.atan(); });
  AddFormula<1>(catalog, "sinh", kFloats,
                [](const auto& x) { return x.sinh(); });
  AddFormula<1>(catalog, "cosh", kFloats,
                [](const auto& x) { return x.cosh(); });
  AddFormula<1>(catalog, "tanh", kFloats,
                [](const auto& x) { return x.tanh(); });
  AddFormula<1>(catalog, "asinh", kFloats,
                [](const auto& x) { return x.asinh(); });
  AddFormula<1>(catalog, "acosh", kFloats,
                [](const auto& x) { return x.acosh(); });
  AddFormula<1>(catalog, "atanh", kFloats,
                [](const auto& x) { return x.atanh(); });

  AddFormula<1>(catalog, "conj", kComplex,
                [](const auto& x) { return x.conjugate(); });
  AddFormula<1>(
      catalog, "real", kComplex, [](const auto& x) { return real(x); },
      kAnyLayoutOutOfPlace);
  AddFormula<1>(
      catalog, "imag", kComplex, [](const auto& x) { return imag(x); },
      kAnyLayoutOutOfPlace);
  AddFormula<1>(
      catalog, "angle", kComplex, [](const auto& x) { return x.arg(); },
      kAnyLayoutOutOfPlace);
}

}  // namespace tc::eigen
