// Work on vectors, against the same work on one number at a time.
#include <gtest/gtest.h>

#include <cmath>

#include "gen/choices/random.h"
#include "ops/space/space.h"
#include "oracle/eval/real.h"
#include "oracle/eval/tier.h"
#include "props/mutants.h"
#include "tests/support/instruction_sets.h"

namespace tc {
namespace {

using Value = Interval<double>;

std::vector<Contract> ContractsOfEachKind() {
  return {{.dtypes = {f32}},
          {.dtypes = {f16}},
          {.dtypes = {bf16}, .subnormals = "flush"},
          {.dtypes = {f32}, .multiply = "tf32", .signed_zeros = true},
          {.dtypes = {f16}, .ulps = 9, .accumulate = "f16"}};
}

void ExpectAlike(const Value& block, const Value& alone) {
  ASSERT_EQ(block.unjudged(), alone.unjudged());
  if (alone.unjudged()) return;
  if (!std::isfinite(alone.magnitude())) {
    EXPECT_EQ(std::isnan(block.low), std::isnan(alone.low));
    EXPECT_TRUE(std::isnan(alone.low) || block.low == alone.low);
    return;
  }
  const double slack = 1e-4 * alone.radius() + 1e-14 * alone.magnitude();
  EXPECT_NEAR(block.low, alone.low, slack);
  EXPECT_NEAR(block.high, alone.high, slack);
}

std::vector<Value> BoundsOfAll(const Op& op, const Contract& contract,
                               const Case& c) {
  std::vector<Value> all;
  for (size_t i = 0; const Expr& y : ReferencesOf(op, c)) {
    const Bounds bounds = BoundsOf(y, contract, *c.outputs[i++].dtype);
    if (const auto* own = std::any_cast<std::vector<Value>>(&bounds.values))
      all.insert(all.end(), own->begin(), own->end());
  }
  return all;
}

TEST(Simd, ChangeNoCaseAndNoBoundOfAnyOp) {
  const std::vector<Contract> contracts = ContractsOfEachKind();
  int64_t compared = 0;
  for (const Op* op : Catalogue()) {
    if (op->judging.check || (op->primal && op->primal->primal)) continue;
    for (uint64_t seed = 0; seed < contracts.size(); ++seed) {
      const Contract& contract = contracts[seed];
      const DType dtype = contract.dtypes[0];
      std::optional<CaseSpace> space;
      try {
        space.emplace(*op, contract);
      } catch (const Error&) {
        continue;
      }
      SCOPED_TRACE(absl::StrCat(op->name, " ", seed));
      std::vector<Tensor> inputs;
      std::vector<Value> alone;
      ForEachInstructionSet([&](int set) {
        Choices choices(CombineText(seed, op->name), 200);
        const Case c = space->Draw(choices, dtype);
        const std::vector<Value> bounds = BoundsOfAll(*op, contract, c);
        if (set == 0) std::tie(inputs, alone) = std::tie(c.inputs, bounds);
        ASSERT_EQ(c.inputs, inputs);
        for (size_t i = 0; i < bounds.size(); ++i, ++compared)
          ExpectAlike(bounds[i], alone[i]);
      });
    }
  }
  EXPECT_GT(compared, 100000);
}

TEST(Simd, ChangeNoBoundOfProductsThatGoThroughAGemm) {
  const auto just = [](int64_t extent) { return DimLimits{.in = {extent}}; };
  std::vector<Contract> contracts = ContractsOfEachKind();
  contracts.push_back({.dtypes = {f8e4m3fn}});
  int64_t judged = 0;
  for (const std::string name : {"matmul", "attention"}) {
    for (Contract contract : contracts) {
      contract.dims = {{"m", just(35)},
                       {"n", just(43)},
                       {name == "matmul" ? "k" : "d", just(29)}};
      if (name == "attention") contract.dims["e"] = just(27);
      contract.max_elements = 4096;
      const CaseSpace space(RequireOp(name), contract);
      for (uint64_t seed = 0; seed < 12; ++seed) {
        SCOPED_TRACE(absl::StrCat(name, " ", seed));
        Choices choices(seed, 4096);
        const Case c = space.Draw(choices, contract.dtypes[0]);
        std::vector<Value> alone;
        ForEachInstructionSet([&](int set) {
          const auto bounds = BoundsOfAll(space.op(), contract, c);
          if (set == 0) alone = bounds;
          for (size_t i = 0; i < bounds.size(); ++i) {
            ExpectAlike(bounds[i], alone[i]);
            judged += bounds[i].unjudged() ? 0 : 1;
          }
        });
      }
    }
  }
  EXPECT_GT(judged, 100000);
}

TEST(Simd, AcquitOnlyWhatIsRightByItself) {
  Random random(1);
  int64_t wrong = 0;
  for (const char* name :
       {"exp", "add", "copy", "cast", "softmax", "sum", "matmul", "tanh.vjp"}) {
    for (const Contract& contract : ContractsOfEachKind()) {
      const CaseSpace space(RequireOp(name), contract);
      for (uint64_t seed = 0; seed < 30; ++seed) {
        Choices choices(seed, 200);
        const Case c = space.Draw(choices, contract.dtypes[0]);
        Tensor y = RightOutputs(space.op(), c)[0];
        if (!Is(y.dtype(), kFloat)) continue;
        for (int64_t i = 0; i < y.size(); ++i) {
          const double ulp = Info(y.dtype()).format->Ulp(y[i]);
          WritePart(
              y, i,
              random.OneOf({y[i], y[i] + ulp, y[i] - 4 * ulp, y[i] + 99 * ulp,
                            -y[i], 0.0, kNan, kInfinity}));
        }
        const Expr reference = ReferencesOf(space.op(), c)[0];
        const std::vector<ElementGrade> each =
            GradeElements(reference, contract, y);
        active_instruction_set =
            static_cast<int>(seed % (BestInstructionSet() + 1));
        const Judgement whole =
            Judge(reference, contract, y, Certainty::kFastTier);
        active_instruction_set = BestInstructionSet();
        ASSERT_EQ(whole.wrong,
                  std::ranges::count(each, Grade::kWrong, &ElementGrade::grade))
            << name << " " << seed;
        ASSERT_EQ(whole.unjudged, std::ranges::count(each, Grade::kUnjudged,
                                                     &ElementGrade::grade))
            << name << " " << seed;
        wrong += whole.wrong;
      }
    }
  }
  EXPECT_GT(wrong, 10000);
}

TEST(Simd, TakeFunctionsAsTheCLibraryDoes) {
  std::vector<double> values = {0, 1, 706, 709.7, 710, 745, kInfinity, kNan};
  for (int i = 0; i < 2048; ++i) {
    values.push_back(i * 0.3719);
    values.push_back(std::ldexp(1 + i % 7 / 7.0, i % 277 - 149));
  }
  Tensor x(f32, {2 * std::ssize(values)});
  for (int64_t i = 0; i < x.size(); ++i)
    WritePart(x, i, i % 2 == 0 ? values[i / 2] : -values[i / 2]);
  using enum Fn;
  for (const Fn fn :
       {kExp, kLog, kLog1p, kSqrt, kFloor, kCeil, kTrunc, kRound}) {
    ForEachInstructionSet([&](int) {
      const Bounds bounds = BoundsOf(Map(fn, {Input(x, 0)}), {}, f32);
      for (int64_t i = 0; i < x.size(); ++i) {
        const double got =
            std::any_cast<const std::vector<Value>&>(bounds.values)[i].value;
        const double right = Library(fn, x[i]);
        SCOPED_TRACE(absl::StrCat(static_cast<int>(fn), " of ", x[i]));
        ASSERT_EQ(std::isnan(got), std::isnan(right));
        if (std::isnan(right)) continue;
        ASSERT_EQ(std::signbit(got), std::signbit(right));
        ASSERT_TRUE(got == right ||
                    std::abs(got - right) <= 5 * kF64.Ulp(right));
      }
    });
  }
}

}  // namespace
}  // namespace tc
