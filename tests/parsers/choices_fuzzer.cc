// Any bytes are a valid case of any op, which is drawn the same from what is
// kept of them, and so is what a mutation makes of them.
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

#include "fuzz/search/mutations.h"
#include "tensor/contract.h"
#include "tests/parsers/require.h"

namespace tc {
namespace {

const CaseSpace& SpaceOf(const Op& op, bool finite) {
  static std::map<std::pair<const Op*, bool>, CaseSpace> spaces;
  const Contract contract = {
      .dtypes = op.schema.DTypesAmong(op.schema.kinds),
      .max_elements = 128,
      .layouts = {"strided", "expanded", "reversed", "strided_output",
                  "unaligned", "in_place"},
      .values = finite ? "finite" : "any"};
  return spaces.try_emplace({&op, finite}, op, contract).first->second;
}

void CheckInput(const CaseSpace& space, DType dtype, const std::string& bytes) {
  const Trial trial = Draw(space, dtype, FromBytes(bytes));
  Case completed = trial.subject;
  Require(!space.Complete(completed),
          "a case is valid and within its contract");
  Require(FromBytes(ToBytes(trial.input)) == trial.input,
          "an input reads back as it was written");
  Require(Draw(space, dtype, trial.input).subject == trial.subject,
          "the choices that were made give the same case");
}

void CheckBytes(const std::string& bytes) {
  static const std::vector<const Op*> ops = Catalogue();
  const uint32_t key = FromBytes(bytes).key;
  const CaseSpace& space =
      SpaceOf(*ops[(key & 0xffff) % ops.size()], key >> 31);
  const std::vector<DType>& dtypes = space.contract().dtypes;
  const DType dtype = dtypes[(key >> 16) % dtypes.size()];
  CheckInput(space, dtype, bytes);
  Random random(CombineText(0, bytes));
  Mutation m = {Draw(space, dtype, FromBytes(bytes)).input, random, dtype,
                kElementLimit};
  random.OneOf({RedrawChoice, RedrawSection, RedrawExtents, RedrawValues,
                NudgeChoice, SetExtent, ChangePatches})(m);
  if (random.Chance(0.3)) CrossWith(m, FromBytes(bytes));
  CheckInput(space, dtype,
             ToBytes(Draw(space, dtype, m.input, random.Next(), 32).input));
}

}  // namespace
}  // namespace tc

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tc::CheckBytes({data, data + size});
  return 0;
}
