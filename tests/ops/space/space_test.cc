// The cases that are drawn for each op, and the check that judges them.
#include "ops/space/space.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>
#include <tensorcheck/gen.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "corpus/case_file.h"
#include "ops/core/validate.h"
#include "props/checker.h"
#include "props/mutants.h"
#include "shrink/passes.h"
#include "tensor/contract.h"
#include "tensor/json.h"
#include "tensor/layout.h"
#include "tensor/text.h"
#include "tests/support/support.h"

namespace tc {
namespace {

// Gradients are many and slow, and the audit has each in every dtype.
std::vector<DType> DTypesToTry(const Op& op) {
  if (op.primal == nullptr)
    return SomeOrAll(op.schema.DTypesAmong(op.schema.all_kinds()));
  return IsInDepth() ? std::vector{bf16, f64} : std::vector{bf16};
}

Contract WithEveryLayout(const Op& op) {
  return {.dtypes = DTypesToTry(op),
          .max_elements = 512,
          .layouts = {"strided", "expanded", "reversed", "strided_output",
                      "unaligned", "in_place"}};
}

// Fewer, of an op that is slow to judge.
int Affordable(const Op& op, int count) {
  return op.judging.cost >= 32  ? count / 4
         : op.judging.cost >= 8 ? count / 2
                                : count;
}

// count for each of the contract's dtypes.
std::vector<Case> DrawCases(const CaseSpace& space, int count, int64_t size) {
  std::vector<Case> cases;
  for (DType dtype : space.contract().dtypes) {
    for (int i = 0; i < count; ++i) {
      Choices choices(cases.size(), size);
      cases.push_back(space.Draw(choices, dtype));
    }
  }
  return cases;
}

// A file must be a valid case, inside the contract, that holds all of drawn.
void ExpectValid(const CaseSpace& space, const Case& drawn) {
  const std::string text = FormatCaseFile({space.StandingAlone(drawn)});
  SCOPED_TRACE(text.substr(0, 1000));
  Case read;
  ASSERT_NO_THROW(read = ParseCaseFile(text).content);
  ASSERT_NO_THROW(Normalize(read));
  ASSERT_EQ(space.Complete(read), std::nullopt);
  EXPECT_TRUE(space.StandingAlone(read) == space.StandingAlone(drawn));
}

class EveryOp : public testing::TestWithParam<std::string> {
 protected:
  const Op& op_ = RequireOp(GetParam());
};

TEST_P(EveryOp, DrawsValidCases) {
  const Contract picky = Picky(op_, {.dtypes = DTypesToTry(op_),
                                     .broadcast = false,
                                     .empty = false,
                                     .max_elements = 256,
                                     .values = "moderate"});
  for (const Contract& contract : {WithEveryLayout(op_), picky}) {
    const CaseSpace space(op_, contract);
    for (const Case& c : DrawCases(space, Affordable(op_, 8), 100))
      ExpectValid(space, c);
  }
}

// A fault that needs some size makes the shrinker try every cut that it has.
TEST_P(EveryOp, ShrinksThroughValidCases) {
  if (op_.name.ends_with(".vjp.vjp")) return;
  Contract contract = WithEveryLayout(op_);
  contract.dtypes = {contract.dtypes.back()};
  const CaseSpace space(op_, contract);
  const Verdict failure = Verdict::Failure(Property::kError, "too large");
  for (const Case& drawn : DrawCases(space, 3, 24)) {
    const int64_t least = drawn.InputElements() / 2;
    const auto try_case = [&](const Case& c) {
      return c.InputElements() >= least ? failure : Verdict();
    };
    Search search(space, try_case, drawn, failure, /*cautious=*/false);
    ShrinkCase(search);
    ExpectValid(space, search.best());
  }
}

TEST_P(EveryOp, MakesAValidCaseOfAnyChoices) {
  const CaseSpace space(op_, WithEveryLayout(op_));
  Random random(1);
  for (int i = 0; i < 40; i += 40 / Affordable(op_, 40) | 1) {
    const DType dtype =
        space.contract().dtypes[i % space.contract().dtypes.size()];
    ChoiceSequence script;
    for (int k = 0; k < 15 * i; ++k) {
      script.push_back(
          {random.Next() >> (i % 2 == 0 ? 62 : random.Next() % 64), k / 20});
    }
    Choices choices(script);
    const Case c = space.Draw(choices, dtype);
    ExpectValid(space, c);
    Choices again(choices.record());
    EXPECT_TRUE(space.Draw(again, dtype) == c) << FormatCaseLine(c);
  }
}

TEST_P(EveryOp, PassesTheExactResult) {
  // Values that are far apart take thousands of bits, and so much work.
  setenv("TENSORCHECK_LIMIT_SCALE", "10", 1);
  const auto restore =
      absl::MakeCleanup([] { unsetenv("TENSORCHECK_LIMIT_SCALE"); });
  const CaseSpace space(op_, WithEveryLayout(op_));
  for (const Case& c : DrawCases(space, Affordable(op_, 8), 24)) {
    const std::vector<Tensor> exact = ExactOutputs(op_, c);
    for (Certainty certainty : {Certainty::kFastTier, Certainty::kConfirmed}) {
      const Verdict verdict = JudgeOutputs(space, c, exact, certainty);
      EXPECT_FALSE(verdict.failed()) << verdict.message << "\n"
                                     << FormatCaseLine(c);
    }
  }
}

// Further off than rounding could take a sum of a few values of about 1.
void Spoil(Tensor& tensor, int64_t i) {
  if (!Is(tensor.dtype(), kInexact)) {
    const int bit = tensor.dtype() == boolean ? 1 : 2;
    return WriteInteger(tensor, i, ReadInteger(tensor, i) ^ bit);
  }
  WritePart(tensor, i * PartCount(tensor.dtype()), tensor[i] > 0 ? -384 : 384);
}

TEST_P(EveryOp, FailsOneWrongElement) {
  for (DType dtype : DTypesToTry(op_)) {
    Contract contract = {.dtypes = {dtype},
                         .empty = false,
                         .max_elements = 32,
                         .values = "moderate"};
    for (const Operand& operand : op_.schema.operands) {
      if (operand.is_data()) contract.tensors[operand.name].range = {-2, 2};
    }
    // With less, a constant row magnifies the error of its mean a millionfold.
    if (op_.primal &&
        std::ranges::count(op_.schema.attrs, "epsilon", &AttrSpec::name) > 0)
      contract.attrs["epsilon"] = {0.1};
    // The inverse of a tiny matrix is huge, and so is its bound.
    if (op_.name == "inv") contract.tensors["a"].range = {0.25, 2};
    if (op_.name == "q4_matvec") contract.multiply = "f32";
    // A difference of just the tolerance may go either way.
    if (op_.name == "approximate_equal") contract.attrs["tolerance"] = {8.0};
    // With a wider result or narrower factors, rounding moves it by many steps.
    if (op_.name == "quantize") {
      contract.attrs["to"] = {"i8"};
      contract.multiply = "f32";
    }
    const CaseSpace space(op_, contract);
    int caught = 0;
    for (const Case& c : DrawCases(space, 12, 16)) {
      if (caught == std::max(Affordable(op_, 12), 3)) break;
      std::vector<Tensor> outputs = RightOutputs(op_, c);
      Spoil(outputs[0], outputs[0].size() / 2);
      const Verdict verdict =
          JudgeOutputs(space, c, outputs, Certainty::kConfirmed);
      EXPECT_TRUE(verdict.failed() || verdict.unjudged > 0)
          << FormatCaseLine(c);
      caught += verdict.failed();
    }
    EXPECT_GE(caught, 3) << dtype;
  }
}

INSTANTIATE_TEST_SUITE_P(All, EveryOp, testing::ValuesIn([] {
                           std::vector<std::string> names;
                           for (const Op* op : Catalogue()) {
                             // One function makes gradients of both orders.
                             if (IsInDepth() || !op->name.ends_with(".vjp.vjp"))
                               names.push_back(op->name);
                           }
                           return names;
                         }()),
                         [](const auto& test) {
                           return absl::StrReplaceAll(test.param, {{".", "_"}});
                         });

std::vector<Case> ValidCases(const std::string& op, const std::string& json) {
  const CaseSpace space(RequireOp(op), ParseContract(json));
  std::vector<Case> cases = DrawCases(space, 20, 2000);
  for (Case& c : cases) {
    ExpectValid(space, c);
    c = space.StandingAlone(c);
  }
  return cases;
}

TEST(PickyContracts, MatmulOfWholeTilesIntoAWiderType) {
  for (const Case& c : ValidCases("matmul", R"({"dtypes": ["f16"],
      "tensors": {"out0": {"dtype": "f32"}}, "rank": [2, 2], "empty": false,
      "attrs": {"transpose_a": [false]}, "max_elements": 65536,
      "dims": {"m": {"multiple": 128}, "n": {"multiple": 128}, "k": {"max": 9}}})")) {
    const Output& y = c.outputs.at(0);
    EXPECT_EQ(y.dtype, f32);
    EXPECT_TRUE(y.shape[0] % 128 == 0 && y.shape[1] % 128 == 0);
    EXPECT_LE(c.inputs[0].shape()[1], 9);
    EXPECT_FALSE(c.attrs.Flag("transpose_a"));
  }
}

TEST(PickyContracts, AttentionWithEqualHeadSizes) {
  for (const Case& c :
       ValidCases("attention", R"({"dtypes": ["f16"], "empty": false,
      "tensors": {"q": {"order": [0, 2, 1, 3]}},
      "dims": {"d": {"in": [64, 128]}, "e": {"equals": "d"}}})")) {
    const Shape& q = c.inputs[0].shape();
    EXPECT_TRUE(q[3] == 64 || q[3] == 128);
    EXPECT_EQ(c.inputs[2].shape()[3], q[3]);
    EXPECT_EQ(c.inputs[0].layout().strides,
              (Ints{q[1] * q[2] * q[3], q[3], q[1] * q[3], 1}));
  }
}

