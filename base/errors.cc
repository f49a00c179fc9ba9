#include "base/errors.h"

#include <absl/strings/ascii.h>

#include <algorithm>

namespace tc {
namespace {

constexpr size_t kLongestName = 80;

// Edit distance. A swap of neighbours is the commonest slip, so it costs less
// than a wrong letter.
int Distance(const std::string& a, const std::string& b) {
  constexpr int kEdit = 2;
  constexpr int kSwap = 1;
  std::vector cost(a.size() + 1, std::vector<int>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = kEdit * static_cast<int>(i + j);
        continue;
      }
      cost[i][j] =
          std::min({cost[i - 1][j] + kEdit, cost[i][j - 1] + kEdit,
                    cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 3)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + kSwap);
      }
    }
  }
  return cost.back().back();
}

}  // namespace

std::string UnknownName(const std::string& what, const std::string& name,
                        const std::vector<std::string>& known) {
  const std::string shown = name.substr(0, kLongestName);
  const std::string start = absl::StrCat("unknown ", what, " '", shown, "'; ");
  if (known.empty()) return start + "there are none";
  const std::string typed = absl::AsciiStrToLower(shown);
  const auto nearest = std::ranges::min_element(
      known, {}, [&](const auto& other) { return Distance(typed, other); });
  return absl::StrCat(start, "the nearest is '", *nearest, "'");
}

void RequireKnown(const std::string& what, const std::string& name,
                  const std::vector<std::string>& known) {
  if (std::ranges::count(known, name) == 0) {
    throw Error(UnknownName(what, name, known));
  }
}

}  // namespace tc
