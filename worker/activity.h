// Tells whoever is waiting what a slow part of a check is doing.
#ifndef WORKER_ACTIVITY_H_
#define WORKER_ACTIVITY_H_

#include <chrono>
#include <functional>
#include <string>

namespace tc {

class Activity {
 public:
  // Each line starts with subject.
  Activity(std::string subject, std::function<void(const std::string&)> tell)
      : subject_(std::move(subject)), tell_(std::move(tell)) {}

  // An empty one is not told of. Returns the one that it replaces.
  std::string Set(std::string doing);
  // Tells of it now and then, once it has taken a while.
  void Tick();

 private:
  using Clock = std::chrono::steady_clock;

  std::string subject_;
  std::function<void(const std::string&)> tell_;
  std::string doing_;
  Clock::time_point start_;
  Clock::time_point last_told_;
};

}  // namespace tc

#endif  // WORKER_ACTIVITY_H_
