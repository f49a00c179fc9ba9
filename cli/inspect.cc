// eval, sample and ops.
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>

#include <iostream>

#include "base/work_meter.h"
#include "cli/commands.h"
#include "cli/work_progress.h"
#include "ops/core/validate.h"
#include "ops/formula/stored_ops.h"
#include "report/json.h"
#include "tensor/contract.h"
#include "tensor/json.h"

namespace tc {

int EvalCommand(const Flags& flags) {
  const std::string& path = flags.paths[0];
  WorkProgress progress("eval");
  const std::vector<Tensor> outputs = WithContext(path, [&] {
    CaseFile file = ReadCaseFile(path);
    DefineByFormulas(file);
    Case& c = file.content;
    if (file.invalid) {
      NormalizeInvalid(c);
      Fail("an invalid case has no result: ", *file.invalid);
    }
    const Op& op = NormalizeUnjudged(c);
    return ExactOutputs(op, c);
  });
  std::cout << FormatOutputs(outputs) << "\n";
  return 0;
}

int SampleCommand(const Flags& flags) {
  const Op& op = RequireOp(flags.op);
  Contract contract = {.dtypes = op.schema.DTypesAmong(op.schema.kinds)};
  if (!flags.contract.empty()) {
    contract = WithContext("--contract",
                           [&] { return ParseContract(flags.contract); });
  }
  contract.max_elements =
      std::min(contract.max_elements, flags.run.max_elements);
  if (!flags.dtypes.empty()) contract.dtypes.clear();
  for (const std::string& name : flags.dtypes)
    contract.dtypes.push_back(ParseDType(name));
  WorkProgress progress("sample");
  const CaseSpace space =
      WithContext(op.name, [&] { return CaseSpace(op, contract); });
  const uint64_t seed = flags.seed ? *flags.seed : FreshSeed();
  if (!flags.seed) std::cerr << "sampling with seed " << seed << "\n";
  const std::vector<DType>& dtypes = space.contract().dtypes;
  for (int64_t i = 0; i < flags.run.cases && std::cout; ++i) {
    const DType dtype = dtypes[i % dtypes.size()];
    Choices choices =
        StreamFor(seed, op, dtype, contract.max_elements).ChoicesOf(i);
    Case c;
    Metered(
        "drawing a case of " + op.name,
        [&] { c = space.StandingAlone(space.Draw(choices, dtype)); },
        MostStepsToJudge(op));
    std::cout << FormatCaseLine(c) << "\n";
    progress.Show(absl::StrCat(i + 1, " of ", flags.run.cases, " cases"));
  }
  return 0;
}

int OpsCommand(const Flags& flags) {
  if (flags.as_json) {
    std::cout << JsonCatalogue();
    return 0;
  }
  for (const Op* entry : Catalogue()) {
    const Op& op = *entry;
    std::vector<std::string> arguments;
    arguments.reserve(op.schema.operands.size() + op.schema.attrs.size());
    for (const Operand& operand : op.schema.operands) {
      arguments.push_back(
          absl::StrCat(operand.name, operand.repeats ? "..." : ""));
    }
    for (const AttrSpec& spec : op.schema.attrs)
      arguments.push_back(absl::StrCat(spec.name, "="));
    std::cout << absl::StrFormat(
        "%s(%s)\n    %s\n", op.name, absl::StrJoin(arguments, ", "),
        absl::StrJoin(Names(op.schema.DTypesAmong(op.schema.all_kinds())),
                      " "));
    if (op.primal == nullptr && !op.listing.aliases.empty())
      std::cout << "    also " << absl::StrJoin(op.listing.aliases, " ")
                << "\n";
  }
  return 0;
}

}  // namespace tc
