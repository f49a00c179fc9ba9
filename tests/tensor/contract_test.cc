#include "tensor/contract.h"
#include "tensor/json.h"

#include <gtest/gtest.h>

#include "tensor/layout.h"
#include "tests/support/support.h"

namespace tc {
namespace {

TEST(Contracts, NeedOnlyDTypes) {
  const Contract contract = ParseContract(R"({"dtypes": ["bool", "c128"]})");
  EXPECT_EQ(contract.dtypes, (std::vector{boolean, c128}));
  EXPECT_EQ(contract.rank, (std::array{0, 8}));
  EXPECT_EQ(contract.max_elements, INT64_MAX);
  EXPECT_EQ(contract.values, "any");
  EXPECT_EQ(contract.subnormals, "keep");
  EXPECT_EQ(AllowedLayouts(contract), 0u);
  EXPECT_TRUE(contract.broadcast && contract.empty && contract.deterministic);
  EXPECT_FALSE(contract.signed_zeros || contract.validates || contract.ulps);
}

TEST(Contracts, EveryKeyIsRead) {
  const Contract contract = ParseContract(R"({
    "dtypes": ["f16"], "device": "cuda", "rank": [2, 4],
    "tensors": {"x": {"order": [1, 0], "range": [-80, 80]},
                "out0": {"dtype": "f32"}},
    "attrs": {"axis": [-1], "axes": [[0, 1]], "mode": ["edge"]},
    "dims": {"k": {"min": 16, "max": 256, "multiple": 8},
             "d": {"in": [64, 128]}, "e": {"equals": "d"}},
    "broadcast": false, "empty": false, "max_elements": 1e3,
    "layouts": ["reversed", "in_place"], "values": "finite", "ulps": 2,
    "accumulate": "bf16", "multiply": "tf32", "subnormals": "flush",
    "signed_zeros": true, "deterministic": false, "validates": true})");
  EXPECT_EQ(contract.device, "cuda");
  EXPECT_EQ(contract.rank, (std::array{2, 4}));
  EXPECT_EQ(LimitsOf(contract, "x").order, (Ints{1, 0}));
  EXPECT_EQ(LimitsOf(contract, "x").range.value().low, -80);
  EXPECT_EQ(LimitsOf(contract, "x").range.value().high, 80);
  EXPECT_EQ(LimitsOf(contract, "out0").dtype, f32);
  EXPECT_EQ(contract.attrs.at("axis").at(0), Attr(-1));
  EXPECT_EQ(contract.attrs.at("axes").at(0), Attr(Ints{0, 1}));
  EXPECT_EQ(contract.attrs.at("mode").at(0), Attr("edge"));
  const DimLimits& k = contract.dims.at("k");
  EXPECT_EQ((Ints{k.min, k.max, k.multiple}), (Ints{16, 256, 8}));
  EXPECT_EQ(contract.dims.at("d").in, (Ints{64, 128}));
  EXPECT_EQ(contract.dims.at("e").equals, "d");
  EXPECT_EQ(contract.max_elements, 1000);
  EXPECT_EQ(AllowedLayouts(contract), kReversed | kInPlace);
  EXPECT_EQ(contract.values, "finite");
  EXPECT_EQ(contract.ulps, 2);
  EXPECT_STREQ(AccumulateFormat(contract, {f16}).name, "bf16");
  EXPECT_EQ(contract.multiply, "tf32");
  EXPECT_EQ(contract.subnormals, "flush");
  EXPECT_FALSE(contract.broadcast || contract.empty || contract.deterministic);
  EXPECT_TRUE(contract.signed_zeros && contract.validates);
}

TEST(Contracts, AccumulateInF32UnlessAnInputIsWider) {
  EXPECT_STREQ(AccumulateFormat({}, {f16, c64}).name, "f32");
  EXPECT_STREQ(AccumulateFormat({}, {f32, f64}).name, "f64");
  EXPECT_STREQ(AccumulateFormat({}, {c128}).name, "f64");
}

TEST(Contracts, AccumulateInTheirDTypeIfThatIsNamed) {
  const Contract contract = {.accumulate = "dtype"};
  EXPECT_STREQ(AccumulateFormat(contract, {f32, bf16, i64}).name, "bf16");
  EXPECT_STREQ(AccumulateFormat(contract, {c128}).name, "f64");
  EXPECT_STREQ(AccumulateFormat(contract, {f8e4m3fn}).name, "f32");
}

TEST(Contracts, TakeOneValueForAList) {
  const Contract contract = ParseContract(R"({"dtypes": "f16", "rank": 2,
    "attrs": {"axis": -1}, "dims": {"n": 4096, "d": [64, 128]}})");
  EXPECT_EQ(contract.dtypes, std::vector{f16});
  EXPECT_EQ(contract.rank, (std::array{2, 2}));
  EXPECT_EQ(contract.attrs.at("axis"), std::vector{Attr(-1)});
  EXPECT_EQ(contract.dims.at("n").in, Ints{4096});
  EXPECT_EQ(contract.dims.at("d").in, (Ints{64, 128}));
}

