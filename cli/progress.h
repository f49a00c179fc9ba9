// One line on a terminal, which other output pushes down.
#ifndef CLI_PROGRESS_H_
#define CLI_PROGRESS_H_

#include <string>

#include "fuzz/campaign.h"

namespace tc {

class ProgressLine {
 public:
  void Show(const Progress& progress);
  // A campaign is long, so a log gets a line now and then too.
  void Show(const CampaignProgress& progress, double seconds);
  void Clear();

 private:
  void Draw(const std::string& line);

  bool shown_ = false;
  double next_logged_ = 10;
};

}  // namespace tc

#endif  // CLI_PROGRESS_H_
