// The ops' references against values that were computed without tensorcheck.
#include <gtest/gtest.h>

#include <cmath>
#include <fstream>
#include <set>

#include "base/json.h"
#include "corpus/case_file.h"
#include "ops/core/validate.h"
#include "tensor/elements.h"
#include "tensor/text.h"

namespace tc {
namespace {

std::vector<std::string> Families() {
  std::set<std::string> names;
  for (const auto& entry :
       std::filesystem::directory_iterator(REFERENCE_VALUES)) {
    if (entry.path().extension() == ".jsonl") names.insert(entry.path().stem());
  }
  return {names.begin(), names.end()};
}

std::vector<Json> LinesOf(const std::string& family) {
  std::ifstream file(std::filesystem::path(REFERENCE_VALUES) /
                     (family + ".jsonl"));
  std::vector<Json> lines;
  for (std::string line; std::getline(file, line);)
    lines.push_back(ParseJson(line));
  return lines;
}

// A case file is the one place where tensors are read.
std::vector<Tensor> AsTensors(const Json& tensors) {
  const Json file = {{"format", 1}, {"op", ""}, {"inputs", tensors}};
  return ParseCaseFile(ToText(file)).content.inputs;
}

void ExpectSame(const Tensor& got, const Tensor& expected, bool signed_zeros) {
  ASSERT_EQ(got.dtype(), expected.dtype());
  ASSERT_EQ(got.shape(), expected.shape());
  for (int64_t part = 0; part < PartCount(got); ++part) {
    const Scalar a = ReadScalar(got, part);
    const Scalar b = ReadScalar(expected, part);
    const bool same =
        a == b && (!signed_zeros || std::signbit(a) == std::signbit(b));
    EXPECT_TRUE(same || (std::isnan(a) && std::isnan(b)))
        << got.dtype() << " part " << part << " is " << ToText(a, f64)
        << ", not " << ToText(b, f64);
  }
}

using ReferenceValues = testing::TestWithParam<std::string>;

TEST_P(ReferenceValues, MatchBitForBit) {
  int number = 0;
  for (const Json& line : LinesOf(GetParam())) {
    Case c = ParseCaseFile(ToText(line["case"])).content;
    SCOPED_TRACE(testing::Message() << "line " << ++number << ": " << c.op);
    std::vector<Tensor> got;
    EXPECT_NO_THROW(got = ExactOutputs(Normalize(c), c));
    const std::vector<Tensor> expected = AsTensors(line["outputs"]);
    EXPECT_EQ(got.size(), expected.size());
    for (size_t i = 0; i < got.size(); ++i) {
      ExpectSame(got[i], expected.at(i), line.value("signed_zeros", false));
    }
  }
  EXPECT_GT(number, 0);
}

INSTANTIATE_TEST_SUITE_P(All, ReferenceValues, testing::ValuesIn(Families()),
                         [](const auto& test) { return test.param; });

TEST(Catalogue, EveryOpHasReferenceValues) {
  std::set<std::string> covered;
  for (const std::string& family : Families()) {
    for (const Json& line : LinesOf(family))
      covered.insert(AsText(line["case"]["op"]));
  }
  for (const Op* op : Catalogue()) {
    EXPECT_TRUE(op->primal || op->is_users || covered.contains(op->name))
        << op->name;
  }
}

}  // namespace
}  // namespace tc
