// Attention in the manner of FlashAttention: keys and values pass through
// shared memory a tile at a time, and the softmax is rescaled as they come, so
// the scores are never stored. A warp has a query, and a lane has a key.
#include <cstdint>

#include "backends/cuda/catalog.h"
#include "backends/cuda/team.cuh"

namespace tc::cuda {
namespace {

// A lane sums this many output columns. Wider values take further blocks.
constexpr int kSums = 4;
constexpr int kColumns = kSums * kWarp;

// An input [batch, head, row, column].
template <typename T>
struct Heads {
  explicit Heads(View<const T> view)
      : data(view.data()),
        rows(view.dim(2)),
        columns(view.dim(3)),
        steps{view.stride(0), view.stride(1), view.stride(2), view.stride(3)} {}

  // Zero past the last row or column, which fills up a tile.
  TC_HOST_DEVICE Wide<T> At(int64_t batch, int64_t head, int64_t row,
                            int64_t column) const {
    if (row >= rows || column >= columns) return 0;
    return Widen(data[batch * steps[0] + head * steps[1] + row * steps[2] +
                      column * steps[3]]);
  }

  const T* data;
  int64_t rows;
  int64_t columns;
  int64_t steps[4];
};

struct Plan {
  TC_HOST_DEVICE int64_t Tasks() const {
    return batches * heads * query_tiles * column_tiles;
  }

  int64_t batches;
  int64_t heads;
  int64_t heads_per_group;
  int64_t query_tiles;
  int64_t column_tiles;
  bool causal;
};

// The spare column spreads each column over the memory banks.
template <typename T>
using Tile = Wide<T>[kWarp][kWarp + 1];

// Waits until the block is done with the old tile, and until it has the new.
template <typename T>
__device__ void LoadTile(const Heads<T>& from, int64_t batch, int64_t head,
                         int64_t top, int64_t left, Tile<T>& tile) {
  const int lane = threadIdx.x % kWarp;
  __syncthreads();
  TC_NO_UNROLL
  for (int i = threadIdx.x / kWarp; i < kWarp; i += kWarps) {
    tile[i][lane] = from.At(batch, head, top + i, left + lane);
  }
  __syncthreads();
}

template <typename T>
__global__ void AttentionKernel(Plan plan, Wide<T> scale, Heads<T> q,
                                Heads<T> k, Heads<T> v, T* y) {
  using W = Wide<T>;
  __shared__ Tile<T> tile;
  // For each warp, a piece of its query, and later its weights.
  __shared__ W factors[kWarps][kWarp];
  const Team team = {kWarp};
  const int lane = team.member();
  const int warp = team.index();
  const auto set_factor = [&](W factor) {
    __syncwarp();  // Other lanes may still be reading the old one.
    factors[warp][lane] = factor;
  };

  for (int64_t task = blockIdx.x; task < plan.Tasks(); task += gridDim.x) {
    const int64_t left = task % plan.column_tiles * kColumns;
    const int64_t band = task / plan.column_tiles;
    const int64_t first_query = band % plan.query_tiles * kWarps;
    const int64_t matrix = band / plan.query_tiles;
    const int64_t batch = matrix / plan.heads;
    const int64_t head = matrix % plan.heads;
    const int64_t group = head / plan.heads_per_group;
    const int64_t query = first_query + warp;
    const int64_t keys =
        plan.causal ? Min(k.rows, first_query + kWarps) : k.rows;

    W top = -INFINITY;
    W total = 0;
    W sums[kSums] = {};
    for (int64_t first_key = 0; first_key < keys; first_key += kWarp) {
      W dot = 0;
      for (int64_t d = 0; d < q.columns; d += kWarp) {
        set_factor(q.At(batch, head, query, d + lane));
        LoadTile(k, batch, group, first_key, d, tile);
        for (int i = 0; i < kWarp; ++i) dot += factors[warp][i] * tile[lane][i];
      }
      const int64_t key = first_key + lane;
      const bool seen = key < keys && !(plan.causal && key > query);
      const W score = seen ? dot * scale : -INFINITY;
      // Every query sees key 0, so the new top is never a masked score.
      const W new_top = Max(top, team.Reduce(score, Greatest()));
      const W rescale = exp(top - new_top);
      const W weight = exp(score - new_top);
      top = new_top;
      total = total * rescale + weight;
      set_factor(weight);
      for (int s = 0; s < kSums; ++s) {
        if (left + s * kWarp >= v.columns) break;
        LoadTile(v, batch, group, first_key, left + s * kWarp, tile);
        sums[s] *= rescale;
        for (int i = 0; i < kWarp; ++i) {
          sums[s] += factors[warp][i] * tile[i][lane];
        }
      }
    }

    total = team.Reduce(total, Plus());
    for (int s = 0; s < kSums; ++s) {
      const int64_t column = left + s * kWarp + lane;
      if (query >= q.rows || column >= v.columns) break;
      y[(matrix * q.rows + query) * v.columns + column] =
          static_cast<T>(sums[s] / total);
    }
  }
}

void Attention(const Call& call, int /*code*/) {
  const View<void> y(Out(call));
  const Plan plan = {.batches = y.dim(0),
                     .heads = y.dim(1),
                     .heads_per_group = y.dim(1) / In(call, 1).shape[1],
                     .query_tiles = CeilDiv(y.dim(2), kWarps),
                     .column_tiles = CeilDiv(y.dim(3), kColumns),
                     .causal = call.Int("causal") != 0};
  VisitFloat(Out(call).dtype, [&]<typename T>(T) {
    Launch(call, AttentionKernel<T>, plan.Tasks(), plan,
           static_cast<Wide<T>>(call.Real("scale")), Heads<T>(call.Input<T>(0)),
           Heads<T>(call.Input<T>(1)), Heads<T>(call.Input<T>(2)),
           call.Output<T>(0).data());
  });
}

}  // namespace

void AddAttention(Catalog& catalog) {
  catalog.Add({"attention", Attention, 0, kAnyInputLayout});
}

}  // namespace tc::cuda
