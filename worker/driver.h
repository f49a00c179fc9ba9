// How a higher floor takes over a worker, to choose its cases.
#ifndef WORKER_DRIVER_H_
#define WORKER_DRIVER_H_

#include <cstddef>
#include <functional>
#include <optional>

#include "props/checker.h"

namespace tc {

// Pages that are never touched cost nothing.
inline constexpr size_t kNotesBytes = size_t{1} << 24;

// What a driver has of its worker.
struct DrivenWorker {
  const CaseSpace& space;
  Checker& checker;
  // kNotesBytes that the supervisor sees too, and that outlive a crash.
  void* notes;
  // Runs a step. If that gives a verdict or throws, the supervisor is told, and
  // this returns only once the worker is driven on.
  std::function<void(const std::function<std::optional<Verdict>()>&)> attempt;
};

struct Driver {
  void (*run)(const DrivenWorker&) = nullptr;  // It never returns.
  void (*on_crossing)(bool inside) = nullptr;
};

}  // namespace tc

#endif  // WORKER_DRIVER_H_
