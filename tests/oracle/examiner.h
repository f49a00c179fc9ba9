// Asks the oracle about answers that a test makes up.
#ifndef TESTS_ORACLE_EXAMINER_H_
#define TESTS_ORACLE_EXAMINER_H_

#include <gtest/gtest.h>
#include <string>
#include <vector>

#include "ops/core/validate.h"
#include "props/checker.h"
#include "tests/support/support.h"

namespace tc {

// Judges answers to one case with one output.
class Examiner {
 public:
  Examiner(const std::string& op, const std::vector<Tensor>& inputs,
           Contract contract = {}, const Attrs& attrs = {})
      : case_{op, attrs, inputs},
        space_(Normalize(case_), WithDType(std::move(contract))) {
    EXPECT_EQ(space_.Complete(case_), std::nullopt);
  }

  Verdict VerdictOn(const std::vector<double>& parts) const {
    const Output& y = case_.outputs[0];
    return JudgeOutputs(space_.op(), space_.contract(), case_,
                        {MakeTensor(*y.dtype, y.shape, parts)},
                        Certainty::kConfirmed, /*finds_closest=*/true);
  }

  std::string Grade(const std::vector<double>& parts) const {
    const Verdict verdict = VerdictOn(parts);
    if (verdict.failed()) return "wrong";
    return verdict.unjudged > 0 ? "unjudged" : "right";
  }

 private:
  Contract WithDType(Contract contract) const {
    contract.dtypes = {case_.inputs[0].dtype()};
    return contract;
  }

  Case case_;
  CaseSpace space_;
};

inline Tensor One(double value, DType dtype = f32) {
  return MakeTensor(dtype, {}, {value});
}

inline Examiner SumOf(const std::vector<double>& terms,
                      const Contract& contract = {}, DType dtype = f32) {
  return {"sum",
          {MakeTensor(dtype, {std::ssize(terms)}, terms)},
          contract,
          {{"axes", Attr(Ints{0})}, {"keepdims", false}}};
}

}  // namespace tc

#endif  // TESTS_ORACLE_EXAMINER_H_
