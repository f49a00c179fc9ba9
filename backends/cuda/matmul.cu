// A matrix product on tensor cores. A block has a square tile of the result,
// and both factors pass through shared memory a slice of k at a time. Zeros
// fill up the tiles at the edges, so any extents and any strides will do.
#include <cstdint>
#include <cstdlib>
#include <string>
#include <type_traits>

#include "backends/cuda/catalog.h"
#include "backends/cuda/indexer.cuh"
#include "backends/cuda/launch.cuh"

#ifdef TENSORCHECK_CUDA_EMULATED
#include "tests/cuda/wmma.h"
#else
#include <mma.h>
#endif

namespace tc::cuda {
namespace {

// Both factors are seen as [row, k], so b's rows are the result's columns.
template <typename T>
struct Matrix {
  T* data;
  int64_t rows;
  int64_t columns;
  int64_t row_step;
  int64_t column_step;
};

template <typename T>
Matrix<T> MatrixOf(View<T> view, bool transposed) {
  const int row = transposed ? -1 : -2;
  const int column = transposed ? -2 : -1;
  return {view.data(), view.dim(row), view.dim(column), view.stride(row),
          view.stride(column)};
}

constexpr int kTileSide = 64;

struct Tiling {
  TC_HOST_DEVICE int64_t Tasks() const { return batches.size * down * across; }

