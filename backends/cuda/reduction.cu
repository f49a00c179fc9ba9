// Reductions over any axes. None uses atomics, so all are deterministic.
#include <algorithm>
#include <cstdint>
#include <span>

#include "backends/cuda/catalog.h"
#include "backends/cuda/indexer.cuh"
#include "backends/cuda/reducers.cuh"
#include "backends/cuda/team.cuh"

namespace tc::cuda {
namespace {

// A row is the elements behind one output. Teams may share it, in parts.
struct Rows {
  Indexer<1> starts;
  Indexer<1> elements;
  int64_t parts = 1;
};

// Writes y if rows are in one part, and else a state for each part.
template <typename Reducer, typename T, typename Y>
__global__ void ReduceKernel(Reducer reducer, Rows rows, Team team, const T* x,
                             typename Reducer::State* states, Y* y) {
  const int64_t tasks = rows.starts.size * rows.parts;
  for (int64_t first = team.FirstRow(); first < tasks;
       first += team.RowsPerTurn()) {
    const int64_t task = first + team.index();
    auto state = reducer.Identity();
    if (task < tasks) {
      const int64_t start = rows.starts.At(task / rows.parts).of[0];
      TC_NO_UNROLL
      for (int64_t i = task % rows.parts * team.size + team.member();
           i < rows.elements.size; i += rows.parts * team.size) {
        const T element = x[start + rows.elements.At(i).of[0]];
        state = reducer(state, reducer.Lift(Widen(element), i));
      }
    }
    state = team.Reduce(state, reducer);
    if (task >= tasks || team.member() != 0) continue;
    if (rows.parts == 1) {
      y[task] = static_cast<Y>(reducer.Finish(state, rows.elements.size));
    } else {
      states[task] = state;
    }
  }
}

// A block merges the parts of a row, of which there are at most kBlock.
template <typename Reducer, typename Y>
__global__ void MergeKernel(Reducer reducer, Rows rows,
                            const typename Reducer::State* states, Y* y) {
  for (int64_t row = blockIdx.x; row < rows.starts.size; row += gridDim.x) {
    auto state = reducer.Identity();
    if (threadIdx.x < rows.parts)
      state = states[row * rows.parts + threadIdx.x];
    state = Team{kBlock}.Reduce(state, reducer);
    if (threadIdx.x == 0) {
      y[row] = static_cast<Y>(reducer.Finish(state, rows.elements.size));
    }
  }
}

template <typename T, typename Y, typename Reducer>
void Reduce(const Call& call, std::span<const int64_t> axes, Reducer reducer) {
  const View<const T> x = call.Input<T>(0);
  Rows rows;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool reduced = std::ranges::find(axes, axis) != axes.end();
    (reduced ? rows.elements : rows.starts)
        .Append(x.dim(axis), {{x.stride(axis)}});
  }
  const int64_t count = rows.starts.size;
  const int64_t length = rows.elements.size;
  const int inner = std::max(rows.elements.rank - 1, 0);
  const Team team =
      Team::For(count, length, rows.elements.strides[inner].of[0]);

  // A few long rows would leave most of the device idle.
  using State = typename Reducer::State;
  const int64_t parts =
      std::min({FullGrid() / count, length / (4 * kBlock), int64_t{kBlock}});
  State* states = parts > 1 ? Workspace<State>(call, count * parts) : nullptr;
  if (states != nullptr) rows.parts = parts;

  Y* y = call.Output<Y>(0).data();
  Launch(call, ReduceKernel<Reducer, T, Y>, team.Blocks(count * rows.parts),
         reducer, rows, team, x.data(), states, y);
  if (states != nullptr) {
    Launch(call, MergeKernel<Reducer, Y>, count, reducer, rows, states, y);
  }
}

void RunFold(const Call& call, int folding) {
  VisitFloat(In(call, 0).dtype, [&]<typename T>(T) {
    Reduce<T, T>(call, call.Ints("axes"), Fold<Wide<T>>{folding});
  });
}

void RunLogSumExp(const Call& call, int /*code*/) {
  VisitFloat(In(call, 0).dtype, [&]<typename T>(T) {
    Reduce<T, T>(call, call.Ints("axes"), LogSumExp<Wide<T>>());
  });
}

void RunVariance(const Call& call, int /*code*/) {
  VisitFloat(In(call, 0).dtype, [&]<typename T>(T) {
    Reduce<T, T>(call, call.Ints("axes"),
                 Variance<Wide<T>>{call.Int("correction")});
  });
}

void RunArgMax(const Call& call, int sign) {
  VisitFloat(In(call, 0).dtype, [&]<typename T>(T) {
    Reduce<T, int64_t>(call, call.Ints("axis"), ArgMax<Wide<T>>{sign});
  });
}

}  // namespace

void AddReduction(Catalog& catalog) {
  catalog.Add({"sum", RunFold, kSum, kAnyInputLayout});
  catalog.Add({"mean", RunFold, kMean, kAnyInputLayout});
  catalog.Add({"norm", RunFold, kNorm, kAnyInputLayout});
  catalog.Add({"prod", RunFold, kProd, kAnyInputLayout});
  catalog.Add({"max", RunFold, kMax, kAnyInputLayout});
  catalog.Add({"min", RunFold, kMin, kAnyInputLayout});
  catalog.Add({"logsumexp", RunLogSumExp, 0, kAnyInputLayout});
  catalog.Add({"var", RunVariance, 0, kAnyInputLayout});
  catalog.Add({"argmax", RunArgMax, 1, kAnyInputLayout});
  catalog.Add({"argmin", RunArgMax, -1, kAnyInputLayout});
}

}  // namespace tc::cuda
