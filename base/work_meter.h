// Limits the work that one case may ask for. Work is counted in steps, and not
// by the clock, so a case is refused on every machine or on none. A step is
// about a nanosecond.
#ifndef BASE_WORK_METER_H_
#define BASE_WORK_METER_H_

#include <algorithm>
#include <functional>
#include <optional>
#include <string>

namespace tc {

struct Cost {
  double steps = 0;
  double bytes = 0;
};

// With this limit a refusal comes within 10 s, even one that was not foreseen.
inline constexpr double kUsualMostSteps = 6e9;

// Counts this thread's work for as long as it lives.
class WorkMeter {
 public:
  // The task is the subject of a refusal, as in "judging it".
  explicit WorkMeter(std::string task, double most_steps = kUsualMostSteps);
  WorkMeter(const WorkMeter&) = delete;
  ~WorkMeter();

  // Null while work is not counted.
  static WorkMeter* Active();

  // These throw once a limit is passed.
  void Spend(double steps);
  // Its bytes are taken to stay in use.
  void Spend(const Cost& cost);
  // Tells of work before it starts. Its steps are spent as it goes.
  void Expect(const Cost& cost);
  // Spends what was last expected, for work that is done elsewhere.
  void SpendExpected() { spent_ = std::max(spent_, expected_); }
  void ThrowIfRefused() const;

  double spent() const { return spent_; }

 private:
  friend class Temporaries;

  void CheckBytes(double bytes);
  void Refuse(const std::string& need, const std::string& limit);

  std::string task_;
  Cost limit_;
  WorkMeter* outer_;
  double spent_ = 0;
  double expected_ = 0;
  double held_bytes_ = 0;
  double next_report_ = 0;
  std::optional<std::string> refusal_;
};

// The bytes that are spent while this lives are free again after it.
class Temporaries {
 public:
  Temporaries();
  Temporaries(const Temporaries&) = delete;
  ~Temporaries();

 private:
  WorkMeter* meter_ = WorkMeter::Active();
  double held_before_;
};

// These do nothing while no meter is active.
void Spend(double steps);
void Spend(const Cost& cost);
void Expect(const Cost& cost);

// Runs body under a meter. A refusal gets through even if body catches it, as
// code that tries again after any error does.
void Metered(const std::string& task, const std::function<void()>& body,
             double most_steps = kUsualMostSteps);

// From now on this thread's meters call it many times a second, with the steps
// that are spent and those that are expected in all.
void WatchWork(std::function<void(double spent, double expected)> watcher);

}  // namespace tc

#endif  // BASE_WORK_METER_H_