TEST(Contracts, GivenKeysWinOverThePreset) {
  const Contract contract =
      ParseContract(R"({"dtypes": "f16", "empty": true, "preset": "model"})");
  EXPECT_TRUE(contract.empty);
  EXPECT_EQ(contract.rank, (std::array{1, 8}));
  EXPECT_EQ(contract.values, "ordinary");
  EXPECT_EQ(contract.subnormals, "flush");
}

TEST(Contracts, KeepTheKeysThatAreNotReplaced) {
  const Contract contract = WithKeys(
      {.dtypes = {f16}, .ulps = 2, .signed_zeros = true}, R"({"ulps": 5})");
  EXPECT_EQ(contract.dtypes, std::vector{f16});
  EXPECT_EQ(contract.ulps, 5);
  EXPECT_TRUE(contract.signed_zeros);
}

testing::AssertionResult RefusesKey(const std::string& key,
                                    const std::string& part) {
  return Refuses([&] { ParseContract(R"({"dtypes": ["f32"], )" + key + "}"); },
                 part);
}

TEST(Contracts, AMisspellingGetsTheNearestName) {
  EXPECT_TRUE(Refuses([] { ParseContract(R"({"dtypes": ["f23"]})"); },
                      "unknown dtype 'f23'; the nearest is 'f32'"));
  EXPECT_TRUE(RefusesKey(R"("rnak": [1, 2])", "the nearest is 'rank'"));
  EXPECT_TRUE(RefusesKey(R"("layouts": ["stride"])", "nearest is 'strided'"));
  EXPECT_TRUE(RefusesKey(R"("values": "Finite")", "nearest is 'finite'"));
  EXPECT_TRUE(RefusesKey(R"("multiply": "tf23")", "nearest is 'tf32'"));
  EXPECT_TRUE(RefusesKey(R"("subnormals": "flsh")", "nearest is 'flush'"));
  EXPECT_TRUE(RefusesKey(R"("dims": {"k": {"mutliple": 2}})",
                         "dims: k: unknown key 'mutliple'; the nearest is "
                         "'multiple'"));
  EXPECT_TRUE(RefusesKey(R"("tensors": {"x": {"ordre": [0]}})", "'order'"));
}

TEST(Contracts, AnImpossibleValueIsNamed) {
  EXPECT_TRUE(Refuses([] { ParseContract("{}"); }, "'dtypes' is missing"));
  EXPECT_TRUE(Refuses([] { ParseContract(R"({"dtypes": []})"); }, "no dtype"));
  EXPECT_TRUE(Refuses([] { ParseContract("{"); }, "not valid JSON"));
  EXPECT_TRUE(RefusesKey(R"("rank": [3, 2])", "rank: [3, 2] holds no rank"));
  EXPECT_TRUE(RefusesKey(R"("rank": [2])", "expected [least, most]"));
  EXPECT_TRUE(RefusesKey(R"("empty": 0)", "empty: expected true or false"));
  EXPECT_TRUE(RefusesKey(R"("ulps": -1)", "ulps"));
  EXPECT_TRUE(RefusesKey(R"("max_elements": 0)", "max_elements"));
  EXPECT_TRUE(RefusesKey(R"("attrs": {"axis": []})", "lists no value"));
  EXPECT_TRUE(RefusesKey(R"("dims": {"k": {"multiple": 0}})", "'multiple'"));
  EXPECT_TRUE(RefusesKey(R"("dims": {"k": {"min": 2, "max": 1}})", "above"));
  EXPECT_TRUE(
      RefusesKey(R"("tensors": {"x": {"order": [0, 0]}})", "permutation"));
  EXPECT_TRUE(RefusesKey(R"("tensors": {"x": {"range": [1, 0]}})", "no value"));
}

}  // namespace
}  // namespace tc