TEST(PickyContracts, ConvOfThreeByThree) {
  for (const Case& c : ValidCases("conv", R"({"dtypes": ["f32"], "rank": [4, 4],
      "attrs": {"strides": [[1, 1], [2, 2]], "groups": [1]},
      "dims": {"window": {"in": [3]}}})")) {
    const Shape& w = c.inputs[1].shape();
    EXPECT_EQ(Shape(w.begin() + 1, w.end()),
              (Shape{c.inputs[0].shape()[1], 3, 3}));
    const Ints& strides = c.attrs.List("strides");
    EXPECT_TRUE(strides == Ints({1, 1}) || strides == Ints({2, 2}));
  }
}

TEST(PickyContracts, ThoseThatOnlyLargerCasesMeet) {
  for (const Case& c :
       ValidCases("top_k", R"({"dtypes": ["f32"], "attrs": {"k": [50]}})")) {
    EXPECT_EQ(c.attrs.Int("k"), 50);
  }
  for (const Case& c :
       ValidCases("max_pool", R"({"dtypes": ["f32"], "rank": [4, 4],
      "dims": {"window": {"equals": "spatial"}, "spatial": {"in": [8]}}})")) {
    EXPECT_EQ(c.attrs.List("window"), (Ints{8, 8}));
  }
  for (const Case& c : ValidCases("attention", R"({"dtypes": ["f32"],
      "dims": {"g": {"equals": "h"}, "h": {"in": [64]}}})")) {
    EXPECT_EQ(c.inputs[1].shape()[1], 64);
  }
  for (const Case& c :
       ValidCases("slice", R"({"dtypes": ["f32"], "rank": [1, 1],
      "empty": false, "attrs": {"begin": [[16]], "step": [[1]]}})")) {
    EXPECT_GT(c.inputs[0].size(), 16);
  }
}

