#include "fuzz/driver.h"

#include <unistd.h>

#include <bit>
#include <tuple>

#include "fuzz/notes.h"
#include "fuzz/search/explorer.h"
#include "props/fingerprint.h"
#include "props/sensitivity.h"

namespace tc {
namespace {

using State = Journal::State;

// Bits of Notes::seen.
constexpr uint8_t kInPass = 1;
constexpr uint8_t kInFailure = 2;

class WorkerTarget : public FuzzTarget {
 public:
  explicit WorkerTarget(const DrivenWorker& worker)
      : worker_(worker),
        notes_(*static_cast<Notes*>(worker.notes)),
        explorer_(worker.space, notes_.dtype, notes_.key),
        to_load_(notes_.journal.size()) {
    notes_.recent.Clear();
  }

  bool Run(std::string_view bytes) override {
    // libFuzzer starts with two inputs of its own.
    if (!bytes.starts_with(kInputMark) && loading_ == nullptr) return false;
    worker_.attempt([&] { return Try(bytes); });
    return passed_;
  }

  // The journal comes first, in place of mutations.
  std::string Vary(std::string_view bytes, std::string_view other,
                   uint64_t seed) override {
    // Or libFuzzer's greetings would be shown as a crashed kernel's last words.
    if (!std::exchange(has_begun_, true))
      std::ignore = ftruncate(STDERR_FILENO, 0);
    std::string varied(1, kInputMark);
    worker_.attempt([&]() -> std::optional<Verdict> {
      if (notes_.stop ||
          Now() > (notes_.until > 0 ? notes_.until : notes_.deadline))
        return Verdict();
      Journal& journal = notes_.journal;
      while (loaded_ < to_load_ && journal.state(loaded_) == State::kFailed)
        ++loaded_;
      loading_ = loaded_ < to_load_ ? &journal.state(loaded_) : nullptr;
      if (loading_ != nullptr) {
        varied = journal[loaded_++];
        return std::nullopt;
      }
      if (notes_.until == 0) {
        // Loading must not take most of the time.
        const double seconds = std::max(notes_.seconds, 5 * (Now() - started_));
        notes_.until = std::min(Now() + seconds, notes_.deadline);
      }
      varied = other.empty() ? explorer_.Mutate(bytes, seed)
                             : explorer_.CrossOver(bytes, other, seed);
      return std::nullopt;
    });
    return varied;
  }

 private:
  // Gives a failure that the supervisor is to look into.
  std::optional<Verdict> Try(std::string_view bytes) {
    passed_ = false;
    notes_.current.Set(bytes);
    notes_.recent.Add(bytes);
    notes_.in_invalid_case = false;
    const State before = loading_ != nullptr
                             ? std::exchange(*loading_, State::kFailed)
                             : State::kUntried;
    Explorer::Outcome outcome =
        explorer_.Run(bytes, worker_.checker, notes_.certainty);
    notes_.instrumented |= !outcome.traced.hashes().empty();
    TestSensitivity(worker_.space, explorer_.subject(), outcome.verdict,
                    notes_.counts.sensitivity);
    notes_.counts.largest.Note(worker_.space.op(), explorer_.subject(),
                               outcome.verdict);
    // The supervisor counts those that it is told of, as it must a crash.
    if (outcome.verdict.failed() && IsWorthShrinking(outcome))
      return outcome.verdict;
    notes_.counts.Add(outcome.verdict);
    if (outcome.verdict.failed()) return std::nullopt;
    if (outcome.is_worst &&
        outcome.verdict.closest.share >= notes_.worst.share) {
      notes_.worst = outcome.verdict.closest;
      notes_.worst_input.Set(bytes);
    }
    if (outcome.verdict.passed()) {
      notes_.in_invalid_case = true;
      if (const auto invalid_case =
              explorer_.RunInvalidCase(worker_.checker, notes_.certainty)) {
        ++notes_.counts.invalid_cases;
        if (invalid_case->verdict.failed()) return invalid_case->verdict;
        outcome.traced.Add(invalid_case->traced);
        outcome.own.Add(invalid_case->own);
      }
    }
    outcome.own.Add(outcome.traced);
    Keep(bytes, outcome.own, before);
    passed_ = true;
    return std::nullopt;
  }

  void Keep(std::string_view bytes, const Features& features, State before) {
    ShowToLibFuzzer(features);
    int64_t fresh = 0;
    for (const uint16_t hash : features.hashes()) {
      fresh += (notes_.seen[hash] & kInPass) == 0;
      notes_.seen[hash] |= kInPass;
    }
    notes_.features += fresh;
    if (loading_ != nullptr) {
      *loading_ = fresh > 0 || before == State::kUseful ? State::kUseful
                                                        : State::kRedundant;
    } else if (fresh > 0) {
      notes_.new_features += fresh;
      notes_.journal.Add(bytes, State::kUseful);
    }
  }

  // Only shrinking tells whether a fault is new, and one that is met in every
  // other case would take all the time. So past its share of that, a failure
  // must take a new path, or be one of ever fewer of those that look alike.
  bool IsWorthShrinking(const Explorer::Outcome& outcome) {
    bool takes_new_path = false;
    for (const uint16_t hash : outcome.traced.hashes()) {
      takes_new_path |= notes_.seen[hash] == 0;
      notes_.seen[hash] |= kInFailure;
    }
    const Verdict& verdict = outcome.verdict;
    const Case& c = explorer_.subject();
    Features look;
    look.Add("failure", verdict.property, verdict.memory_fault, verdict.symptom,
             verdict.gross, UnusualValues(c),
             std::bit_width<uint64_t>(ValueReach(worker_.space.op(), c) + 1),
             std::bit_width<uint64_t>(c.InputElements()) / 4);
    const uint32_t count =
        ++notes_.failures[look.hashes()[0] % notes_.failures.size()];
    return notes_.has_time_to_shrink || takes_new_path ||
           std::has_single_bit(count);
  }

  const DrivenWorker& worker_;
  Notes& notes_;
  Explorer explorer_;
  const double started_ = Now();
  const size_t to_load_;
  size_t loaded_ = 0;
  State* loading_ = nullptr;  // Of the input in hand, if it is the journal's.
  bool passed_ = false;
  bool has_begun_ = false;
};

void Drive(const DrivenWorker& worker) {
  WorkerTarget target(worker);
  SetTarget(&target);
  // Crashes, hangs and files are the supervisor's business.
  RunLibFuzzer(
      {absl::StrCat("-seed=", static_cast<Notes*>(worker.notes)->seed | 1),
       absl::StrCat("-max_len=", kMostInputBytes),
       "-len_control=0",
       "-reduce_inputs=0",
       "-verbosity=0",
       "-print_funcs=0",
       "-timeout=0",
       "-rss_limit_mb=0",
       "-detect_leaks=0",
       "-exact_artifact_path=/dev/null",
       "-handle_abrt=0",
       "-handle_bus=0",
       "-handle_fpe=0",
       "-handle_ill=0",
       "-handle_int=0",
       "-handle_segv=0",
       "-handle_term=0",
       "-handle_usr1=0",
       "-handle_usr2=0",
       "-handle_xfsz=0"});
}

}  // namespace

const Driver kCampaignDriver = {Drive, TraceCrossing};

}  // namespace tc
