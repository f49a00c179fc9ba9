// Faults of Eigen's Tensor module, shown without tensorcheck. Exits 1 if a
// fault is gone.
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <complex>
#include <csignal>
#include <cstdint>
#include <limits>
#include <unsupported/Eigen/CXX11/Tensor>

#include "evidence.h"

namespace {

using Limits = std::numeric_limits<float>;

template <typename To, typename From>
To Cast(From value) {
  Eigen::Tensor<From, 1> x(1);
  x(0) = Opaque(value);
  const Eigen::Tensor<To, 1> y = x.template cast<To>();
  return y(0);
}

// Each value is just past a tie, and rounding to float puts it on the tie.
void CastRoundsTwice(Evidence& e) {
  e.Off("f16(1 + 2^-11 + 2^-30)", Cast<Eigen::half>(1 + 0x1p-11 + 0x1p-30),
        1 + 0x1p-10L, /*ulps=*/0);
  e.Off("bf16(1 + 2^-8 + 2^-30)", Cast<Eigen::bfloat16>(1 + 0x1p-8 + 0x1p-30),
        1 + 0x1p-7L, /*ulps=*/0);
  e.Off("bf16(int32_t 2^24 + 2^16 + 1)",
        Cast<Eigen::bfloat16>(int32_t{0x1010001}), 0x1020000, /*ulps=*/0);
}

void ComplexMeanOverflows(Evidence& e) {
  Eigen::Tensor<std::complex<float>, 2> x(4, 2);
  x.setZero();
  x(0, 0) = Opaque(0x1p127F);
  const Eigen::Tensor<std::complex<float>, 1> y =
      x.mean(Eigen::IndexList<Eigen::type2index<1>>());
  e.Off("c64 mean of [2^127, 0] in a packet", y(0), 0x1p126L);
}

void HalfMeanCannotCount(Evidence& e) {
  Eigen::Tensor<Eigen::half, 1> x(65520);
  x.setZero();
  x(0) = Eigen::half(1024);
  const Eigen::Tensor<Eigen::half, 0> y = x.mean();
  e.Off("f16 mean of 1024 and 65519 zeros", y(), 1024.0L / 65520);
}

Eigen::Tensor<float, 1> Pair(float first, float second) {
  Eigen::Tensor<float, 1> x(2);
  x.setValues({first, second});
  return x;
}

// Eigen documents no answer here. The right one is NumPy's.
void ArgmaxPassesOverNan(Evidence& e) {
  const auto x = Pair(Limits::quiet_NaN(), 0);
  Eigen::Tensor<Eigen::Index, 0> y = x.argmax(0);
  e.Show("argmax [nan, 0]", y(), 0, y() != 0);
  y = x.argmin(0);
  e.Show("argmin [nan, 0]", y(), 0, y() != 0);
}

void ArgmaxStartsFromLowest(Evidence& e) {
  Eigen::Tensor<Eigen::Index, 0> y;
  const auto low = Pair(-Limits::infinity(), Limits::lowest());
  y = low.argmax(0);
  e.Show("argmax [-inf, lowest]", y(), 1, y() != 1);
  const auto high = Pair(Limits::infinity(), Limits::max());
  y = high.argmin(0);
  e.Show("argmin [inf, highest]", y(), 1, y() != 1);
}

void EmptyContractionCrashes(Evidence& e) {
  const pid_t child = fork();
  if (child == 0) {
    const rlimit no_core_file = {0, 0};
    setrlimit(RLIMIT_CORE, &no_core_file);
    std::signal(SIGFPE, SIG_DFL);  // A sanitizer runtime would catch it.
    const Eigen::Tensor<float, 2> a(48, Opaque(0));
    const Eigen::Tensor<float, 2> b(Opaque(0), 2);
    const Eigen::Tensor<float, 2> y =
        a.contract(b, std::array{Eigen::IndexPair<int>(1, 0)});
    _exit(y(0, 0) == 0 ? 0 : 1);
  }
  int status = 0;
  const bool crashed = child > 0 && waitpid(child, &status, 0) == child &&
                       WIFSIGNALED(status) && WTERMSIG(status) == SIGFPE;
  e.Show("f32 [48, 0] contracted with [0, 2]", crashed ? "SIGFPE" : "no SIGFPE",
         "a tensor of zeros", crashed);
}

}  // namespace

int main() {
  if (!kHasAvx2AndFma) return kSkipped;
  Evidence evidence;
  evidence.ShowAll({CastRoundsTwice, HalfMeanCannotCount, ArgmaxPassesOverNan,
                    ArgmaxStartsFromLowest, EmptyContractionCrashes});
  if (!kIsEigen5) ComplexMeanOverflows(evidence);
  return evidence.ExitStatus();
}
