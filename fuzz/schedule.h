// Shares a campaign's time among its tasks, with more to those that still yield
// new features.
#ifndef FUZZ_SCHEDULE_H_
#define FUZZ_SCHEDULE_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace tc {

class Schedule {
 public:
  // first_turns has each task's place in the first round.
  Schedule(const std::vector<uint64_t>& first_turns, double seconds, int jobs);

  struct Turn {
    size_t task;
    double seconds;
  };
  // Nothing if every task is retired.
  std::optional<Turn> Next();
  // A turn may well take longer than it was given.
  void Finish(const Turn& turn, double seconds, int64_t new_features);
  void Retire(size_t task) { accounts_[task].retired = true; }

 private:
  struct Account {
    uint64_t first_turn = 0;
    double charged = 0;  // Seconds, each divided by the weight that it had.
    double spent = 0;
    int running = 0;
    bool retired = false;
  };

  std::vector<Account> accounts_;
  double first_seconds_;
  double most_seconds_;
};

}  // namespace tc

#endif  // FUZZ_SCHEDULE_H_
