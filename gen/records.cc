// Running generators for callers that cannot see Choices.
#include <tensorcheck/gen.h>

#include "gen/choices/choices.h"
#include "gen/choices/shrink.h"

namespace tc::internal {

struct Record {
  ChoiceSequence choices;
};

RecordPointer RunAtRandom(uint64_t seed, int64_t size,
                          const Generate& generate) {
  Choices choices(seed, std::clamp<int64_t>(size, 1, int64_t{1} << 32));
  generate(choices);
  return std::make_shared<Record>(Record{choices.record()});
}

void RunAgain(const Record& record, const Generate& generate) {
  Choices choices(record.choices);
  generate(choices);
}

std::function<RecordPointer()> Shrinks(RecordPointer record,
                                       Generate generate) {
  return [record = std::move(record), generate = std::move(generate),
          position = size_t{0}, candidates = std::vector<ChoiceSequence>(),
          next = size_t{0}]() mutable -> RecordPointer {
    while (next < candidates.size() || position < record->choices.size()) {
      if (next == candidates.size()) {
        candidates = Simplifications(record->choices, position++);
        next = 0;
        continue;
      }
      // What counts is the choices that the candidate really makes.
      Choices choices(candidates[next++]);
      try {
        generate(choices);
      } catch (const Error&) {
        continue;  // A user's generator may ask for what a shape cannot have.
      }
      if (IsSimpler(choices.record(), record->choices)) {
        return std::make_shared<Record>(Record{choices.record()});
      }
    }
    return nullptr;
  };
}

}  // namespace tc::internal
