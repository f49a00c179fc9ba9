// Ops that users define: their cases, their bounds, and their mistakes.
#include "ops/core/definition.h"

#include <gtest/gtest.h>

#include <cmath>

#include "ops/core/gradients.h"
#include "ops/core/validate.h"
#include "oracle/grad/gradient.h"
#include "props/checker.h"
#include "props/counts.h"
#include "props/mutants.h"
#include "tests/support/support.h"

namespace tc {
namespace {

using Formula = std::function<Expr(const Inputs&, const Attrs&)>;

Expr First(const Inputs& in, const Attrs&) { return in[0]; }

// Judges y for an f32 op whose inputs have rank 1, and whose output rank 0.
std::string VerdictOnDefined(const Formula& formula,
                             const std::vector<std::vector<double>>& inputs,
                             double y) {
  Case c;
  for (const auto& row : inputs)
    c.inputs.push_back(MakeTensor(f32, {std::ssize(row)}, row));
  const Judgement judgement =
      Judge(Reshape(formula(InputsOf(c), {}), {}), {}, MakeTensor(f32, {}, {y}),
            Certainty::kConfirmed);
  if (judgement.worst) return "wrong";
  return judgement.unjudged > 0 ? "unjudged" : "right";
}

TEST(OwnBounds, LetABiasJoinASumAnywhere) {
  const Formula biased = [](const Inputs& in, const Attrs&) {
    return Apply("sum", {in[0]}, {{"axes", 0}}) + in[1];
  };
  // Each 1 is lost in turn if the bias comes first.
  const std::vector<double> ones(64, 1);
  EXPECT_EQ(VerdictOnDefined(biased, {ones, {0x1p24}}, 0x1p24), "right");
  EXPECT_EQ(VerdictOnDefined(biased, {ones, {0x1p24}}, 0x1p24 - 128), "wrong");
  EXPECT_EQ(VerdictOnDefined(biased, {ones, {0x1p23}}, 0x1p23 + 63), "wrong");
}

TEST(OwnBounds, LetFactorsMeetInAnyOrder) {
  const Formula product = [](const Inputs& in, const Attrs&) {
    return in[0] * in[1] * in[2];
  };
  EXPECT_EQ(VerdictOnDefined(product, {{0x1p100}, {0x1p-100}, {0x1p-100}}, 0),
            "right");
  EXPECT_EQ(
      VerdictOnDefined(product, {{0x1p100}, {0x1p-100}, {0x1p100}}, kInfinity),
      "unjudged");
  EXPECT_EQ(VerdictOnDefined(product, {{0x1p100}, {0x1p-60}, {0x1p-60}}, 0),
            "wrong");
}

TEST(OwnBounds, RoundOnlyWhereTheReferenceSays) {
  const Formula plain = [](const Inputs& in, const Attrs&) {
    return in[0] * in[1];
  };
  const Formula rounded = [](const Inputs& in, const Attrs&) {
    return RoundedTo(in[0], bf16) * in[1];
  };
  const std::vector<std::vector<double>> inputs = {{1 + 0x1p-10}, {3}};
  EXPECT_EQ(VerdictOnDefined(plain, inputs, 3), "wrong");
  EXPECT_EQ(VerdictOnDefined(rounded, inputs, 3), "right");
  EXPECT_EQ(VerdictOnDefined(rounded, inputs, 3 + 0x3p-10), "right");
  EXPECT_EQ(VerdictOnDefined(rounded, inputs, 3 + 0x3p-7), "wrong");
}

TEST(OwnBounds, LetAKernelRoundAConstant) {
  const Formula tenth = [](const Inputs& in, const Attrs&) {
    return in[0] * 0.1;
  };
  for (int i = 1; i < 100; ++i) {
    const auto x = static_cast<float>(i);
    EXPECT_EQ(VerdictOnDefined(tenth, {{x}}, x * 0.1f), "right") << x;
  }
}

TEST(OwnBounds, CarryAnErrorThroughEveryFunction) {
  for (const char* name : {"sin", "cos", "tan", "silu", "gelu"}) {
    const Formula of_sum = [&](const Inputs& in, const Attrs&) {
      return Apply(name, {in[0] + in[1]});
    };
    const auto at = [&](double x) {
      return Evaluate(name, {MakeTensor(f32, {}, {x})})[0][0];
    };
    EXPECT_EQ(VerdictOnDefined(of_sum, {{4097}, {0x1p-13}}, at(4097)), "right")
        << name;
    EXPECT_EQ(VerdictOnDefined(of_sum, {{4097}, {0x1p-13}}, at(4097.25)),
              "wrong")
        << name;
  }
}

TEST(OwnBounds, LetACloseComparisonGoEitherWay) {
  const Formula gated = [](const Inputs& in, const Attrs&) {
    return Apply("where", {Apply("greater", {in[0] + in[1], 1}), 5, 7});
  };
  EXPECT_EQ(VerdictOnDefined(gated, {{1}, {0x1p-30}}, 5), "right");
  EXPECT_EQ(VerdictOnDefined(gated, {{1}, {0x1p-30}}, 7), "right");
  EXPECT_EQ(VerdictOnDefined(gated, {{1}, {0.5}}, 7), "wrong");
}

TEST(OwnBounds, LeaveAStepUnjudgedWhereItsOpIs) {
  const Formula gated = [](const Inputs& in, const Attrs&) {
    return Apply("silu", {in[0]}) * in[1];
  };
  EXPECT_EQ(VerdictOnDefined(gated, {{-kInfinity}, {1}}, kNan), "unjudged");
  // A kernel may multiply these two before it applies the gate.
  EXPECT_EQ(VerdictOnDefined(gated, {{-0x1p127}, {2}}, kNan), "unjudged");
  EXPECT_EQ(VerdictOnDefined(gated, {{-0x1p100}, {2}}, kNan), "wrong");
}

TEST(OwnBounds, LetAFactorGoIntoASum) {
  const Formula scaled = [](const Inputs& in, const Attrs&) {
    return Apply("sum", {in[0]}, {{"axes", 0}}) * in[1];
  };
  EXPECT_EQ(VerdictOnDefined(scaled, {{6, -7, 1}, {0.3}}, 0x1p-24), "right");
  EXPECT_EQ(VerdictOnDefined(scaled, {{6, -7, 1}, {0.3}}, 0x1p-16), "wrong");
}

TEST(OwnBounds, TakeEitherSideOfAKinkThatWhereMakes) {
  const Formula slope = [](const Inputs& in, const Attrs&) {
    const Expr leaky =
        Apply("where", {Apply("greater", {in[0], 0}), in[0], in[0] * 0.25});
    return Gradients({leaky}, {in[1]}, {in[0]})[0];
  };
  EXPECT_EQ(VerdictOnDefined(slope, {{0}, {1}}, 1), "right");
  EXPECT_EQ(VerdictOnDefined(slope, {{0}, {1}}, 0.25), "right");
  EXPECT_EQ(VerdictOnDefined(slope, {{0}, {1}}, 2), "wrong");
  EXPECT_EQ(VerdictOnDefined(slope, {{-1}, {1}}, 1), "wrong");
}

TEST(OwnBounds, LetAFlashKernelDivideLast) {
  const Formula attend = [](const Inputs& in, const Attrs&) {
    const Expr weights =
        Apply("softmax", {Reshape(in[0], {1, -1})}, {{"axis", -1}});
    return Apply("matmul", {weights, Reshape(in[1], {-1, 1})});
  };
  EXPECT_EQ(VerdictOnDefined(attend, {{0, 0}, {0x1p127, 0x1p127}}, kInfinity),
            "unjudged");
  EXPECT_EQ(VerdictOnDefined(attend, {{0, 0}, {1, 3}}, 2), "right");
  EXPECT_EQ(VerdictOnDefined(attend, {{0, 0}, {1, 3}}, 2.0001), "wrong");
}

// Each case and its right result must be accepted, and few go unjudged.
void ExpectUsable(const Op& op) {
  SCOPED_TRACE(op.name);
  const CaseSpace space(op, {.dtypes = {f32}, .max_elements = 512});
  Counts counts;
  for (int seed = 0; seed < 60; ++seed) {
    Choices choices(seed, 300);
    Case c = space.Draw(choices, f32);
    ASSERT_EQ(space.Complete(c), std::nullopt);
    const Verdict verdict =
        JudgeOutputs(space, c, RightOutputs(op, c), Certainty::kConfirmed);
    EXPECT_FALSE(verdict.failed()) << verdict.message;
    counts.Add(verdict);
  }
  EXPECT_LT(10 * counts.unjudged, counts.elements);
}

TEST(OwnOps, HaveCasesAndGradients) {
  const OpBuilder builders[] = {
      OpBuilder("pooled_embedding")
          .Input("table", "v d")
          .Indices("ids", "b t", "v")
          .Mask("keep", "b t 1")
          .Output("y", "b d")
          .Reference([](const Inputs& in, const Attrs&) {
            const Expr rows = Apply("take", {in[0], in[1]}, {{"axis", 0}});
            return Apply("sum", {Apply("where", {in[2], rows, 0})},
                         {{"axes", 1}});
          }),
      OpBuilder("conv_bias")
          .Like("conv")
          .Input("bias", "o")
          .Attribute("gain", {1, 0.5})
          .Reference([](const Inputs& in, const Attrs& attrs) {
            Attrs of_conv = attrs;
            of_conv.erase("gain");
            Shape along_channels(in[0].rank() - 1, 1);
            along_channels[0] = in[2].dim(0);
            return (Apply("conv", {in[0], in[1]}, of_conv) +
                    Reshape(in[2], along_channels)) *
                   attrs.Real("gain");
          }),
      OpBuilder("peak_of_triples")
          .Input("x", "... n+ 3")
          .Frozen("gain", "3")
          .Output("y", "... 3")
          .Reference([](const Inputs& in, const Attrs&) {
            return Apply("max", {in[0] * in[1]}, {{"axes", -2}});
          }),
      OpBuilder("attention_and_sums")
          .Like("attention")
          .Output("y", "b h m e")
          .Output("sums", "b h m")
          .Reference([](const Inputs& in, const Attrs& attrs) {
            return std::vector{Apply("attention", in, attrs),
                               Apply("sum", {in[0]}, {{"axes", -1}})};
          }),
      OpBuilder("log_and_gap")
          .Input("a", "* n")
          .Input("b", "* n")
          .Output("log", "* n")
          .Output("gap", "*")
          .Reference([](const Inputs& in, const Attrs&) {
            return std::vector{Apply("log", {in[0] * in[1]}),
                               Apply("sum", {in[0] - in[1]}, {{"axes", -1}})};
          }),
  };
  for (const OpBuilder& builder : builders) {
    const Op op = BuildUserOp(builder.definition());
    const Op first = GradientOf(op);
    ExpectUsable(op);
    ExpectUsable(first);
    ExpectUsable(GradientOf(first));
  }
}

TEST(OwnOps, MayNameAnAttributeAsTheOpTheyAreLikeDoesOnRequest) {
  const OpBuilder builder =
      OpBuilder("scaled_by_window")
          .Like("attention")
          .Attribute("window", {0.5})
          .Reference([](const Inputs& in, const Attrs& attrs) {
            return Apply("attention", in,
                         {{"scale", attrs.Real("window")}, {"causal", 0}});
          });
  const Op op = BuildUserOp(builder.definition());
  ExpectUsable(op);
  Choices choices(1, 100);
  const Case c = CaseSpace(op, {.dtypes = {f32}}).Draw(choices, f32);
  EXPECT_EQ(c.attrs.Real("window"), 0.5);
  EXPECT_FALSE(c.attrs.contains("bottom_right"));
}

testing::AssertionResult IsRefused(const OpBuilder& builder,
                                   const std::string& reason) {
  return Refuses(
      [&] {
        const Op op = BuildUserOp(builder.definition());
        const CaseSpace space(op,
                              {.dtypes = {f32}, .dims = {{"*", {.in = {2}}}}});
        Choices choices(0, 8);
        ReferencesOf(op, space.Draw(choices, f32));
      },
      reason);
}

OpBuilder Mine(const std::string& x = "n", const std::string& y = "n") {
  return OpBuilder("mine").Input("x", x).Output("y", y).Reference(First);
}

TEST(OwnOps, NameTheMistakeInADefinition) {
  EXPECT_TRUE(IsRefused(Mine("n/2"), "x: 'n/2' is no dim"));
  EXPECT_TRUE(IsRefused(Mine("n ..."), "'...' is no dim"));
  EXPECT_TRUE(IsRefused(Mine("rows", "row"), "the nearest is 'rows'"));
  EXPECT_TRUE(IsRefused(Mine("n", "... n"),
                        "only dims that start as the first input's"));
  EXPECT_TRUE(IsRefused(Mine().Input("x", "n"), "the name 'x' twice"));
  EXPECT_TRUE(
      IsRefused(Mine().Attribute("mode", {"a", 1}), "mode: expected text"));
  EXPECT_TRUE(IsRefused(OpBuilder("mine").Like("exp"), "it has no Reference"));
  EXPECT_TRUE(IsRefused(OpBuilder("mine").Like("argmax").Reference(First),
                        "which argmax is not"));
  EXPECT_TRUE(IsRefused(
      OpBuilder("mine").Like("matmul").Input("bias", "o").Reference(First),
      "unknown dim 'o'"));
}

TEST(OwnOps, RefuseAFormulaThatIsTooDeepToEvaluate) {
  const auto deepen = [] {
    Expr x = 1;
    for (int i = 0; i < 100000; ++i) x = x + 1;
  };
  EXPECT_TRUE(Refuses(deepen, "past the limit of 2000 steps"));
}

TEST(OwnOps, NameTheMistakeInAReference) {
  const auto with = [](const std::function<Expr(const Inputs&)>& formula) {
    return Mine().Reference(
        [=](const Inputs& in, const Attrs&) { return formula(in); });
  };
  EXPECT_TRUE(IsRefused(Mine("n", "2*n"),
                        "gave the shape [2] for y, whose dims call for [4]"));
  EXPECT_TRUE(
      IsRefused(with([](auto& in) { return in[1]; }), "there is no input 1"));
  EXPECT_TRUE(IsRefused(with([](auto& in) { return in[0] + Positions(3); }),
                        "[2] and [3] do not broadcast"));
  EXPECT_TRUE(IsRefused(with([](auto& in) { return Apply("gleu", {in[0]}); }),
                        "the nearest is 'gelu'"));
  EXPECT_TRUE(IsRefused(
      with([](auto& in) { return Apply("sum", {in[0]}, {{"axes", 1}}); }),
      "out of range for rank 1"));
  EXPECT_TRUE(IsRefused(with([](auto& in) { return in[0].TopK(3).values; }),
                        "cannot take 3 values of 2"));
  EXPECT_TRUE(IsRefused(with([](auto& in) { return Slice(in[0], 0, 0, 3); }),
                        "cannot slice from 0 to 3"));
}

// A registration lasts for the process, so it is made in a child.
TEST(OwnOpsDeathTest, HideABuiltInOpAndCanStillUseIt) {
  const auto result = [] {
    [[maybe_unused]] const OpRegistration doubled =
        OpBuilder("square").Like("square").Reference(
            [](const Inputs& in, const Attrs&) {
              return Apply("square", {in[0]}) * 2;
            });
    const Tensor three = MakeTensor(f32, {}, {3});
    return static_cast<int>(Evaluate("square", {three})[0][0] +
                            Evaluate("square.vjp", {three, three})[0][0]);
  };
  EXPECT_EXIT(_exit(result()), testing::ExitedWithCode(18 + 36), "");
}

}  // namespace
}  // namespace tc
