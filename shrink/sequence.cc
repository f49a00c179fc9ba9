#include "shrink/sequence.h"

#include <algorithm>
#include <chrono>

#include "corpus/case_file.h"
#include "shrink/passes.h"

namespace tc {
namespace {

// Each try costs a process, and all the calls of its sequence.
constexpr int64_t kMostTries = 1500;
constexpr std::chrono::seconds kMostTimeForSequence(60);
constexpr size_t kMostCasesToShrink = 4;

EarlierCases Repeated(const Case& c, int64_t times) {
  const int64_t most =
      std::min(kMostEarlierCases,
               kMostEarlierElements / std::max<int64_t>(Footprint(c), 1));
  return {{c, std::clamp<int64_t>(times, 1, most), c.outputs.empty()}};
}

class SequenceSearch {
 public:
  SequenceSearch(const CaseSpace& space, const TrySequence& try_sequence,
                 Verdict verdict)
      : space_(space), try_(try_sequence), verdict_(std::move(verdict)) {}

  // Takes the candidate, as far as it needs to go, if it fails in the same way.
  bool Consider(Sequence candidate) {
    if (exhausted()) return false;
    ++tries_;
    const auto [verdict, cases_done] = try_(candidate);
    if (!verdict.FailsLike(verdict_) || !EndAt(cases_done, candidate))
      return false;
    best_ = std::move(candidate);
    return true;
  }

  ShrunkSequence Run() {
    KeepLatest();
    RepeatOneCase();
    DeleteStretches();
    for (size_t i = 0; i < best_.before.size(); ++i) LowerTimes(i);
    if (best_.before.size() <= kMostCasesToShrink) ShrinkCases();
    return {std::move(best_), tries_, exhausted()};
  }

 private:
  bool exhausted() const {
    return tries_ >= kMostTries || std::chrono::steady_clock::now() > deadline_;
  }

  // Makes the case that failed the last. Only the last invalid one has a
  // description, so this may be impossible.
  static bool EndAt(int64_t cases_done, Sequence& sequence) {
    EarlierCases& before = sequence.before;
    for (size_t i = 0; i < before.size(); cases_done -= before[i++].times) {
      if (cases_done >= before[i].times) continue;
      if (before[i].is_invalid && before[i].content != sequence.last)
        return false;
      sequence.last = before[i].content;
      before[i].times = cases_done;
      before.resize(cases_done > 0 ? i + 1 : i);
      break;
    }
    return true;
  }

  // A stale cache needs only the last few calls.
  void KeepLatest() {
    for (size_t count = 1; count < best_.before.size(); count *= 2)
      Consider({{best_.before.end() - count, best_.before.end()}, best_.last});
  }

  // A pool that runs out needs many calls, but any will do.
  void RepeatOneCase() {
    const int64_t count = CountOf(best_.before);
    if (count < 2) return;
    Case least = best_.last;
    for (const EarlierCase& one : best_.before) {
      const int64_t elements = one.content.InputElements();
      if (!one.is_invalid && elements > 0 && elements < least.InputElements())
        least = one.content;
    }
    std::ignore = Consider({Repeated(least, count), least}) ||
                  Consider({Repeated(least, count), best_.last}) ||
                  Consider({Repeated(best_.last, count), best_.last});
  }

  void DeleteStretches() {
    for (size_t length = best_.before.size() / 2; length > 0; length /= 2) {
      for (size_t first = 0; first < best_.before.size() && !exhausted();) {
        Sequence candidate = best_;
        EarlierCases& before = candidate.before;
        before.erase(before.begin() + first,
                     before.begin() + std::min(first + length, before.size()));
        if (before.empty() || !Consider(std::move(candidate))) first += length;
      }
    }
  }

  void LowerTimes(size_t i) {
    for (int64_t too_few = 0;
         i < best_.before.size() && too_few + 1 < best_.before[i].times;) {
      Sequence candidate = best_;
      const int64_t times = (too_few + best_.before[i].times) / 2;
      candidate.before[i].times = times;
      if (!Consider(std::move(candidate))) too_few = times;
    }
  }

  // All copies of a case shrink together.
  void ShrinkCopiesOf(const Case& c) {
    if (c.outputs.empty()) return;
    const auto with = [&](const Case& other) {
      Sequence sequence = best_;
      if (sequence.last == c) sequence.last = other;
      for (EarlierCase& one : sequence.before) {
        if (one.content == c) one.content = other;
      }
      return sequence;
    };
    const TryCase try_case = [&](const Case& other) {
      if (exhausted()) return Verdict();
      ++tries_;
      Sequence sequence = with(other);
      const auto [verdict, cases_done] = try_(sequence);
      if (!verdict.failed() || cases_done < CountOf(sequence.before))
        return Verdict();
      // One that fails by itself shows another fault.
      const bool is_new_last = sequence.last != best_.last;
      return is_new_last && try_({{}, sequence.last}).verdict.failed()
                 ? Verdict()
                 : verdict;
    };
    Search search(space_, try_case, c, verdict_, /*cautious=*/false);
    ShrinkCase(search);
    best_ = with(search.best());
  }

  void ShrinkCases() {
    const Sequence start = best_;
    ShrinkCopiesOf(start.last);
    for (const EarlierCase& one : start.before) {
      if (one.content != start.last) ShrinkCopiesOf(one.content);
    }
  }

  const CaseSpace& space_;
  const TrySequence& try_;
  const Verdict verdict_;
  Sequence best_;
  int64_t tries_ = 0;
  const std::chrono::steady_clock::time_point deadline_ =
      std::chrono::steady_clock::now() + kMostTimeForSequence;
};

}  // namespace

std::optional<ShrunkSequence> ShrinkSequence(const CaseSpace& space,
                                             const TrySequence& try_sequence,
                                             const History& history,
                                             const Case& c,
                                             const Verdict& verdict) {
  SequenceSearch search(space, try_sequence, verdict);
  // The second stands in for what was forgotten, and for the extra calls that
  // earlier failures had.
  if (!search.Consider({history.Latest(), c}) &&
      !search.Consider({Repeated(c, 2 * history.size() + 16), c})) {
    return std::nullopt;
  }
  return search.Run();
}

}  // namespace tc