TEST(CaseSpaces, BoundTheWorkOfLongWindows) {
  const Contract contract = {.rank = {3, 3}};
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    const gen::WindowedDims dims = Sample(seed, 1 << 16, gen::Windows,
                                          gen::WindowKind::kMaxPool, contract);
    EXPECT_LE(dims.output[2] * dims.window[0], 1 << 22) << dims;
  }
}

TEST(CaseSpaces, DrawEveryKindOfLayout) {
  const Op& op = RequireOp("exp");
  unsigned seen = 0;
  for (const Case& c : DrawCases(CaseSpace(op, WithEveryLayout(op)), 40, 100)) {
    const Tensor& x = c.inputs[0];
    seen |= KindsOf(x.shape(), x.dtype(), x.layout(), {});
    if (c.in_place) seen |= kInPlace;
    if (KindsOf(x.shape(), x.dtype(), c.outputs[0].layout, {}) & kStrided)
      seen |= kStridedOutput;
  }
  EXPECT_EQ(seen, kStrided | kExpanded | kReversed | kStridedOutput |
                      kUnaligned | kInPlace);
}

TEST(CaseSpaces, SayWhyACaseIsOutsideTheContract) {
  const CaseSpace space(
      RequireOp("exp"),
      {.dtypes = {f32}, .rank = {1, 1}, .empty = false, .values = "finite"});
  const auto reason = [&](const Tensor& x) {
    Case c = {.op = "exp", .inputs = {x}};
    return space.Complete(c).value_or("inside");
  };
  EXPECT_EQ(reason(Tensor(f32, {2})), "inside");
  EXPECT_EQ(reason(Tensor(f64, {2})), "its inputs are f64");
  EXPECT_EQ(reason(Tensor(f32, {2, 2})), "its rank is 2");
  EXPECT_EQ(reason(Tensor(f32, {0})), "x is empty");
  EXPECT_EQ(reason(MakeTensor(f32, {1}, {kNan})),
            "a value of x is not allowed");
}

TEST(CaseSpaces, RefuseAContractThatDoesNotFitTheOp) {
  const auto refuses = [](const char* op, const Contract& contract,
                          const char* part) {
    return Refuses([&] { CaseSpace(RequireOp(op), contract); }, part);
  };
  EXPECT_TRUE(refuses("exp", {.dtypes = {boolean}}, "x cannot be bool"));
  EXPECT_TRUE(refuses("softmax", {.dtypes = {f32}, .attrs = {{"axsi", {0}}}},
                      "the nearest is 'axis'"));
  EXPECT_TRUE(refuses("conv", {.dtypes = {f32}, .dims = {{"windows", {}}}},
                      "the nearest is 'window'"));
  EXPECT_TRUE(
      refuses("matmul", {.dtypes = {f32}, .rank = {0, 1}}, "no case can meet"));
  EXPECT_TRUE(refuses(
      "matmul",
      {.dtypes = {f32}, .dims = {{"k", {.min = 9, .max = 15, .multiple = 8}}}},
      "no extent fits the dim 'k'"));
}

}  // namespace
}  // namespace tc
