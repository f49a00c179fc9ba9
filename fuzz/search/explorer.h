// One kernel in one dtype under a fuzzer: it runs inputs, tells their features,
// and makes new inputs of old ones.
#ifndef FUZZ_SEARCH_EXPLORER_H_
#define FUZZ_SEARCH_EXPLORER_H_

#include <array>
#include <bitset>
#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/search/mutations.h"
#include "props/checker.h"

namespace tc {

class Explorer {
 public:
  Explorer(const CaseSpace& space, DType dtype, uint32_t key)
      : space_(space), dtype_(dtype), key_(key) {}

  struct Outcome {
    Verdict verdict;
    Features traced;  // Empty unless the kernel is instrumented.
    Features own;
    bool is_worst = false;  // No error has come nearer to its bound.
  };
  // The checker must find the closest element, and tell TraceCrossing.
  Outcome Run(std::string_view bytes, Checker& checker, Certainty certainty);
  // The invalid case of the case that was run last, if it has one.
  std::optional<Outcome> RunInvalidCase(Checker& checker, Certainty certainty);
  const Case& subject() const { return last_.trial.subject; }

  std::string Mutate(std::string_view bytes, uint64_t seed);
  std::string CrossOver(std::string_view bytes, std::string_view other,
                        uint64_t seed);

 private:
  // Time is shared among these, or large cases would take it all.
  enum Cost : uint8_t {
    kSmall,
    kLarge,
    kAimed,  // Large, and made to meet a comparison.
    kUnguided,
  };

  struct Drawn {
    std::string bytes = {};
    Trial trial = {};
    Cost cost = kSmall;
    bool has_run = false;
    bool failed = false;
    double share = 0;
    // For an elementwise op, each input's bits at the closest element.
    std::vector<uint64_t> focus = {};
    // Only of one on the frontier.
    std::vector<Comparison> comparisons = {};
    int tries = 0;
  };

  void NoteNewPaths(const Features& traced);
  std::string PushFrontier(Random& random);
  bool HasTimeFor(Cost cost) const;
  int64_t MostExtent(Cost cost) const;
  Mutation Begin(std::string_view bytes, Random& random) const;
  // Returns what the result counts as, if it is large.
  Cost Change(Mutation& m, const Drawn* parent) const;
  std::string Finish(Mutation m, Cost if_large, int64_t size);

  const CaseSpace& space_;
  DType dtype_;
  uint32_t key_;
  Drawn last_;
  Drawn worst_;
  // The latest inputs to take the kernel somewhere new. libFuzzer would come
  // back to them only among hundreds of others.
  std::deque<Drawn> frontier_;
  std::bitset<kFeatureCount> traced_;
  int64_t runs_ = 0;
  std::array<std::chrono::duration<double>, 4> spent_ = {};
};

}  // namespace tc

#endif  // FUZZ_SEARCH_EXPLORER_H_
