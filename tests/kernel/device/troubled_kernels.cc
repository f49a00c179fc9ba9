// Right kernels of `negative` for the stand-in, which meet the machine's
// troubles.
#include <tensorcheck/kernel_list.h>

#include <cstdlib>

#include "tests/kernel/device/card.h"
#include "tests/kernel/device/stand_in.h"

namespace {

void Negate(const tc::Call& call) {
  const auto x = call.Input<float>(0);
  const size_t bytes = x.size() * sizeof(float);
  const auto* from = static_cast<float*>(stand_in::Resolve(x.data(), bytes));
  auto* to = static_cast<float*>(
      stand_in::Resolve(call.Output<float>(0).data(), bytes));
  for (int64_t i = 0; i < x.size(); ++i) to[i] = -from[i];
}

// As a framework does, it keeps the most that it has needed.
void NegateWithCache(const tc::Call& call) {
  static int64_t kept = 0;
  const int64_t size = call.Input<float>(0).size();
  const int64_t needed = size < 1 << 22 ? 1 << 20 : 4'000'000'000;
  if (needed > kept && !stand_in::Take(needed - kept))
    throw std::runtime_error("CUDA out of memory");
  kept = std::max(kept, needed);
  Negate(call);
}

}  // namespace

TENSORCHECK_PLUGIN(kernels) {
  constexpr char kContract[] =
      R"({"dtypes": ["f32"], "device": "cuda", "rank": [1, 1]})";
  for (const std::string twin : {"1", "2", "3"}) {
    kernels.Add("throws." + twin, "negative", kContract, [](const tc::Call&) {
      throw std::runtime_error(std::getenv("WORDS"));
    });
    kernels.Add("aborts." + twin, "negative", kContract, [](const tc::Call&) {
      std::fputs(std::getenv("WORDS"), stderr);
      std::abort();
    });
    kernels.Add("caches." + twin, "negative", kContract, NegateWithCache);
  }
  kernels.Add("on_cpu", "negative", R"({"dtypes": ["f32"]})",
              [](const tc::Call& call) {
                const auto x = call.Input<float>(0);
                for (int64_t i = 0; i < x.size(); ++i)
                  call.Output<float>(0).data()[i] = -x.data()[i];
              });
}
