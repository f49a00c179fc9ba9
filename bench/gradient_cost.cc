// What it costs to draw and judge the cases of each gradient in f32, as a
// multiple of what those of the op that it differentiates cost in the same run:
// OP for OP.vjp, and OP.vjp for OP.vjp.vjp.
//
//   gradient_cost [GLOB...]
#include <absl/strings/str_format.h>

#include <algorithm>
#include <ctime>
#include <iostream>

#include "props/checker.h"
#include "props/mutants.h"
#include "run/select.h"

namespace tc {
namespace {

constexpr int64_t kCases = 120;
constexpr int64_t kMostElements = 1 << 16;

// In seconds of processor time. The ops share one seed, so they draw much the
// same shapes.
double CostOf(const Op& op) {
  const CaseSpace space(op, {.dtypes = {f32}, .max_elements = kMostElements});
  const CaseStream stream = {1, f32, kMostElements};
  std::clock_t ticks = 0;
  for (int64_t i = 0; i < kCases; ++i) {
    Choices choices = stream.ChoicesOf(i);
    ticks -= std::clock();
    const Case c = space.Draw(choices, f32);
    ticks += std::clock();
    const std::vector<Tensor> outputs = RightOutputs(op, c);
    ticks -= std::clock();
    JudgeOutputs(space, c, outputs, Certainty::kFastTier);
    ticks += std::clock();
  }
  return static_cast<double>(ticks) / CLOCKS_PER_SEC;
}

void Summarize(const char* order, std::vector<double> ratios) {
  if (ratios.empty()) return;
  std::ranges::sort(ratios);
  std::cout << absl::StrFormat("%s: median %.1f, most %.1f\n", order,
                               ratios[ratios.size() / 2], ratios.back());
}

void Measure(const std::vector<std::string>& globs) {
  std::vector<double> first;
  std::vector<double> second;
  std::cout << absl::StrFormat("%-14s %8s %6s %9s\n", "op", "seconds", ".vjp",
                               ".vjp.vjp");
  for (const Op* op : SelectOps(globs)) {
    const Op* gradient = FindOp(op->name + ".vjp");
    if (op->primal != nullptr || gradient == nullptr) continue;
    const double own = CostOf(*op);
    const double of_gradient = CostOf(*gradient);
    first.push_back(of_gradient / own);
    second.push_back(CostOf(RequireOp(gradient->name + ".vjp")) / of_gradient);
    std::cout << absl::StrFormat("%-14s %8.3f %6.1f %9.1f\n", op->name, own,
                                 first.back(), second.back());
  }
  Summarize(".vjp", first);
  Summarize(".vjp.vjp", second);
}

}  // namespace
}  // namespace tc

int main(int argc, char** argv) {
  try {
    tc::Measure({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << "\n";
    return 2;
  }
}
