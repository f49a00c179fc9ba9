// One line on a terminal, which other output pushes down.
#ifndef CLI_PROGRESS_H_
#define CLI_PROGRESS_H_

#include <chrono>
#include <string>

#include "fuzz/campaign.h"

namespace tc {

class ProgressLine {
 public:
  void Show(const Progress& progress);
  void Show(const CampaignProgress& progress, double seconds);
  void Clear();

 private:
  // For work of no known length, of which a log gets a line now and then too.
  void Tell(const std::string& line, double seconds);
  void Draw(const std::string& line);

  std::chrono::steady_clock::time_point start_ =
      std::chrono::steady_clock::now();
  bool shown_ = false;
  double next_logged_ = 10;
};

}  // namespace tc

#endif  // CLI_PROGRESS_H_
