#include "run/amend/passes_under.h"

#include <algorithm>

#include "run/amend/concessions.h"

namespace tc {

std::optional<Ints> JoinedAmendment(const CaseSpace& space,
                                    const KernelResult& kernel) {
  if (kernel.findings.empty() || !kernel.errors.empty()) return std::nullopt;
  const Concessions concessions(space);
  Ints joined;
  for (const DTypeResult& one : kernel.dtypes) {
    if (one.amended_pass) {
      joined = concessions.Joined(joined, one.amended_pass->concessions);
    } else if (std::ranges::count(kernel.findings, one.dtype, &Finding::dtype) >
               0) {
      return std::nullopt;
    }
  }
  const auto hides_a_fault = [&](int64_t i) {
    return concessions[i].hides_a_fault;
  };
  if (std::ranges::any_of(joined, hides_a_fault)) return std::nullopt;
  return joined;
}

bool IsSettled(const DTypeResult& result, const Ints& amendment) {
  return result.counts.cannot_run_here() ||
         (result.amended_pass && result.amended_pass->concessions == amendment);
}

PassesUnder PassesUnderOf(const CaseSpace& space, const Ints& amendment,
                          const std::string& given_keys) {
  const Concessions concessions(space);
  Json keys = given_keys.empty() ? Json::object() : ParseJson(given_keys);
  keys.update(concessions.KeysOf(amendment));
  PassesUnder result = {ToText(keys), ToText(concessions.KeysOf(amendment))};
  for (const int64_t place : amendment)
    result.gives_up.push_back(concessions[place].gives_up);
  return result;
}

}  // namespace tc
