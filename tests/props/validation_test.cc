// What becomes of a kernel that says it validates its arguments.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <set>
#include <thread>

#include "corpus/store.h"
#include "tests/support/kernels.h"

namespace tc {
namespace {

using Names = std::set<std::string>;

// The checks that a call fails, written from the op table and not from the
// engine's rules.
Names FailedChecks(const std::string& op, const Call& call) {
  Names failed;
  const auto check = [&](const char* name, bool holds) {
    if (!holds) failed.insert(name);
  };
  const auto x = call.Input<float>(0);
  const auto check_axes = [&](const char* name) {
    for (int64_t axis : call.Ints(name)) {
      check("high axis", axis < x.rank());
      check("low axis", axis >= -x.rank());
    }
  };
  const auto check_least = [&](const char* name, int64_t least) {
    for (int64_t value : call.Ints(name)) check(name, value >= least);
  };
  const auto check_broadcast = [&](int skipped) {
    const auto b = call.Input<float>(1);
    for (int i = 1 + skipped; i <= std::min(x.rank(), b.rank()); ++i) {
      check("broadcast",
            x.dim(-i) == b.dim(-i) || x.dim(-i) == 1 || b.dim(-i) == 1);
    }
  };
  if (op == "sum") check_axes("axes");
  if (op == "add") check_broadcast(0);
  if (op == "transpose") {
    check_axes("perm");
    const auto perm = call.Ints("perm");
    check("repeat", std::set(perm.begin(), perm.end()).size() == perm.size());
  } else if (op == "matmul") {
    check_broadcast(2);
    check("k", x.dim(call.Int("transpose_a") ? -2 : -1) ==
                   call.Input<float>(1).dim(call.Int("transpose_b") ? -1 : -2));
  } else if (op == "negative.vjp") {
    check("cotangent",
          std::ranges::equal(x.shape(), call.Input<float>(1).shape()));
  } else if (op == "top_k") {
    check_least("k", 0);
    check("long k", call.Int("k") <= x.dim(-1));
  } else if (op == "slice") {
    check("step", std::ranges::count(call.Ints("step"), 0) == 0);
  } else if (op == "conv" || op == "max_pool") {
    for (const char* name : {"strides", "dilations"}) check_least(name, 1);
    for (const char* name : {"pads_begin", "pads_end"}) check_least(name, 0);
    check_least(op == "conv" ? "groups" : "window", 1);
    if (op == "max_pool" || !failed.empty()) return failed;
    const auto w = call.Input<float>(1);
    check("channels", x.dim(1) == w.dim(1) * call.Int("groups"));
    check("filters", w.dim(0) % call.Int("groups") == 0);
  } else if (op == "take") {
    check_axes("axis");
    if (!failed.empty()) return failed;
    const int64_t n = x.dim(call.Int("axis"));
    const auto indices = call.Input<int64_t>(1);
    for (int64_t index : std::span(indices.data(), indices.size())) {
      const auto cut = static_cast<int32_t>(index);
      check("wide index", cut == index);
      check("high index", cut < n);
      check("low index", cut >= -n);
    }
  }
  return failed;
}

// Gives a valid call its exact results.
void Compute(const std::string& op, const tc_call& call) {
  std::vector<Tensor> inputs;
  for (const DLTensor& x : std::span(call.inputs, call.input_count)) {
    Tensor& copy = inputs.emplace_back(x.dtype.bits == 32 ? f32 : i64,
                                       Shape(x.shape, x.shape + x.ndim));
    std::copy_n(static_cast<std::byte*>(x.data), copy.byte_size(), copy.data());
  }
  Attrs attrs;
  for (const AttrSpec& spec : RequireOp(op).schema.attrs) {
    const Call typed(call);
    if (spec.kind == AttrKind::kText) {
      attrs[spec.name] = std::string(typed.Text(spec.name));
    } else if (spec.kind <= AttrKind::kAxis) {
      attrs[spec.name] = typed.Int(spec.name);
    } else {
      const auto list = typed.Ints(spec.name);
      attrs[spec.name] = Ints(list.begin(), list.end());
    }
  }
  const std::vector<Tensor> outputs = Evaluate(op, inputs, attrs);
  for (size_t i = 0; i < outputs.size(); ++i) {
    std::copy_n(outputs[i].data(), outputs[i].byte_size(),
                static_cast<std::byte*>(call.outputs[i].data));
  }
}

Kernel KernelOf(const std::string& op, const KernelFunction& function,
                bool validates = true) {
  Contract contract = {.dtypes = {f32},
                       .max_elements = 64,
                       .values = "moderate",
                       .validates = validates};
  return {"my_" + op, op, [contract] { return contract; },
          [function] { return function; }};
}

tc_status Accept(const tc_call&) { return TC_OK; }

// It does what `otherwise` does with a case that only a lacking check stops.
Kernel Lacking(const std::string& op, const Names& lacking,
               const KernelFunction& otherwise = Accept) {
  return KernelOf(op, [=](const tc_call& call) {
    const Names failed = FailedChecks(op, Call(call));
    if (!std::ranges::includes(lacking, failed)) return TC_INVALID_ARGUMENT;
    if (!failed.empty()) return otherwise(call);
    Compute(op, call);
    return TC_OK;
  });
}

class Validation : public KernelTest {
 protected:
  KernelResult Replayed(const Kernel& kernel, const std::string& file) {
    return Replay({"test", {kernel}}, {file}, options_).kernels.at(0);
  }

