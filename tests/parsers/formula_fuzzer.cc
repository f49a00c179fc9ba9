// Any formula in a case file is refused, or gives a result and can be saved.
#include <cstddef>
#include <cstdint>
#include <string>

#include "base/work_meter.h"
#include "corpus/case_file.h"
#include "ops/core/validate.h"
#include "ops/formula/stored_ops.h"
#include "ops/judging/judging.h"
#include "tests/parsers/mutate.h"
#include "tests/parsers/require.h"

namespace tc {
namespace {

// More would only be slower.
constexpr int64_t kMostElementsChecked = 1024;
constexpr double kMostSteps = 2e7;

void CheckFormula(const std::string& text) {
  CaseFile file;
  if (!Accepts([&] { file = ParseCaseFile(text); }) || !file.formula ||
      file.content.InputElements() > kMostElementsChecked)
    return;
  const std::string saved = FormatCaseFile(file);
  Require(FormatCaseFile(ParseCaseFile(saved)) == saved,
          "a formula reads back as it was written");
  Accepts([&] {
    DefineByFormulas(file);
    Case& c = file.content;
    const Op& op = NormalizeUnjudged(c);
    const Form form = FormOf(c);
    const std::vector<DType> dtypes =
        OutputDTypes(op, form, FirstDataType(op, form));
    std::vector<Tensor> zeros;
    for (Output& y : c.outputs) {
      if (Volume(y.shape) > kMostElementsChecked) return;
      y.dtype = y.dtype.value_or(dtypes[zeros.size()]);
      zeros.emplace_back(*y.dtype, y.shape);
    }
    Metered(
        "judging it",
        [&] { JudgeCase(op, {}, c, zeros, Certainty::kFastTier, true); },
        kMostSteps);
  });
}

}  // namespace
}  // namespace tc

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(data, data + size);
  // A case may name no file of this machine.
  if (text.find("npy") != std::string::npos ||
      text.find("\\u") != std::string::npos)
    return -1;
  tc::CheckFormula(text);
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t most, unsigned seed) {
  return tc::MutateText(data, size, most, seed, R"("op":")");
}
