// The invalid cases that are made from valid ones.
#include "ops/space/invalid_cases.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <set>

#include "corpus/case_file.h"
#include "ops/core/validate.h"
#include "tests/support/support.h"

namespace tc {
namespace {

using Rules = std::set<std::string>;

// Calls visit(valid, invalid) for every violation of some drawn cases.
template <typename Visit>
void ForEachInvalidCase(const CaseSpace& space, int cases, Visit visit) {
  const std::vector<DType>& dtypes = space.contract().dtypes;
  for (int i = 0; i < cases; ++i) {
    Choices choices(i, 60);
    const Case valid = space.Draw(choices, dtypes[i % dtypes.size()]);
    for (Violation violation : ViolationsOf(space.op(), valid.inputs.size())) {
      violation.place = i;
      if (const auto invalid_case = Break(space, valid, violation))
        visit(valid, *invalid_case);
    }
  }
}

Rules RulesOf(const std::string& op, Contract contract = {}) {
  contract.dtypes = {f32};
  contract.validates = true;
  Rules rules;
  ForEachInvalidCase(CaseSpace(RequireOp(op), contract), 100,
                     [&](const Case&, const InvalidCase& invalid_case) {
                       rules.emplace(RuleIn(invalid_case.how));
                     });
  return rules;
}

int CountDifferences(const Case& valid, const Case& invalid_case) {
  int count = 0;
  for (const auto& [name, attr] : valid.attrs) {
    count += invalid_case.attrs.at(name) != attr;
  }
  for (size_t i = 0; i < valid.inputs.size(); ++i) {
    count += invalid_case.inputs[i] != valid.inputs[i];
  }
  return count;
}

// It must be invalid for its one violation, and come back from a file as it
// was.
void ExpectOneViolation(const CaseSpace& space, const Case& valid,
                        const InvalidCase& invalid_case) {
  const Case alone = space.StandingAlone(invalid_case.content);
  const std::string text =
      FormatCaseFile({.content = alone, .invalid = invalid_case.how});
  SCOPED_TRACE(text.substr(0, 1000));
  EXPECT_TRUE(IsValid({valid.op, valid.attrs, valid.inputs}));
  EXPECT_EQ(CountDifferences(valid, invalid_case.content), 1);
  EXPECT_TRUE(invalid_case.content.outputs.empty() &&
              !invalid_case.content.in_place);
  CaseFile file = ParseCaseFile(text);
  EXPECT_EQ(file.invalid, invalid_case.how);
  EXPECT_FALSE(IsValid(file.content));
  ASSERT_NO_THROW(NormalizeInvalid(file.content));
  EXPECT_TRUE(space.StandingAlone(file.content) == alone);
  EXPECT_EQ(space.Excludes(file.content), std::nullopt);
}

class ViolationsOfEveryOp : public testing::TestWithParam<std::string> {};

TEST_P(ViolationsOfEveryOp, AreInvalidAndOtherwiseInsideTheContract) {
  // A gradient's violations are checked with its op's, to keep the tests few.
  for (const char* order : {"", ".vjp", ".vjp.vjp"}) {
    const Op* op = FindOp(GetParam() + order);
    if (op == nullptr) continue;
    const CaseSpace loose(
        *op, {.dtypes = SomeOrAll(op->schema.DTypesAmong(op->schema.kinds)),
              .max_elements = 256,
              .layouts = {"strided", "expanded", "reversed", "unaligned",
                          "in_place"},
              .validates = true});
    ForEachInvalidCase(loose, IsInDepth() ? 8 : 4,
                       [&](const Case& valid, const InvalidCase& invalid_case) {
                         ExpectOneViolation(loose, valid, invalid_case);
                       });
    const CaseSpace picky(
        *op, Picky(*op, {.dtypes = op->schema.DTypesAmong(op->schema.kinds),
                         .max_elements = 128,
                         .validates = true}));
    ForEachInvalidCase(picky, IsInDepth() ? 4 : 2,
                       [&](const Case& valid, const InvalidCase& invalid_case) {
                         ExpectOneViolation(picky, valid, invalid_case);
                         const Shape& shape =
                             invalid_case.content.inputs[0].shape();
                         EXPECT_TRUE(picky.contract().dims.empty() ||
                                     shape.empty() || shape.back() % 4 == 0);
                         for (const Tensor& x : invalid_case.content.inputs) {
                           EXPECT_TRUE(x.size() > 0 && x.size() <= 128 &&
                                       x.layout() == Layout());
                         }
                       });
  }
}

std::vector<std::string> PrimalNames() {
  std::vector<std::string> names;
  for (const Op* op : Catalogue()) {
    if (op->primal == nullptr) names.push_back(op->name);
  }
  return names;
}

INSTANTIATE_TEST_SUITE_P(Catalogue, ViolationsOfEveryOp,
                         testing::ValuesIn(PrimalNames()),
                         [](const auto& test) { return test.param; });

TEST(Violations, BreakTheRulesThatTheOpTableStates) {
  EXPECT_EQ(RulesOf("exp"), Rules());
  EXPECT_EQ(RulesOf("exp.vjp"), Rules({"dy has the wrong shape"}));
  EXPECT_EQ(RulesOf("where"), Rules({"the shapes do not broadcast"}));
  EXPECT_EQ(RulesOf("var"), Rules({"axes is out of range"}));
  EXPECT_EQ(RulesOf("layer_norm"), Rules({"the dim n disagrees"}));
  EXPECT_EQ(RulesOf("top_k"), Rules({"k is too large", "k is too small"}));
  EXPECT_EQ(RulesOf("slice"), Rules({"step is 0"}));
  EXPECT_EQ(RulesOf("transpose"),
            Rules({"perm is out of range", "perm repeats an axis"}));
  EXPECT_EQ(RulesOf("concat"),
            Rules({"axis is out of range", "the shapes disagree"}));
  EXPECT_EQ(RulesOf("matmul"),
            Rules({"the dim k disagrees", "the shapes do not broadcast"}));
  EXPECT_EQ(RulesOf("scatter_add"),
            Rules({"indices is out of bounds", "the dim m disagrees",
                   "the shapes disagree"}));
  EXPECT_EQ(RulesOf("attention"),
            Rules({"the dim b disagrees", "the dim d disagrees",
                   "the dim g disagrees", "the dim n disagrees",
                   "the dim h does not divide"}));
  EXPECT_EQ(RulesOf("conv"),
            Rules({"dilations is too small", "groups is too small",
                   "pads_begin is too small", "pads_end is too small",
                   "strides is too small", "the dim c disagrees",
                   "the dim o does not divide"}));
}

Rules RulesOfAUsersOp() {
  TENSORCHECK_OP(lookup)
      .Input("table", "v 2*d")
      .Indices("ids", "m", "v")
      .Input("weights", "m")
      .Output("y", "m 2*d")
      .Attribute("scale", {1, 2})
      .Reference([](const Inputs& in, const Attrs& attrs) {
        return Apply("take", {in[0], in[1]}, {{"axis", 0}}) *
               Reshape(in[2], {in[2].dim(0), 1}) *
               static_cast<double>(attrs.Int("scale"));
      });
  return RulesOf("lookup");
}

TEST(Violations, OfAUsersOpLeaveItsIntegersAlone) {
  const Rules expected = {"ids is out of bounds", "the dim m disagrees",
                          "the dim 2*d does not divide"};
  // In a child, which keeps the op out of other tests' catalogue.
  EXPECT_EXIT(std::_Exit(RulesOfAUsersOp() == expected ? 0 : 1),
              testing::ExitedWithCode(0), "");
}

TEST(Violations, LeaveAloneWhatTheContractPromises) {
  EXPECT_EQ(RulesOf("softmax", {.attrs = {{"axis", {0, -1}}}}), Rules());
  EXPECT_EQ(RulesOf("add.vjp", {.broadcast = false}), Rules());
  EXPECT_EQ(RulesOf("matmul.vjp", {.broadcast = false}),
            Rules({"the dim k disagrees", "dy has the wrong shape"}));
  EXPECT_EQ(RulesOf("take", {.tensors = {{"indices", {.range = {{0, 99}}}}}}),
            Rules({"axis is out of range"}));
  EXPECT_EQ(RulesOf("top_k", {.dims = {{"k", {.min = 1}}}}),
            Rules({"k is too large"}));
  EXPECT_EQ(RulesOf("rms_norm", {.dims = {{"n", {.in = {8}}}}}), Rules());
  EXPECT_EQ(RulesOf("rms_norm", {.dims = {{"n", {.in = {8, 40}}}}}),
            Rules({"the dim n disagrees"}));
  EXPECT_EQ(RulesOf("avg_pool", {.attrs = {{"padding", {"same_upper"}}}}),
            Rules({"strides is too small", "window is too small"}));
}

TEST(Violations, GiveOnlyIndicesThatTheirDTypeHolds) {
  const auto indices = [](DType dtype) {
    const CaseSpace space(RequireOp("take"),
                          {.dtypes = {f32},
                           .tensors = {{"indices", {.dtype = dtype}}},
                           .attrs = {{"axis", {0}}},
                           .dims = {{"n", {.in = {5}}}},
                           .validates = true});
    std::set<double> wrong;
    ForEachInvalidCase(space, 20,
                       [&](const Case&, const InvalidCase& invalid_case) {
                         const Tensor& x = invalid_case.content.inputs[1];
                         for (int64_t i = 0; i < x.size(); ++i) {
                           if (x[i] < -5 || x[i] >= 5) wrong.insert(x[i]);
                         }
                       });
    return wrong;
  };
  EXPECT_EQ(indices(i64), std::set<double>({-6, 5, 0x1p32 + 4}));
  EXPECT_EQ(indices(i32), std::set<double>({-6, 5}));
  EXPECT_EQ(indices(u8), std::set<double>({5}));
}

TEST(InvalidCases, AreCheckedForStructureOnly) {
  const auto refuses = [](Case c, const char* part) {
    return Refuses([&] { NormalizeInvalid(c); }, part);
  };
  const Tensor x(f32, {2});
  Tensor strided = x;
  strided.layout().strides = {1, 1};
  EXPECT_TRUE(refuses({"softmax", {{"axis", -1}}, {x}}, "is a valid case"));
  EXPECT_TRUE(refuses({"softmax", {{"axis", 1}}, {}}, "takes 1 inputs"));
  EXPECT_TRUE(refuses({"softmax", {}, {x}}, "'axis' is missing"));
  EXPECT_TRUE(refuses({"softmax", {{"axis", "x"}}, {x}}, "an integer"));
  EXPECT_TRUE(refuses({"softmax", {{"axis", 1}}, {strided}}, "do not fit"));
  EXPECT_TRUE(refuses({"softmax", {{"axis", 1}}, {x}, {{}}}, "no 'outputs'"));
}

TEST(InvalidCases, GetDefaultsAndAxesFromTheFront) {
  Case concat = {"concat", {{"axis", -1}}, {{f32, {1, 2}}, {f32, {2, 2}}}};
  NormalizeInvalid(concat);
  EXPECT_EQ(concat.attrs.Int("axis"), 1);
  Case pool = {"max_pool", {{"window", 0}}, {{f32, {1, 1, 2, 2}}}};
  NormalizeInvalid(pool);
  EXPECT_EQ(pool.attrs.List("window"), Ints({0, 0}));
  EXPECT_EQ(pool.attrs.List("strides"), Ints({1, 1}));
}

}  // namespace
}  // namespace tc
