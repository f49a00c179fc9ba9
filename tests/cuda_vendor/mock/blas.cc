// cuBLAS and cuBLASLt. They refuse what the manual rules out, and a workspace
// of any other size than MOCK_WORKSPACE_MIB.
#include <cublasLt.h>
#include <cublas_v2.h>

#include <bit>
#include <cstring>
#include <map>

#include "tests/cuda_vendor/mock/mock.h"

namespace {

struct Workspace {
  bool is_as_expected() const {
    return bytes == static_cast<size_t>(mock::Setting("MOCK_WORKSPACE_MIB"))
                        << 20;
  }
  // A library leaves numbers there, which the next call must not find.
  void Use() const {
    float& last = stand_in::At(static_cast<float*>(memory) + bytes / 4 - 1);
    if (!std::isnan(last)) throw stand_in::Fault{stand_in::kAssert};
    last = 0;
  }

  void* memory = nullptr;
  size_t bytes = 0;
};

Workspace of_handle;

cublasStatus_t Planted(const char* function) {
  return static_cast<cublasStatus_t>(mock::Setting(function));
}

struct Layout {
  cudaDataType type;
  int64_t rows;
  int64_t columns;
  int64_t leading;
};

// The values of a description or a preference, by attribute.
using Attributes = std::map<int, uint64_t>;

const Layout& LayoutOf(cublasLtMatrixLayout_t handle) {
  return *reinterpret_cast<const Layout*>(handle);
}

cublasStatus_t Set(void* handle, int attribute, const void* value, size_t bytes,
                   size_t documented) {
  if (bytes != documented) return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(&(*static_cast<Attributes*>(handle))[attribute], value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

constexpr int kAScaleMode = 31;
constexpr int kBScaleMode = 32;
constexpr uint64_t kOuterVector = 3;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
const char* cublasGetStatusName(cublasStatus_t status) {
  switch (status) {
    case CUBLAS_STATUS_NOT_INITIALIZED:
      return "CUBLAS_STATUS_NOT_INITIALIZED";
    case CUBLAS_STATUS_NOT_SUPPORTED:
      return "CUBLAS_STATUS_NOT_SUPPORTED";
    default:
      return "CUBLAS_STATUS_INVALID_VALUE";
  }
}

cublasStatus_t cublasCreate_v2(cublasHandle_t*) { return Planted(__func__); }

cublasStatus_t cublasSetMathMode(cublasHandle_t, cublasMath_t) {
  return Planted(__func__);
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t, cudaStream_t) {
  of_handle = {};
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t, void* memory,
                                     size_t bytes) {
  of_handle = {memory, bytes};
  stand_in::Launch([workspace = of_handle] { workspace.Use(); });
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasGemmStridedBatchedEx_64(
    cublasHandle_t, cublasOperation_t on_a, cublasOperation_t on_b, int64_t m,
    int64_t n, int64_t k, const void*, const void* a, cudaDataType a_type,
    int64_t lda, long long a_step, const void* b, cudaDataType b_type,
    int64_t ldb, long long b_step, const void*, void* c, cudaDataType c_type,
    int64_t ldc, long long c_step, int64_t batches, cublasComputeType_t compute,
    cublasGemmAlgo_t) {
  if (!of_handle.is_as_expected()) return CUBLAS_STATUS_INVALID_VALUE;
  stand_in::Launch([=] {
    for (int64_t at = 0; at < batches * n * m; ++at) {
      const int64_t i = at % m;
      const int64_t j = at / m % n;
      const int64_t batch = at / m / n;
      mock::Dot dot(a_type, b_type, compute == CUBLAS_COMPUTE_32F_FAST_TF32);
      for (int64_t l = 0; l < k; ++l) {
        dot.Add(
            mock::Read(a_type, a,
                       batch * a_step +
                           (on_a == CUBLAS_OP_N ? i + l * lda : l + i * lda)),
            mock::Read(b_type, b,
                       batch * b_step +
                           (on_b == CUBLAS_OP_N ? l + j * ldb : j + l * ldb)));
      }
      mock::Write(c_type, c, batch * c_step + i + j * ldc, dot.Total());
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}

const char* cublasLtGetStatusName(cublasStatus_t status) {
  return cublasGetStatusName(status);
}

size_t cublasLtGetVersion() { return mock::Setting(__func__, 120900); }

cublasStatus_t cublasLtCreate(cublasLtHandle_t*) { return Planted(__func__); }

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* handle,
                                          cudaDataType type, uint64_t rows,
                                          uint64_t columns, int64_t leading) {
  *handle = reinterpret_cast<cublasLtMatrixLayout_t>(
      new Layout{type, static_cast<int64_t>(rows),
                 static_cast<int64_t>(columns), leading});
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t handle) {
  delete &LayoutOf(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* handle,
                                        cublasComputeType_t compute,
                                        cudaDataType_t scale) {
  if (compute != CUBLAS_COMPUTE_32F || scale != CUDA_R_32F)
    return CUBLAS_STATUS_INVALID_VALUE;
  *handle = reinterpret_cast<cublasLtMatmulDesc_t>(new Attributes);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t handle) {
  delete reinterpret_cast<Attributes*>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(
    cublasLtMatmulDesc_t handle, cublasLtMatmulDescAttributes_t attribute,
    const void* value, size_t bytes) {
  const bool is_pointer = attribute == CUBLASLT_MATMUL_DESC_A_SCALE_POINTER ||
                          attribute == CUBLASLT_MATMUL_DESC_B_SCALE_POINTER;
  return Set(handle, attribute, value, bytes,
             is_pointer                                     ? 8
             : attribute == CUBLASLT_MATMUL_DESC_FAST_ACCUM ? 1
                                                            : 4);
}

cublasStatus_t cublasLtMatmulPreferenceCreate(
    cublasLtMatmulPreference_t* handle) {
  static Attributes preference;
  *handle = reinterpret_cast<cublasLtMatmulPreference_t>(&preference);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(
    cublasLtMatmulPreference_t handle,
    cublasLtMatmulPreferenceAttributes_t attribute, const void* value,
    size_t bytes) {
  return Set(handle, attribute, value, bytes,
             attribute == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES ? 8 : 4);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t, cublasLtMatmulDesc_t product, cublasLtMatrixLayout_t of_a,
    cublasLtMatrixLayout_t of_b, cublasLtMatrixLayout_t,
    cublasLtMatrixLayout_t of_d, cublasLtMatmulPreference_t preference, int,
    cublasLtMatmulHeuristicResult_t*, int* found) {
  Attributes& set = *reinterpret_cast<Attributes*>(product);
  Attributes& wishes = *reinterpret_cast<Attributes*>(preference);
  const Layout& a = LayoutOf(of_a);
  const Layout& b = LayoutOf(of_b);
  const Layout& d = LayoutOf(of_d);
  const bool fits =
      set[CUBLASLT_MATMUL_DESC_TRANSA] == CUBLAS_OP_T &&
      set[CUBLASLT_MATMUL_DESC_TRANSB] == CUBLAS_OP_N && a.rows == b.rows &&
      d.rows == a.columns && d.columns == b.columns && a.leading % 16 == 0 &&
      b.leading % 16 == 0 && d.leading % (d.type == CUDA_R_32F ? 4 : 8) == 0 &&
      (a.type == CUDA_R_8F_E4M3 || b.type == CUDA_R_8F_E4M3) &&
      Workspace{.bytes = wishes[CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES]}
          .is_as_expected();
  *found = 1;
  return fits ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t product,
                              const void*, const void* a_data,
                              cublasLtMatrixLayout_t of_a, const void* b_data,
                              cublasLtMatrixLayout_t of_b, const void*,
                              const void*, cublasLtMatrixLayout_t, void* d_data,
                              cublasLtMatrixLayout_t of_d,
                              const cublasLtMatmulAlgo_t*, void* memory,
                              size_t bytes, cudaStream_t) {
  const Workspace workspace = {memory, bytes};
  if (!workspace.is_as_expected()) return CUBLAS_STATUS_INVALID_VALUE;
  stand_in::Launch([=, set = *reinterpret_cast<Attributes*>(product),
                    a = LayoutOf(of_a), b = LayoutOf(of_b),
                    d = LayoutOf(of_d)]() mutable {
    workspace.Use();
    const auto scale = [&](int pointer, int mode, int64_t i) {
      return stand_in::At(std::bit_cast<const float*>(set[pointer]) +
                          (set[mode] == kOuterVector ? i : 0));
    };
    for (int64_t j = 0; j < d.columns; ++j) {
      for (int64_t i = 0; i < d.rows; ++i) {
        mock::Dot dot(a.type, b.type, false);
        for (int64_t l = 0; l < a.rows; ++l) {
          dot.Add(mock::Read(a.type, a_data, l + i * a.leading),
                  mock::Read(b.type, b_data, l + j * b.leading));
        }
        const float both =
            scale(CUBLASLT_MATMUL_DESC_A_SCALE_POINTER, kAScaleMode, i) *
            scale(CUBLASLT_MATMUL_DESC_B_SCALE_POINTER, kBScaleMode, j);
        mock::Write(d.type, d_data, i + j * d.leading,
                    static_cast<float>(dot.Total()) * both);
      }
    }
  });
  return CUBLAS_STATUS_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
