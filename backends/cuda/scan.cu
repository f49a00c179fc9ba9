// Cumulative sums. A team scans a line piece by piece, and carries the total.
#include <cstdint>

#include "backends/cuda/catalog.h"
#include "backends/cuda/indexer.cuh"
#include "backends/cuda/team.cuh"

namespace tc::cuda {
namespace {

template <typename T>
__global__ void CumsumKernel(Lines lines, Team team, bool exclusive,
                             bool reverse, const T* x, T* y) {
  using W = Wide<T>;
  for (int64_t first = team.FirstRow(); first < lines.starts.size;
       first += team.RowsPerTurn()) {
    const int64_t line = first + team.index();
    const bool busy = line < lines.starts.size;
    const Offsets<2> start = lines.starts.At(busy ? line : 0);
    W carry = 0;
    for (int64_t done = 0; done < lines.length; done += team.size) {
      const int64_t i = done + team.member();
      const bool inside = busy && i < lines.length;
      const int64_t to = reverse ? lines.length - 1 - i : i;
      // An exclusive scan reads one place behind. Subtracting each element from
      // an inclusive one would cancel.
      const int64_t from = reverse ? to + exclusive : to - exclusive;
      W term = 0;
      if (inside && !(exclusive && i == 0)) {
        term = Widen(x[start.of[0] + from * lines.x_step]);
      }
      W total;
      const W sum = carry + team.Scan(term, total);
      if (inside) y[start.of[1] + to * lines.y_step] = static_cast<T>(sum);
      carry += total;
    }
  }
}

void Cumsum(const Call& call, int /*code*/) {
  const Lines lines(In(call, 0), Out(call), call.Int("axis"));
  const Team team = Team::For(lines.starts.size, lines.length, lines.x_step);
  VisitFloat(Out(call).dtype, [&]<typename T>(T) {
    Launch(call, CumsumKernel<T>, team.Blocks(lines.starts.size), lines, team,
           call.Int("exclusive") != 0, call.Int("reverse") != 0,
           call.Input<T>(0).data(), call.Output<T>(0).data());
  });
}

}  // namespace

void AddScan(Catalog& catalog) {
  // Not in place: a thread reads what its neighbour writes.
  catalog.Add({.op = "cumsum",
               .launch = Cumsum,
               .terms = R"("layouts": ["strided", "expanded", "reversed",
                                       "strided_output", "unaligned"])"});
}

}  // namespace tc::cuda
