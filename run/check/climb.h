// Large cases, from the least to the largest, for as long as there is time.
#ifndef RUN_CHECK_CLIMB_H_
#define RUN_CHECK_CLIMB_H_

#include <optional>
#include <string>
#include <vector>

#include "ops/space/ladder.h"
#include "run/findings/investigator.h"

namespace tc {

class Climb {
 public:
  Climb(const Task& task, Worker& worker, Investigator& investigator,
        KernelResult& result)
      : task_(task),
        space_(*task.drawing_space),
        worker_(worker),
        investigator_(investigator),
        result_(result) {}

  // The whole ladder of a run, or its share of it.
  void Run();

  // Checks a rung's case, unless its smaller likes show that it would take
  // longer than that. Returns the time that this took.
  double Try(const Rung& rung, double seconds);

 private:
  struct Level {
    Rung rung;
    CaseSpace::Outline outline;
  };
  // What a level is expected to take.
  struct Forecast {
    double call;
    double seconds;
    double kernels_bytes = 0;
  };

  // The rung comes last, after its probes.
  std::vector<Level> LevelsOf(const Rung& rung) const;
  // Gives the forecast for the next, if it passed.
  std::optional<Forecast> Check(const Level& level, const Level* next,
                                const Forecast& forecast);
  void LookInto(const Level& level, const Verdict& verdict,
                std::optional<double> limit);
  void LeaveOut(const Level& level, const std::string& reason,
                bool is_worth_telling);
  bool is_over() const;
  // A contract of large shapes alone is checked at least once, however slowly.
  bool owes_a_case() const;

  const Task& task_;
  const CaseSpace& space_;
  Worker& worker_;
  Investigator& investigator_;
  KernelResult& result_;
  // Without the kernel's setting up, and waiting for memory.
  double spent_ = 0;
  double judging_per_work_ = 0;  // In seconds, beyond the usual.
  int64_t tried_ = 0;
  bool has_told_ = false;
};

}  // namespace tc

#endif  // RUN_CHECK_CLIMB_H_
