// Lines on stderr that say how far a long computation has come.
#ifndef CLI_WORK_PROGRESS_H_
#define CLI_WORK_PROGRESS_H_

#include <chrono>
#include <string>

namespace tc {

// Follows this thread's WorkMeters for as long as it lives.
class WorkProgress {
 public:
  explicit WorkProgress(std::string command);
  WorkProgress(const WorkProgress&) = delete;
  ~WorkProgress();

  // Prints it if the last line, or the start, is a couple of seconds ago.
  void Show(const std::string& state);

 private:
  std::string command_;
  std::chrono::steady_clock::time_point start_;
  double next_shown_;
};

}  // namespace tc

#endif  // CLI_WORK_PROGRESS_H_
