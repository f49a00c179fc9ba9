// Elements of f32 exp that are generated, run and judged in a second on one
// core, beside the loop that a kernel author writes by hand.
#include <sys/resource.h>
#include <tensorcheck/call.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <random>
#include <vector>

#include "run/run.h"

namespace {

[[gnu::noinline]] void Exp(const float* x, float* y, int64_t count) {
  for (int64_t i = 0; i < count; ++i) y[i] = std::exp(x[i]);
}

template <typename Body>
double SecondsOf(Body body) {
  const auto start = std::chrono::steady_clock::now();
  body();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
      .count();
}

// Normal values, a double reference and a tolerance. Returns the mismatches.
int64_t CheckByHand(int64_t elements) {
  constexpr int64_t kLength = 1 << 14;
  std::mt19937 random(1);
  std::normal_distribution<float> normal;
  std::vector<float> x(kLength);
  std::vector<float> y(kLength);
  int64_t wrong = 0;
  for (int64_t done = 0; done < elements; done += kLength) {
    for (float& value : x) value = normal(random);
    Exp(x.data(), y.data(), kLength);
    for (int64_t i = 0; i < kLength; ++i) {
      const double expected = std::exp(double{x[i]});
      wrong += std::abs(y[i] - expected) > 1e-5 + 1.3e-6 * expected;
    }
  }
  return wrong;
}

tc::Backend ExpBackend() {
  const auto run = [](const tc_call& raw) {
    const tc::Call call(raw);
    const auto x = call.Input<float>(0);
    Exp(x.data(), call.Output<float>(0).data(), x.size());
    return TC_OK;
  };
  return {"bench",
          {{"exp", "exp", [] { return tc::Contract{.dtypes = {tc::f32}}; },
            [run] { return run; }}}};
}

}  // namespace

int main() {
  tc::RunResult run;
  const double seconds = SecondsOf(
      [&] { run = tc::Run(ExpBackend(), {.cases = 5000, .seed = 1}); });
  const int64_t elements = run.kernels[0].counts.elements;
  int64_t wrong = 0;
  const double by_hand = SecondsOf([&] { wrong = CheckByHand(elements); });
  rusage workers = {};
  getrusage(RUSAGE_CHILDREN, &workers);
  const double millions = static_cast<double>(elements) / 1e6;
  std::printf(
      "tensorcheck     %6.1f M elements/s (%.0f M in all; worker's peak %ld "
      "MB)\n",
      millions / seconds, millions, workers.ru_maxrss / 1024);
  std::printf("randn, by hand  %6.1f M elements/s\n", millions / by_hand);
  return run.ExitStatus() != 0 || wrong != 0;
}
