// The changes to a contract that a kernel which fails may turn out to need.
#ifndef RUN_AMEND_CONCESSIONS_H_
#define RUN_AMEND_CONCESSIONS_H_

#include <string>
#include <vector>

#include "base/json.h"
#include "ops/space/space.h"

namespace tc {

struct Concession {
  enum class Kind : uint8_t {
    kInputs,      // Some inputs are no longer drawn.
    kTameValues,  // Where no `values` leaves a failure out, ranges may.
    kRange,       // What happens at the ends of a format's range.
    kUlps,
    kArithmetic,   // A narrower format, or another algorithm.
    kRepetition,   // Two calls may differ.
    kDestruction,  // An input may be overwritten.
  };

  Kind kind;
  // Those of one key take each other's place, and the later is the looser. For
  // kDestruction it is the input's name.
  std::string key;
  Json value;
  double cost;
  std::string condition;  // It goes on from "passes", unless it is kInputs.
  std::string gives_up;
  // It takes back what the author chose to promise, or leaves out ordinary
  // values. A run goes on under it, but does not suggest it.
  bool hides_a_fault = false;
};

// An amendment is a list of places among these, in order, with no key twice.
class Concessions {
 public:
  explicit Concessions(const CaseSpace& own);

  int64_t size() const { return std::ssize(list_); }
  const Concession& operator[](int64_t i) const { return list_[i]; }

  // With, for each key, the looser of the two.
  Ints Joined(const Ints& a, const Ints& b) const;
  double CostOf(const Ints& amendment) const;
  // The keys that replace the contract's own.
  Json KeysOf(const Ints& amendment) const;
  Contract ContractOf(const Ints& amendment) const;

 private:
  void AddInputs(const CaseSpace& space);
  void AddPromises(const Op& op);
  void AddFormats();

  Contract own_;
  std::vector<std::string> data_inputs_;
  std::vector<Concession> list_;
};

}  // namespace tc

#endif  // RUN_AMEND_CONCESSIONS_H_
