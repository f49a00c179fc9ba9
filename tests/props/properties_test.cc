// Each property catches its kind of fault, and shrinks it.
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>

#include "tests/support/kernels.h"

namespace tc {
namespace {

float* Y(const Call& call) { return call.Output<float>(0).data(); }
int64_t Size(const Call& call) { return call.Input<float>(0).size(); }

class Properties : public KernelTest {
 protected:
  // The fault shows from five elements up, so it must shrink to five.
  Verdict VerdictOn(Property property, const Body& fault) {
    const Finding finding = OnlyFinding(NegativeThen([=](const Call& call) {
      if (Size(call) >= 5) fault(call);
    }));
    EXPECT_STREQ(Name(finding.verdict.property), Name(property))
        << finding.verdict.message;
    EXPECT_EQ(finding.subject.inputs[0].shape(), Shape{5});
    EXPECT_TRUE(finding.before.empty() && !finding.intermittent);
    return finding.verdict;
  }
};

TEST_F(Properties, ARightKernelPassesAndLeavesNoFile) {
  const KernelResult result = Check(NegativeBy(std::negate<float>()));
  EXPECT_EQ(result.status(), Status::kPassed);
  EXPECT_EQ(result.counts.cases, 200);
  EXPECT_GT(result.counts.elements, 200);
  EXPECT_EQ(result.counts.unjudged, 0);
  EXPECT_FALSE(std::filesystem::exists(options_.corpus));
}

TEST_F(Properties, AWrongValue) {
  const Verdict verdict = VerdictOn(Property::kAccuracy, [](const Call& call) {
    Y(call)[4] = 7;
  });
  EXPECT_TRUE(Contains(verdict.message, "y[4] = 7, but the exact result is"));
}

TEST_F(Properties, AWritePastTheEnd) {
  const auto fault = [](const Call& call) { Y(call)[Size(call)] = 0; };
  EXPECT_EQ(VerdictOn(Property::kMemory, fault).memory_fault,
            MemoryFault::kStrayWrite);
}

TEST_F(Properties, AWriteBeforeTheStart) {
  const auto fault = [](const Call& call) { Y(call)[-1] = 0; };
  EXPECT_EQ(VerdictOn(Property::kMemory, fault).memory_fault,
            MemoryFault::kStrayWrite);
}

TEST_F(Properties, AChangedInput) {
  const auto fault = [](const Call& call) {
    *static_cast<float*>(call.raw().inputs[0].data) = 7;
  };
  EXPECT_EQ(VerdictOn(Property::kMemory, fault).memory_fault,
            MemoryFault::kChangedInput);
}

TEST_F(Properties, AnUnwrittenOutput) {
  const Finding finding = OnlyFinding(
      MakeKernel("negative", {.dtypes = {f32}}, [](const Call&) {}));
  EXPECT_EQ(finding.verdict.memory_fault, MemoryFault::kStaleOutput);
  EXPECT_TRUE(Contains(finding.verdict.message, "was never written"));
  EXPECT_EQ(finding.subject.InputElements(), 1);
}

TEST_F(Properties, AResultThatDependsOnTheOldOutput) {
  const auto scales_by_zero = [](const Call& call) {
    const float* x = call.Input<float>(0).data();
    for (int64_t i = 0; i < Size(call); ++i) Y(call)[i] = 0 * Y(call)[i] - x[i];
  };
  const Finding finding =
      OnlyFinding(MakeKernel("negative", {.dtypes = {f32}}, scales_by_zero));
  EXPECT_EQ(finding.verdict.memory_fault, MemoryFault::kStaleOutput);
}

// Either zero is accurate, so only a comparison of two calls can object.
Kernel AlternatingZeros(bool deterministic) {
  return NegativeThen(
      [calls = 0](const Call& call) mutable {
        std::replace(Y(call), Y(call) + Size(call), 0.0f,
                     ++calls % 2 == 0 ? 0.0f : -0.0f);
      },
      {.dtypes = {f32}, .deterministic = deterministic});
}

TEST_F(Properties, ResultsThatDifferBetweenCalls) {
  const Finding finding = OnlyFinding(AlternatingZeros(true));
  EXPECT_EQ(finding.verdict.property, Property::kDeterminism);
  EXPECT_EQ(finding.subject.InputElements(), 1);
}

TEST_F(Properties, ResultsMayDifferIfTheContractSaysSo) {
  EXPECT_EQ(Check(AlternatingZeros(false)).status(), Status::kPassed);
}

TEST_F(Properties, ASignal) {
  VerdictOn(Property::kCrash, [](const Call&) { std::raise(SIGSEGV); });
}

TEST_F(Properties, AnAbort) {
  const auto fault = [](const Call&) { std::abort(); };
  EXPECT_TRUE(Contains(VerdictOn(Property::kCrash, fault).message, "SIGABRT"));
}

TEST_F(Properties, AnExitWithSuccess) {
  VerdictOn(Property::kCrash, [](const Call&) { std::exit(0); });
}

TEST_F(Properties, AnException) {
  const Finding finding = OnlyFinding(NegativeThen([](const Call& call) {
    if (Size(call) >= 5) throw std::runtime_error("out of tiles");
  }));
  EXPECT_EQ(finding.verdict.property, Property::kError);
  EXPECT_TRUE(Contains(finding.verdict.message, "out of tiles"));
  EXPECT_EQ(finding.subject.InputElements(), 5);
}

TEST_F(Properties, AHang) {
  options_.timeout_seconds = 0.5;
  VerdictOn(Property::kHang, [](const Call&) { sleep(1000); });
}

// Gives status, unless the case has fewer than `least` elements.
Kernel Returning(tc_status status, int64_t least) {
  Kernel kernel = NegativeBy(std::negate<float>());
  kernel.open = [=, right = kernel.open()]() -> KernelFunction {
    return [=](const tc_call& call) {
      if (Size(Call(call)) < least) return right(call);
      std::snprintf(call.message, call.message_size, "too long");
      return status;
    };
  };
  return kernel;
}

TEST_F(Properties, AnErrorStatus) {
  const Finding finding = OnlyFinding(Returning(TC_ERROR, 5));
  EXPECT_EQ(finding.verdict.property, Property::kError);
  EXPECT_TRUE(Contains(finding.verdict.message, "too long"));
  EXPECT_EQ(finding.subject.InputElements(), 5);
}

TEST_F(Properties, UnsupportedCasesAreCountedApart) {
  const KernelResult result = Check(Returning(TC_UNSUPPORTED, 200));
  EXPECT_EQ(result.status(), Status::kPassed);
  EXPECT_GT(result.counts.unsupported, 0);
  EXPECT_EQ(result.counts.cases + result.counts.unsupported, 200);
}

TEST_F(Properties, AKernelThatDeclinesEverythingDoesNotPass) {
  const RunResult run =
      tc::Run({"test", {Returning(TC_UNSUPPORTED, 0)}}, options_);
  EXPECT_EQ(run.kernels.at(0).status(), Status::kInconclusive);
  EXPECT_TRUE(Contains(run.kernels[0].reason(), "declined 200 of 200"));
  EXPECT_EQ(run.ExitStatus(), 2);
}

class Shrinking : public KernelTest, public testing::WithParamInterface<int> {
 protected:
  Case Shrunk(const Kernel& kernel) {
    options_.seed = GetParam();
    options_.cases = 1000;
    return OnlyFinding(kernel).subject;
  }
};

TEST_P(Shrinking, KeepsJustTheSpecialValueAtFault) {
  const Case c =
      Shrunk(NegativeBy([](float x) { return std::isnan(x) ? 0 : -x; }));
  EXPECT_EQ(c.inputs[0], MakeTensor(f32, {}, {kNan}));
}

TEST_P(Shrinking, MakesAValueSimple) {
  const Case c = Shrunk(NegativeBy([](float x) { return x > 88.5f ? 0 : -x; }));
  ASSERT_EQ(c.InputElements(), 1);
  EXPECT_EQ(c.inputs[0][0], std::round(c.inputs[0][0]));
  EXPECT_LE(c.inputs[0][0], 128);
}

TEST_P(Shrinking, FindsTheShortestTail) {
  const Case c = Shrunk(NegativeThen([](const Call& call) {
    if (Size(call) > 16 && Size(call) % 16 != 0) Y(call)[Size(call) - 1] = 0;
  }));
  ASSERT_EQ(c.inputs[0].shape(), Shape{17});
  for (int i = 0; i < 16; ++i) EXPECT_EQ(c.inputs[0][i], 0);
}

TEST_P(Shrinking, KeepsJustTheLayoutAtFault) {
  const Case c = Shrunk(
      NegativeThen([](const Call&) {},
                   {.dtypes = {f32}, .layouts = {"strided", "unaligned"}}));
  ASSERT_EQ(c.inputs[0].shape(), Shape{2});
  EXPECT_GT(c.inputs[0].layout().strides.at(0), 1);
  EXPECT_EQ(c.inputs[0].layout().offset, 0);
}

TEST_P(Shrinking, CutsTheDimsThatInputsShare) {
  const auto stops_at_eight = [](const Call& call) {
    const auto a = call.Input<float>(0);
    const auto b = call.Input<float>(1);
    const int64_t n = b.dim(1);
    for (int64_t i = 0; i < a.dim(0) * n; ++i) {
      Y(call)[i] = 0;
      for (int64_t k = 0; k < std::min<int64_t>(a.dim(1), 8); ++k) {
        Y(call)[i] += a.data()[i / n * a.dim(1) + k] * b.data()[k * n + i % n];
      }
    }
  };
  const Contract contract = {
      .dtypes = {f32},
      .rank = {2, 2},
      .attrs = {{"transpose_a", {false}}, {"transpose_b", {false}}}};
  const Case c = Shrunk(MakeKernel("matmul", contract, stops_at_eight));
  EXPECT_EQ(c.inputs[0].shape(), (Shape{1, 9}));
  EXPECT_EQ(c.inputs[1].shape(), (Shape{9, 1}));
}

TEST_P(Shrinking, KeepsJustTheAttributeAtFault) {
  const auto fails_in_reverse = [](const Call& call) {
    if (call.Int("reverse") != 0) std::abort();
    std::fill_n(Y(call), Size(call), 0);
  };
  const Contract zeros = {.dtypes = {f32},
                          .tensors = {{"x", {.range = Range{0, 0}}}},
                          .empty = false};
  const Case c = Shrunk(MakeKernel("cumsum", zeros, fails_in_reverse));
  EXPECT_EQ(c.inputs[0].shape(), Shape{1});
  EXPECT_TRUE(c.attrs.Flag("reverse"));
  EXPECT_FALSE(c.attrs.Flag("exclusive"));
}

TEST_P(Shrinking, StaysInsideTheContract) {
  const Contract contract = {.dtypes = {f32},
                             .tensors = {{"x", {.range = Range{4, 9}}}},
                             .rank = {2, 3},
                             .dims = {{"-1", {.multiple = 4}}},
                             .empty = false};
  const Case c = Shrunk(NegativeThen(
      [](const Call& call) {
        Y(call)[0] = 0;
      },
      contract));
  EXPECT_EQ(c.inputs[0], MakeTensor(f32, {1, 4}, {4, 4, 4, 4}));
}

INSTANTIATE_TEST_SUITE_P(Seeds, Shrinking, testing::Values(1, 2, 3));

}  // namespace
}  // namespace tc
