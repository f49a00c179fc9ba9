// What becomes of a finding over several runs.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>

#include "corpus/store.h"
#include "tests/support/kernels.h"

namespace tc {
namespace {

float LosesNan(float x) { return std::isnan(x) ? 0 : -x; }

class Findings : public KernelTest {
 protected:
  // Returns the file.
  std::string AcceptFault(const Kernel& kernel) {
    std::string path = OnlyFinding(kernel).file;
    CaseFile file = ReadCaseFile(path);
    file.known = "accepted for now";
    WriteAtomically(path, FormatCaseFile(file));
    return path;
  }

  size_t FileCount() const { return ListCaseFiles(options_.corpus).size(); }
};

TEST_F(Findings, AreSavedWithWhereTheyWereFound) {
  const Finding finding = OnlyFinding(NegativeBy(LosesNan));
  const CaseFile file = ReadCaseFile(finding.file);
  EXPECT_TRUE(file.content == finding.subject);
  ASSERT_TRUE(file.found && file.found->baseline);
  EXPECT_TRUE(file.found ==
              Found({"test", "my_negative", "accuracy", finding.verdict.message,
                     file.found->baseline, /*intermittent=*/false,
                     /*needs_extreme_values=*/true}));
}

TEST_F(Findings, AreReplayedBeforeAnyCaseIsDrawn) {
  const Finding first = OnlyFinding(NegativeBy(LosesNan));
  const KernelResult second = Check(NegativeBy(LosesNan));
  EXPECT_EQ(second.counts.cases, 1);
  EXPECT_EQ(second.findings.at(0).file, first.file);
  EXPECT_EQ(second.findings[0].case_index, std::nullopt);
}

TEST_F(Findings, OneFaultKeepsOneFileOverManyRuns) {
  options_.keeps_going = true;
  for (options_.seed = 1; options_.seed <= 4; ++options_.seed) {
    OnlyFinding(NegativeBy(LosesNan));
    EXPECT_EQ(FileCount(), 1u);
  }
}

TEST_F(Findings, AKnownFaultDoesNotFailARun) {
  AcceptFault(NegativeBy(LosesNan));
  options_.seed = 2;
  const KernelResult result = Check(NegativeBy(LosesNan));
  EXPECT_EQ(result.status(), Status::kPassed);
  EXPECT_EQ(result.known.at(0).known, "accepted for now");
  EXPECT_GT(result.known[0].recurrences, 0);
  EXPECT_EQ(result.counts.cases, 201);
  EXPECT_EQ(FileCount(), 1u);
}

TEST_F(Findings, AKnownFaultInATailIsKnownWhateverValuesItSpoils) {
  const Kernel kernel = NegativeThen([](const Call& call) {
    const auto y = call.Output<float>(0);
    if (y.size() > 8) y.data()[y.size() - 1] = 0;
  });
  AcceptFault(kernel);
  options_.seed = 2;
  EXPECT_EQ(Check(kernel).status(), Status::kPassed);
  EXPECT_EQ(FileCount(), 1u);
}

TEST_F(Findings, AKnownFaultDoesNotHideOneAtOtherValues) {
  AcceptFault(NegativeBy(LosesNan));
  const Finding other = OnlyFinding(
      NegativeBy([](float x) { return std::isinf(x) ? 0 : LosesNan(x); }));
  ASSERT_EQ(other.subject.InputElements(), 1);
  EXPECT_TRUE(std::isinf(other.subject.inputs[0][0]));
  EXPECT_EQ(FileCount(), 2u);
}

TEST_F(Findings, AKnownFaultDoesNotHideOneAtOtherSizes) {
  AcceptFault(NegativeBy(LosesNan));
  const Finding other = OnlyFinding(NegativeThen([](const Call& call) {
    const auto y = call.Output<float>(0);
    for (int64_t i = 0; i < y.size(); ++i) {
      if (std::isnan(y.data()[i]) || i == 32) y.data()[i] = 0;
    }
  }));
  EXPECT_EQ(other.subject.InputElements(), 33);
}

TEST_F(Findings, AKnownCaseThatFailsInANewWayIsNotKnown) {
  AcceptFault(NegativeBy(LosesNan));
  const Finding other = OnlyFinding(NegativeBy([](float x) {
    if (std::isnan(x)) std::abort();
    return -x;
  }));
  EXPECT_EQ(other.verdict.property, Property::kCrash);
}

TEST_F(Findings, OneThatNowPassesIsFixed) {
  const std::string file = AcceptFault(NegativeBy(LosesNan));
  const KernelResult result = Check(NegativeBy(std::negate<float>()));
  EXPECT_EQ(result.status(), Status::kPassed);
  EXPECT_EQ(result.fixed, std::vector{file});
  EXPECT_TRUE(result.known.empty());
}

TEST_F(Findings, OneSeedGivesOneResultForAnyJobs) {
  Backend backend = {
      "test",
      {NegativeBy([](float x) { return x > 100 ? std::abort(), 0 : -x; }),
       NegativeBy(LosesNan), NegativeBy(std::negate<float>()),
       NegativeBy([](float x) { return -std::round(x); })}};
  for (size_t i = 0; i < backend.kernels.size(); ++i)
    backend.kernels[i].name += std::to_string(i);
  const auto outcome = [&](uint64_t seed, int jobs) {
    const TempDir corpus;
    options_.corpus = corpus.path();
    options_.seed = seed;
    options_.jobs = jobs;
    std::vector<std::string> facts;
    for (const KernelResult& kernel : tc::Run(backend, options_).kernels) {
      facts.push_back(absl::StrCat(kernel.name, " ", kernel.counts.cases, " ",
                                   kernel.counts.elements));
      for (const Finding& finding : kernel.findings) {
        facts.push_back(
            absl::StrCat(finding.shrink_calls, " ", ReadFile(finding.file)));
      }
    }
    return facts;
  };
  const std::vector<std::string> alone = outcome(1, 1);
  EXPECT_EQ(alone.size(), 4u + 3u);
  EXPECT_EQ(outcome(1, 2), alone);
  EXPECT_EQ(outcome(1, 7), alone);
  EXPECT_NE(outcome(2, 1), alone);
}

}  // namespace
}  // namespace tc
