// An input is an op's name on a line, and then a contract. It is refused, or
// gives a space of cases.
#include <cstddef>
#include <cstdint>
#include <string>

#include "ops/core/parts.h"
#include "ops/space/space.h"
#include "tensor/contract.h"
#include "tensor/json.h"
#include "tensor/layout.h"
#include "tests/parsers/mutate.h"
#include "tests/parsers/require.h"

namespace tc {
namespace {

// A contract that no case meets would be tried for seconds.
Op WithFewTries(Op op) {
  op.shapes.draw = [draw = op.shapes.draw ? op.shapes.draw : DrawRegular,
                    left = 24](Draft& draft) mutable {
    if (left-- <= 0) throw Error("enough tries");
    return draw(draft);
  };
  return op;
}

void CheckContractText(const std::string& name, const std::string& json) {
  Contract contract;
  if (!Accepts([&] { contract = ParseContract(json); })) return;
  // What uses a contract does not expect these to throw.
  AccumulateFormat(contract, contract.dtypes);
  Require(AllowedLayouts(contract) < kOverlapping, "each layout is known");
  const Op* op = FindOp(name);
  if (op == nullptr) return;
  Accepts([&] { CaseSpace(WithFewTries(*op), contract); });
}

}  // namespace
}  // namespace tc

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(data, data + size);
  const size_t end = text.find('\n');
  if (end == std::string::npos) return -1;
  tc::CheckContractText(text.substr(0, end), text.substr(end + 1));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t most, unsigned seed) {
  return tc::MutateText(data, size, most, seed, "");
}
