// A user's op as a formula in a case file.
#include "ops/formula/stored_ops.h"

#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include "ops/core/validate.h"
#include "ops/space/case_stream.h"
#include "props/lost_bounds.h"
#include "tests/support/support.h"

namespace tc {
namespace {

TENSORCHECK_OP(stored_step)
    .Input("x", "m+ n+")
    .Output("y", "m n")
    .Reference([](const Inputs& in, const Attrs&) {
      return Apply("silu", {in[0]});
    });

TENSORCHECK_OP(stored_router)
    .Input("x", "m+ n+")
    .Input("total", "n")
    .Frozen("packed", "n", u8)
    .Output("weights", "m 1")
    .Output("ids", "m 1", i32)
    .Updates("total")
    .Within("x", -8, 8)
    .Attribute("scale", {0.5, 3.0})
    .Reference([](const Inputs& in, const Attrs& attrs) {
      const Expr scores =
          Apply("stored_step", {in[0]}) * attrs.Real("scale") + (in[2] >> 4);
      const auto [values, indices] = RoundedTo(scores, bf16).TopK(1);
      return std::vector{-values, indices, in[1] + Reshape(in[0].Sum(0), {-1})};
    });

std::string SavedText(const std::string& op, int64_t index,
                      std::vector<Tensor>& exact) {
  const CaseSpace space(RequireOp(op), {.dtypes = {f32}});
  Choices choices = StreamFor(1, space.op(), f32, 64).ChoicesOf(index);
  const Case c = space.Draw(choices, f32);
  exact = ExactOutputs(space.op(), c);
  CaseFile file = {space.StandingAlone(c)};
  AddFormulas(space.op(), file);
  return absl::StrReplaceAll(FormatCaseFile(file),
                             {{"stored_router", "not_defined"}});
}

std::vector<Tensor> ResultsIn(const std::string& text) {
  CaseFile file = ParseCaseFile(text);
  DefineByFormulas(file);
  return ExactOutputs(NormalizeUnjudged(file.content), file.content);
}

TEST(StoredFormulas, GiveWhatTheDefinitionDoes) {
  for (const char* op : {"stored_router", "stored_router.vjp"}) {
    for (int64_t index = 0; index < 12; ++index) {
      std::vector<Tensor> exact;
      const std::string text = SavedText(op, index, exact);
      EXPECT_EQ(FormatOutputs(ResultsIn(text)), FormatOutputs(exact)) << text;
    }
  }
}

TEST(StoredFormulas, AreRefusedWithTheirCause) {
  std::vector<Tensor> exact;
  const std::string text = SavedText("stored_router", 3, exact);
  const auto changed = [&](const char* from, const char* to) {
    return [=] { ResultsIn(absl::StrReplaceAll(text, {{from, to}})); };
  };
  EXPECT_TRUE(Refuses(changed(R"("args":[0])", R"("args":[99])"),
                      "there is no value 99"));
  EXPECT_TRUE(Refuses(changed("silu", "sillu"), "the nearest is 'silu'"));
  EXPECT_TRUE(
      Refuses(changed(R"("format": 4)", R"("format": 3)"), "needs format 4"));
}

std::string ChainOf(int64_t steps) {
  std::string text =
      R"({"format": 4, "op": "chain", "inputs": [{"dtype": "f32", "shape": [], "values": [2]}],
      "formula": {"inputs": [{"name": "x"}], "steps": [)";
  for (int64_t i = 0; i < steps; ++i)
    absl::StrAppend(&text, i > 0 ? "," : "", R"({"op": "negative", "args": [)",
                    i, "]}");
  return absl::StrCat(
      text,
      R"(], "outputs": [{"name": "y", "dtype": "f32", "shape": [], "value": )",
      steps, "}]}}");
}

TEST(StoredFormulas, HaveLimitsOfDepthAndSize) {
  EXPECT_EQ(ResultsIn(ChainOf(101))[0][0], -2);
  EXPECT_TRUE(Refuses([] { ResultsIn(ChainOf(2001)); }, "2000 steps in a row"));
  EXPECT_TRUE(Refuses([] { ResultsIn(ChainOf(kMostFormulaSteps + 1)); },
                      "the limit of 50000"));
}

TENSORCHECK_OP(logistic_map)
    .Input("x", "n")
    .Output("y", "n")
    .Within("x", 0, 1)
    .Attribute("steps", {3, 40})
    .Reference([](const Inputs& in, const Attrs& attrs) {
      Expr x = in[0];
      for (int64_t i = 0; i < attrs.Int("steps"); ++i) x = 3.9 * x * (1 - x);
      return x;
    });

TEST(LostBounds, AreToldWithTheirStep) {
  const CaseSpace space(RequireOp("logistic_map"), {.dtypes = {f32}});
  const auto where = [&](int steps) {
    return WhereBoundsAreLost(space,
                              {{"logistic_map",
                                {{"steps", steps}},
                                {MakeTensor(f32, {3}, {0.2, 0.3, 0.45})}}});
  };
  EXPECT_EQ(where(3), std::nullopt);
  EXPECT_TRUE(Contains(where(40).value_or(""), "the bound is lost at step"));
}

}  // namespace
}  // namespace tc
