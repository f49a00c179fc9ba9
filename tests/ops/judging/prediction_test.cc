#include <gtest/gtest.h>

#include "ops/judging/judging.h"
#include "ops/space/case_stream.h"
#include "props/mutants.h"

namespace tc {
namespace {

auto Essentials(JointJudgement one) {
  return std::tuple(one.unjudged, one.wrong, one.closest.share,
                    one.least_errors.of(0).too_large,
                    one.worst ? one.worst->mismatch.expectation : "");
}

TEST(Prediction, ChangesNoJudgement) {
  for (const char* name :
       {"layer_norm.vjp", "gelu.vjp", "max_pool.vjp", "conv.vjp"}) {
    const CaseSpace space(RequireOp(name),
                          {.dtypes = {f32}, .max_elements = 4096});
    Contract looser = space.contract();
    looser.accumulate = "bf16";
    int predicted = 0;
    int caught = 0;
    for (int64_t i = 20; i < 50; ++i) {
      Choices choices = CaseStream{.most_elements = 4096}.ChoicesOf(i);
      DrawNotes notes;
      const Case c = space.Draw(choices, f32, &notes);
      predicted += notes.prediction.inputs == c.inputs.data();
      std::vector<Tensor> outputs =
          ResultsOf(ReferencesOf(space.op(), c),
                    std::vector(c.outputs.size(), f32), QuickResult);
      if (i % 2 == 1) outputs.back() = Scaled(outputs.back(), 1e-3);
      for (const Contract* contract :
           {&space.contract(), &std::as_const(looser)}) {
        const auto judge = [&](const Prediction* prediction) {
          return JudgeCase(space.op(), *contract, c, outputs,
                           Certainty::kFastTier, true, Sampling::kIfLarge,
                           prediction);
        };
        const JointJudgement plain = judge(nullptr);
        EXPECT_EQ(Essentials(judge(&notes.prediction)), Essentials(plain))
            << name << " " << i;
        caught += plain.worst.has_value();
      }
    }
    EXPECT_GT(predicted, 10) << name;
    EXPECT_GT(caught, 2) << name;
  }
}

}  // namespace
}  // namespace tc