  Indexer<3> batches;  // Of a, b and the result.
  int64_t down;
  int64_t across;
};

// Before sm_80, wmma has neither bf16 nor TF32.
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800

namespace wmma = nvcuda::wmma;

constexpr int kSlice = 32;
constexpr int kFragmentSide = 16;
// A warp has this many fragments of the result, side by side.
constexpr int kFragments = 2;
constexpr int kWarpsAcross = kTileSide / (kFragments * kFragmentSide);
static_assert(kWarps == kWarpsAcross * kTileSide / kFragmentSide);

// wmma wants each fragment aligned to 32 bytes, and its rows to 16. The spare
// 16 bytes spread each column over the memory banks.
template <typename T, int kWidth>
struct alignas(32) SharedTile {
  static constexpr int kStride = kWidth + 16 / sizeof(T);
  T at[kTileSide][kStride];
};

template <typename T>
__device__ void LoadSlice(const Matrix<const T>& from, int64_t start,
                          int64_t top, int64_t left,
                          SharedTile<T, kSlice>& tile) {
  // Neighbouring threads read neighbouring addresses.
  const bool along_rows = llabs(from.column_step) <= llabs(from.row_step);
  for (int i = threadIdx.x; i < kTileSide * kSlice; i += kBlock) {
    const int row = along_rows ? i / kSlice : i % kTileSide;
    const int column = along_rows ? i % kSlice : i / kTileSide;
    T value{};
    if (top + row < from.rows && left + column < from.columns) {
      value = from.data[start + (top + row) * from.row_step +
                        (left + column) * from.column_step];
    }
    if constexpr (std::is_same_v<T, float>)
      value = wmma::__float_to_tf32(value);
    tile.at[row][column] = value;
  }
}

template <typename T>
__device__ void MultiplyTiles(const Tiling& tiling, const Matrix<const T>& a,
                              const Matrix<const T>& b, const Matrix<T>& y) {
  constexpr bool kTf32 = std::is_same_v<T, float>;
  constexpr int kSide = kFragmentSide;
  constexpr int kDepth = kTf32 ? 8 : 16;
  using Factor = std::conditional_t<kTf32, wmma::precision::tf32, T>;
  __shared__ SharedTile<T, kSlice> of_a;
  __shared__ SharedTile<T, kSlice> of_b;
  __shared__ SharedTile<float, kTileSide> of_y;
  const int warp = threadIdx.x / kWarp;
  const int row = warp / kWarpsAcross * kSide;
  const int column = warp % kWarpsAcross * kFragments * kSide;

  for (int64_t task = blockIdx.x; task < tiling.Tasks(); task += gridDim.x) {
    const int64_t left = task % tiling.across * kTileSide;
    const int64_t top = task / tiling.across % tiling.down * kTileSide;
    const Offsets<3> starts =
        tiling.batches.At(task / tiling.across / tiling.down);
    // It is the same in all of a warp's lanes, as wmma needs.
    const bool has_work = top + row < y.rows && left + column < y.columns;

    wmma::fragment<wmma::accumulator, kSide, kSide, kDepth, float>
        sums[kFragments];
    for (auto& sum : sums) wmma::fill_fragment(sum, 0.0f);
    for (int64_t first = 0; first < a.columns; first += kSlice) {
      LoadSlice(a, starts.of[0], top, first, of_a);
      LoadSlice(b, starts.of[1], left, first, of_b);
      __syncthreads();
      for (int k = 0; has_work && k < kSlice && first + k < a.columns;
           k += kDepth) {
        wmma::fragment<wmma::matrix_a, kSide, kSide, kDepth, Factor,
                       wmma::row_major>
            rows;
        wmma::fragment<wmma::matrix_b, kSide, kSide, kDepth, Factor,
                       wmma::col_major>
            columns;
        wmma::load_matrix_sync(rows, &of_a.at[row][k], of_a.kStride);
        for (int f = 0; f < kFragments; ++f) {
          wmma::load_matrix_sync(columns, &of_b.at[column + f * kSide][k],
                                 of_b.kStride);
          wmma::mma_sync(sums[f], rows, columns, sums[f]);
        }
      }
      __syncthreads();
    }

    // No lane knows which elements it holds, so they go through memory.
    for (int f = 0; has_work && f < kFragments; ++f) {
      wmma::store_matrix_sync(&of_y.at[row][column + f * kSide], sums[f],
                              of_y.kStride, wmma::mem_row_major);
    }
    __syncthreads();
    for (int i = threadIdx.x; i < kTileSide * kTileSide; i += kBlock) {
      const int down = i / kTileSide;
      const int across = i % kTileSide;
      if (top + down >= y.rows || left + across >= y.columns) continue;
      y.data[starts.of[2] + (top + down) * y.row_step +
             (left + across) * y.column_step] =
          static_cast<T>(of_y.at[down][across]);
    }
    __syncthreads();  // With k = 0, nothing else holds back the next store.
  }
}

#else

template <typename... Arguments>
__device__ void MultiplyTiles(const Arguments&...) {
  __trap();
}

#endif

template <typename T>
__global__ void MatmulKernel(Tiling tiling, Matrix<const T> a,
                             Matrix<const T> b, Matrix<T> y) {
  MultiplyTiles(tiling, a, b, y);
}

// 0 along an axis that is broadcast. The axis counts from the end.
int64_t BatchStep(const DLTensor& x, int axis) {
  const int own = x.ndim + axis;
  return own < 0 || x.shape[own] == 1 ? 0 : x.strides[own];
}

template <typename T>
void MatmulOf(const Call& call) {
  cudaFuncAttributes built = {};
  // A failure stays for cudaGetLastError.
  if (cudaFuncGetAttributes(&built, MatmulKernel<T>) != cudaSuccess) return;
  if (built.ptxVersion < 80)
    throw Unavailable("the back end was built for a GPU older than sm_80");
  const View<T> y = call.Output<T>(0);
  Tiling tiling = {
      {}, CeilDiv(y.dim(-2), kTileSide), CeilDiv(y.dim(-1), kTileSide)};
  for (int axis = -y.rank(); axis < -2; ++axis) {
    tiling.batches.Append(y.dim(axis),
                          {BatchStep(In(call, 0), axis),
                           BatchStep(In(call, 1), axis), y.stride(axis)});
  }
  Launch(call, MatmulKernel<T>, tiling.Tasks(), tiling,
         MatrixOf(call.Input<T>(0), call.Int("transpose_a") != 0),
         MatrixOf(call.Input<T>(1), call.Int("transpose_b") == 0),
         MatrixOf(y, false));
}

void Matmul(const Call& call, int /*code*/) {
  VisitFloat(Out(call).dtype, [&]<typename T>(T) {
    if constexpr (!std::is_same_v<T, double>) MatmulOf<T>(call);
  });
}

}  // namespace

void AddMatmul(Catalog& catalog) {
  const std::string layouts =
      R"("layouts": ["strided", "padded", "expanded", "reversed",
                     "strided_output", "padded_output", "unaligned"])";
  catalog.Add({"matmul", Matmul, 0, layouts, R"("f16", "bf16")"});
  catalog.Add({"matmul", Matmul, 0, layouts + R"(, "multiply": "tf32")",
               R"("f32")", "tf32"});
}

}  // namespace tc::cuda