  void AcceptFault(const Kernel& kernel) {
    const std::string path = OnlyFinding(kernel).file;
    CaseFile file = ReadCaseFile(path);
    file.known = "accepted for now";
    WriteAtomically(path, FormatCaseFile(file));
  }

  size_t FileCount() const { return ListCaseFiles(options_.corpus).size(); }
};

struct Lack {
  const char* op;
  const char* check;
  const char* how;
  int64_t elements;
};

class MissingCheck : public Validation,
                     public testing::WithParamInterface<Lack> {};

TEST_P(MissingCheck, IsFoundShrunkAndReplayed) {
  const Lack& lack = GetParam();
  options_.cases = 1000;
  const Finding finding = OnlyFinding(Lacking(lack.op, {lack.check}));
  EXPECT_EQ(finding.verdict.property, Property::kValidation);
  EXPECT_TRUE(Contains(finding.invalid.value_or(""), lack.how));
  EXPECT_LE(finding.subject.InputElements(), lack.elements);
  EXPECT_EQ(ReadCaseFile(finding.file).invalid, finding.invalid);
  EXPECT_EQ(Replayed(Lacking(lack.op, {lack.check}), finding.file).status(),
            Status::kFailed);
  EXPECT_EQ(Replayed(Lacking(lack.op, {}), finding.file).fixed,
            std::vector{finding.file});
}

constexpr Lack kLacks[] = {
    {"take", "high axis", "there is no axis 1", 2},
    {"take", "low axis", "there is no axis -2", 2},
    {"take", "high index", "1 is not from -1 to 0", 2},
    {"take", "low index", "-2 is not from -1 to 0", 2},
    {"take", "wide index", "4294967296 is not from", 2},
    {"sum", "high axis", "axes is out of range", 1},
    {"transpose", "low axis", "perm is out of range", 1},
    {"transpose", "repeat", "perm repeats an axis", 1},
    {"add", "broadcast", "the shapes do not broadcast", 5},
    {"matmul", "broadcast", "the shapes do not broadcast", 5},
    {"matmul", "k", "the dim k disagrees", 3},
    {"negative.vjp", "cotangent", "dy has the wrong shape", 3},
    {"top_k", "k", "k is too small: -1", 1},
    {"top_k", "long k", "k is too large", 1},
    {"slice", "step", "step is 0", 1},
    {"max_pool", "window", "window is too small: 0", 1},
    {"max_pool", "dilations", "dilations is too small: 0", 1},
    {"max_pool", "pads_end", "pads_end is too small: -1", 1},
    {"conv", "strides", "strides is too small: 0", 2},
    {"conv", "groups", "groups is too small: 0", 2},
    {"conv", "channels", "the dim c disagrees", 3},
    {"conv", "filters", "the dim o does not divide", 5},
};

INSTANTIATE_TEST_SUITE_P(Checks, MissingCheck, testing::ValuesIn(kLacks),
                         [](const auto& test) {
                           std::string name = absl::StrCat(test.param.op, "_",
                                                           test.param.check);
                           std::ranges::replace(name, ' ', '_');
                           std::ranges::replace(name, '.', '_');
                           return name;
                         });

TEST_F(Validation, AKernelWithEveryCheckPasses) {
  for (const char* op : {"take", "sum", "transpose", "add", "matmul", "top_k",
                         "negative.vjp", "slice", "max_pool", "conv"}) {
    const KernelResult result = Check(Lacking(op, {}));
    EXPECT_EQ(result.status(), Status::kPassed) << op;
    EXPECT_EQ(result.warnings, std::vector<std::string>());
    EXPECT_EQ(result.counts.cases, 200) << op;
    EXPECT_GE(result.counts.invalid_cases, 10) << op;
  }
}

TEST_F(Validation, LeavesTheValidCasesOfASeedAsTheyWere) {
  const Kernel careful = Lacking("add", {});
  const Counts with = Check(careful).counts;
  const Counts without = Check(KernelOf("add", careful.open(), false)).counts;
  EXPECT_EQ(with.elements, without.elements);
  EXPECT_EQ(without.invalid_cases, 0);
}

TEST_F(Validation, ADeclinedCaseIsNotMadeInvalid) {
  const KernelResult result = Check(KernelOf(
      "top_k", [careful = Lacking("top_k", {}).open()](const tc_call& call) {
        return call.inputs[0].ndim == 2 ? TC_UNSUPPORTED : careful(call);
      }));
  EXPECT_GT(result.counts.unsupported, 0);
  EXPECT_EQ(result.status(), Status::kPassed);
  EXPECT_GT(result.counts.invalid_cases, 0);
}

TEST_F(Validation, ShrinkingKeepsToCasesThatTheKernelTakes) {
  const Finding finding = OnlyFinding(
      KernelOf("top_k", [careless = Lacking("top_k", {"k"}, [](auto&) {
                                      return TC_UNSUPPORTED;
                                    }).open()](const tc_call& call) {
        return Call(call).Input<float>(0).size() < 3 ? TC_UNSUPPORTED
                                                     : careless(call);
      }));
  EXPECT_EQ(finding.subject.InputElements(), 3);
}

TEST_F(Validation, EveryOtherAnswerIsAFinding) {
  options_.timeout_seconds = 0.3;
  const auto finds = [&](const KernelFunction& otherwise, Property property,
                         const char* message) {
    const TempDir corpus;
    options_.corpus = corpus.path();
    const Finding finding = OnlyFinding(Lacking("top_k", {"k"}, otherwise));
    EXPECT_EQ(finding.verdict.property, property) << message;
    EXPECT_TRUE(Contains(finding.verdict.message, message));
    EXPECT_EQ(finding.subject.InputElements(), 1) << message;
    EXPECT_TRUE(finding.invalid && !finding.intermittent) << message;
  };
  finds([](auto&) { return TC_UNSUPPORTED; }, Property::kValidation,
        "but it returned TC_UNSUPPORTED");
  finds([](auto&) { return TC_ERROR; }, Property::kValidation,
        "but it returned TC_ERROR");
  finds([](auto& call) { return Call(call).template Output<float>(0), TC_OK; },
        Property::kValidation, "it asked for an output");
  finds([](auto&) -> tc_status { std::abort(); }, Property::kCrash, "SIGABRT");
  finds(
      [](auto&) {
        std::this_thread::sleep_for(std::chrono::minutes(1));
        return TC_INVALID_ARGUMENT;
      },
      Property::kHang, "did not return");
  finds(
      [](const tc_call& call) {
        *static_cast<uint8_t*>(call.inputs[0].data) ^= 1;
        return TC_INVALID_ARGUMENT;
      },
      Property::kMemory, "it changed its input");
}

TEST_F(Validation, EachMissingCheckKeepsOneFileOverManyRuns) {
  options_.keeps_going = true;
  const Kernel kernel =
      Lacking("take", {"high axis", "low axis", "high index", "low index"});
  for (options_.seed = 1; options_.seed <= 3; ++options_.seed) {
    EXPECT_EQ(Check(kernel).findings.size(), 2u);
    EXPECT_EQ(FileCount(), 2u);
  }
}

TEST_F(Validation, AKnownMissingCheckHidesNoOther) {
  AcceptFault(Lacking("matmul", {"k"}));
  options_.seed = 2;
  options_.cases = 1000;
  const KernelResult result = Check(Lacking("matmul", {"k"}));
  EXPECT_EQ(result.status(), Status::kPassed);
  EXPECT_GT(result.known.at(0).recurrences, 0);
  const Finding other = OnlyFinding(Lacking("matmul", {"k", "broadcast"}));
  EXPECT_TRUE(Contains(other.invalid.value_or(""), "do not broadcast"));
  EXPECT_EQ(FileCount(), 2u);
}

TEST_F(Validation, AKnownMissingCheckDoesNotHideRefusingAValidCase) {
  AcceptFault(Lacking("top_k", {"k"}));
  const Finding other =
      OnlyFinding(KernelOf("top_k", [careless = Lacking("top_k", {"k"}).open()](
                                        const tc_call& call) {
        return Call(call).Int("k") == 0 ? TC_INVALID_ARGUMENT : careless(call);
      }));
  EXPECT_EQ(other.invalid, std::nullopt);
  EXPECT_TRUE(Contains(other.verdict.message, "for a valid case"));
}

}  // namespace
}  // namespace tc
