// Each allowance is there for a right kernel, which is accused without it.
#include "oracle/expr/allowances.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ops/space/case_stream.h"
#include "props/checker.h"
#include "tests/support/support.h"

namespace tc {
namespace {

Tensor Tabulated(DType dtype, const Shape& shape,
                 const std::function<double(int64_t)>& element) {
  std::vector<double> values(ElementCount(shape));
  for (int64_t i = 0; i < std::ssize(values); ++i) values[i] = element(i);
  return MakeTensor(dtype, shape, values);
}

Tensor Ramp(DType dtype, const Shape& shape, double first, double step) {
  return Tabulated(dtype, shape, [=](int64_t i) { return first + i * step; });
}

Tensor FirstAndRest(DType dtype, const Shape& shape, double first,
                    double rest) {
  return Tabulated(dtype, shape,
                   [=](int64_t i) { return i == 0 ? first : rest; });
}

Tensor Uniform(DType dtype, const Shape& shape, double value) {
  return Ramp(dtype, shape, value, 0);
}

Case AttentionCase(std::vector<Tensor> inputs) {
  return {.attrs = {{"scale", 1.0},
                    {"causal", false},
                    {"bottom_right", false},
                    {"window", 0}},
          .inputs = std::move(inputs)};
}

Case DotCase(DType dtype, const std::vector<double>& a,
             const std::vector<double>& b) {
  return {.attrs = {{"transpose_a", false}, {"transpose_b", false}},
          .inputs = {MakeTensor(dtype, {1, std::ssize(a)}, a),
                     MakeTensor(dtype, {std::ssize(b), 1}, b)}};
}

// Only the first key has a value, and every later one rescales it. Truncating
// the exponential of this step loses nearly an ulp.
Case RisingScores() {
  const Shape keys = {1, 1, 2048, 1};
  return AttentionCase({Uniform(f32, {1, 1, 1, 1}, 1),
                        Ramp(f32, keys, -29, 29.0 / 1024),
                        FirstAndRest(f32, keys, 0x1p30, 0)});
}

// Scaled, each factor is just over a value of bf16, so the reference's cuts
// cost next to nothing.
Case ProductsThatCancel() {
  Case c = AttentionCase({Ramp(bf16, {1, 1, 8, 2}, 1 + 0x1p-7, 0x1p-7),
                          MakeTensor(bf16, {1, 1, 2, 2}, {64.5, -64.5, 0, 0}),
                          MakeTensor(bf16, {1, 1, 2, 1}, {1, 0})});
  c.attrs["scale"] = 1 + 0x1p-7;
  return c;
}

// Two keys count, and all the later blocks vanish.
Case OneBlockOfMany() {
  const Shape keys = {1, 1, 2048, 1};
  return AttentionCase(
      {Ramp(f32, {1, 1, 16, 1}, 0.5, 0.04),
       Tabulated(f32, keys,
                 [](int64_t i) { return i < 2 ? -1.0 * i : -1000.0; }),
       FirstAndRest(f32, keys, 1, 0)});
}

// Each of the first key's products is under half an ulp of the bias.
Case ProductsLostInBias() {
  const auto key = [](int64_t i) { return i < 256 ? 0x1.fp-20 : 0; };
  return AttentionCase(
      {Uniform(f32, {1, 1, 1, 256}, 1), Tabulated(f32, {1, 1, 2, 256}, key),
       MakeTensor(f32, {1, 1, 2, 1}, {1, 0}), Uniform(f32, {1, 1, 1, 2}, 32)});
}

// bf16 all but holds 1 - ratio = 217 / 256, its reciprocal, and 167 times that,
// so the reference's cuts cost nothing. Scaled, the two of x round apart.
Case CancellingTerms() {
  return {.attrs = {{"ratio", 39.0 / 256}},
          .inputs = {MakeTensor(bf16, {1, 2}, {131, 136}),
                     MakeTensor(bf16, {1, 2}, {167, -167}),
                     Uniform(bf16, {1}, 0), Uniform(boolean, {1, 1, 2}, 1)}};
}

// Each state after the first adds under half an ulp to the logarithm.
Case StatesLostInLogSum() {
  return {.attrs = {{"reduction", "none"}},
          .inputs = {FirstAndRest(f32, {1, 1, 32}, 1000, 989.5),
                     Uniform(f32, {32, 32}, 0), Uniform(i64, {1, 1}, 0),
                     Uniform(i64, {1}, 1)}};
}

Case CotangentsWithLargeLogarithms() {
  return {.attrs = {{"axis", 1}, {"exclusive", false}, {"reverse", false}},
          .inputs = {Ramp(f32, {256, 1}, 0.1, 0.003),
                     Ramp(f32, {256, 1}, 1e9, 1e7)}};
}

Case SlopesBetween(double least, double most) {
  return {.inputs = {Ramp(f32, {2048}, least, (most - least) / 2048),
                     Ramp(f32, {2048}, 1, 0.001)}};
}

// 1 / 241 is just under a value of bf16, so truncating it loses the most.
Case ManyTies() {
  return {.attrs = {{"axes", Ints{1}}, {"keepdims", false}},
          .inputs = {Tabulated(bf16, {8, 241},
                               [](int64_t i) { return std::floor(i / 241.0); }),
                     Ramp(bf16, {8}, 1, 0x1p-4)}};
}

// An input in the middle is in four windows.
Case CotangentsWhoseSumOverflows() {
  return {
      .attrs = {{"window", Ints{4}},
                {"strides", Ints{1}},
                {"padding", "explicit"},
                {"pads_begin", Ints{0}},
                {"pads_end", Ints{0}},
                {"ceil_mode", false},
                {"count_include_pad", true}},
      .inputs = {Uniform(f32, {1, 1, 7}, 0), Uniform(f32, {1, 1, 4}, 1e38)}};
}

// dy x overflows, while no step of the reference comes within 2^16 of that.
Case MeanFarFromZero() {
  return {
      .attrs = {{"epsilon", 1.0}},
      .inputs = {Uniform(f32, {1, 2}, 0x1p19), Uniform(f32, {2}, 1),
                 Uniform(f32, {2}, 0), FirstAndRest(f32, {1, 2}, 0x1p110, 0)}};
}

// Normalised, the first x is subnormal.
Case SubnormalMeetsScale() {
  return {.attrs = {{"epsilon", 1e-5}},
          .inputs = {MakeTensor(f32, {2}, {0x1p-99, 0x1p36}),
                     MakeTensor(f32, {2}, {0x1p82, 0}),
                     MakeTensor(f32, {2}, {1, 0})}};
}

struct Witness {
  const char* kernel;
  // Where drawn cases seldom show the need.
  std::optional<Case> built = {};
};

// It has no default, so an allowance without a kernel does not compile.
#pragma GCC diagnostic push
#pragma GCC diagnostic error "-Wswitch"
std::optional<Witness> WitnessOf(Allowance allowance) {
  using enum Allowance;
  switch (allowance) {
    case kOnlineRescaling:
      return Witness{"attention_key_by_key", RisingScores()};
    case kCutTerms:
      return Witness{"attention_lse_cut_terms"};
    case kCutWeights:
      return Witness{"attention_cut_weights"};
    case kRegroupedFactors:
      return Witness{"silu_vjp_regrouped"};
    case kScaledTerms:
      return Witness{"dropconnect_scaled_input", CancellingTerms()};
    case kFoldedScale:
      return Witness{"attention_scaled_query", ProductsThatCancel()};
    case kSubnormalFactors:
      return Witness{"matmul_f16_tensor_core",
                     DotCase(f16, {0x1p-24, 0x1p-14}, {0x1p15, 0x1p-14})};
    case kFp8Sums:
      return Witness{"matmul_fp8_tensor_core",
                     DotCase(f8e4m3fn, {256, 1}, {256, 1})};
    case kSumFromBias:
      return Witness{"attention_from_bias", ProductsLostInBias()};
    case kSavedLogSum:
      return Witness{"attention_vjp_flash"};
    case kSplitKeys:
      return Witness{"attention_split_keys"};
    case kNormalisedBlocks:
      return Witness{"attention_normalised_blocks", OneBlockOfMany()};
    case kRunningLogSum:
      return Witness{"crf_logaddexp", StatesLostInLogSum()};
    case kScannedLogarithms:
      return Witness{"cumlogsumexp_vjp_logarithms",
                     CotangentsWithLargeLogarithms()};
    case kDividedProduct:
      return Witness{"prod_vjp_divided"};
    case kSlopeFromCosh:
      return Witness{"tanh_vjp_cosh", SlopesBetween(0, 0.1)};
    case kSlopeFromErfcx:
      return Witness{"log_ndtr_vjp_erfcx", SlopesBetween(1.3, 1.4)};
    case kGateFromTheOther:
      return Witness{"rnn_cell_by_sigmoid"};
    case kFoldedMean:
      return Witness{"batch_norm_folded"};
    case kCutBeforeBias:
      return Witness{"layer_norm_cut_before_bias"};
    case kCoordinates:
      return Witness{"grid_sample_from_centre"};
    case kMovedFactors:
      return Witness{"avg_pool_vjp_divides_last",
                     CotangentsWhoseSumOverflows()};
    case kLateFactors:
      return Witness{"rms_norm_vjp", SubnormalMeetsScale()};
    case kInt8Blocks:
      return Witness{"q8_0_matmul_int8_activations"};
    case kMeanApart:
      return Witness{"layer_norm_vjp_ds_db", MeanFarFromZero()};
    case kTransforms:
      return Witness{"conv_winograd"};
    case kMixedRows:
      return Witness{"rfft_paired_rows"};
    case kTiedShares:
      return Witness{"max_vjp_cut_weights", ManyTies()};
  }
  return std::nullopt;  // Of a number past the last allowance.
}
#pragma GCC diagnostic pop

std::vector<Case> CasesOf(const CaseSpace& space, const Witness& witness) {
  const CaseStream stream =
      StreamFor(1, space.op(), space.contract().dtypes[0], 2048);
  std::vector<Case> cases;
  for (int64_t index = 0; index < (witness.built ? 50 : 300); ++index) {
    Choices choices = stream.ChoicesOf(index);
    cases.push_back(space.Draw(choices, stream.dtype));
  }
  if (witness.built) {
    Case& built = cases.emplace_back(*witness.built);
    built.op = space.op().name;
    EXPECT_EQ(space.Complete(built), std::nullopt);
  }
  return cases;
}

void ExpectNeed(Allowance allowance, const Witness& witness,
                const Kernel& kernel) {
  const CaseSpace space(RequireOp(kernel.op), kernel.contract());
  Contract contract = space.contract();
  // It is granted only to a GPU's kernel that does not declare its sums.
  if (allowance == Allowance::kFp8Sums) {
    contract.device = "cuda";
    contract.accumulate.clear();
  }
  Caller caller(space, kernel.open, nullptr);
  int accusations = 0;
  for (const Case& c : CasesOf(space, witness)) {
    const CallResult result = caller.Call(c, {}, Placement::kBetweenBands);
    ASSERT_FALSE(result.verdict) << result.verdict->message;
    const auto judge = [&] {
      return JudgeOutputs(space.op(), contract, c, result.outputs,
                          Certainty::kConfirmed);
    };
    const Verdict granted = judge();
    ASSERT_TRUE(granted.passed()) << granted.message;
    if (accusations > 0) continue;
    const Withholding withholding(allowance);
    accusations += judge().failed();
  }
  EXPECT_GT(accusations, 0);
}

TEST(AllowancesTest, EachLetsARightKernelPass) {
  const Backend zoo = LoadPlugin(ZOO_PLUGIN);
  for (uint8_t number = 0;; ++number) {
    const auto allowance = static_cast<Allowance>(number);
    const std::optional<Witness> witness = WitnessOf(allowance);
    if (!witness) break;
    const std::string name = std::string("honest.") + witness->kernel;
    SCOPED_TRACE(name);
    const auto kernel = std::ranges::find(zoo.kernels, name, &Kernel::name);
    ASSERT_NE(kernel, zoo.kernels.end());
    ExpectNeed(allowance, *witness, *kernel);
  }
}

}  // namespace
}  // namespace tc
