#include "oracle/numbers/gemm.h"

// A user's program may have another Eigen, or one for another instruction set,
// and the linker would keep only one copy of each template.
#define Eigen TensorcheckEigen
#define EIGEN_DONT_PARALLELIZE
#define EIGEN_NO_DEBUG
#include <Eigen/Core>

namespace tc {

void AddProducts(const double* a, const double* b, int64_t m, int64_t n,
                 int64_t k, double* c) {
  using Eigen::ColMajor;
  using Eigen::RowMajor;
  // The product itself. An expression would compile three more kinds of it.
  Eigen::internal::gemm_blocking_space<ColMajor, double, double, Eigen::Dynamic,
                                       Eigen::Dynamic, Eigen::Dynamic>
      blocking(n, m, k, 1, true);
  Eigen::internal::general_matrix_matrix_product<
      Eigen::Index, double, RowMajor, false, double, ColMajor, false, ColMajor,
      1>::run(n, m, k, b, k, a, k, c, 1, n, 1, blocking);
}

}  // namespace tc
