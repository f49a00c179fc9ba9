#include "report/passes_under.h"

#include <gtest/gtest.h>

namespace tc {
namespace {

constexpr char kKeys[] =
    R"({"accumulate": "bf16", "empty": false, "rank": [1, 8],
  "tensors": {"x": {"dtype": "f16", "range": ["-inf", 9], "destroyed": true}}})";

// The same text is code below, so it is known to compile.
TEST(KeysToPaste, AreDesignatedInitializersInTheirOrder) {
  EXPECT_EQ(KeysToPaste(kKeys, ContractLanguage::kCpp),
            R"(.tensors = {{"x", {.dtype = tc::f16, )"
            R"(.range = tc::Range{-INFINITY, 9}, .destroyed = true}}}, )"
            R"(.rank = {1, 8}, .empty = false, .accumulate = "bf16")");
  const Contract contract = {.tensors = {{"x",
                                          {.dtype = tc::f16,
                                           .range = tc::Range{-INFINITY, 9},
                                           .destroyed = true}}},
                             .rank = {1, 8},
                             .empty = false,
                             .accumulate = "bf16"};
  EXPECT_TRUE(contract.tensors.at("x").destroyed);
}

TEST(KeysToPaste, AreKeywordArgumentsInPython) {
  EXPECT_EQ(
      KeysToPaste(kKeys, ContractLanguage::kPython),
      R"(tensors={"x": {"dtype": "f16", "range": ["-inf", 9], )"
      R"("destroyed": True}}, rank=[1, 8], empty=False, accumulate="bf16")");
}

}  // namespace
}  // namespace tc
