// Copies through Core's maps: whole, by indexed views, and row by row.
#include <Eigen/Core>
#include <cstdint>

#include "backends/eigen/axes.h"
#include "backends/eigen/catalog.h"
#include "backends/eigen/coefficient_wise.h"
#include "backends/eigen/scalars.h"

namespace tc::eigen {
namespace {

template <typename T>
using Rows = Eigen::Array<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

struct Take {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    const auto indices = call.Input<int64_t>(1);
    const Lines lines = LinesAlong(x.shape(), call.Int("axis"));
    // An indexed view does not count from the end.
    const auto given = Flat(indices.data(), indices.size());
    const Array<int64_t> rows = (given < 0).select(given + lines.length, given);
    for (int64_t i = 0; i < lines.outer; ++i) {
      const auto from = Rows<T>::Map(x.data() + i * lines.length * lines.inner,
                                     lines.length, lines.inner);
      Rows<T>::Map(call.Output<T>(0).data() + i * rows.size() * lines.inner,
                   rows.size(), lines.inner) = from(rows, Eigen::indexing::all);
    }
  }
};

// Indices may repeat, so each row of updates is added in turn.
struct ScatterAdd {
  template <typename T>
  static void Run(const Call& call) {
    const auto x = call.Input<T>(0);
    const auto indices = call.Input<int64_t>(1);
    const T* updates = call.Input<T>(2).data();
    T* y = call.Output<T>(0).data();
    const int64_t width = Product(x.shape().subspan(1));
    Flat(y, x.size()) = Flat(x.data(), x.size());
    for (int64_t i = 0; i < indices.size(); ++i) {
      Flat(y + indices.data()[i] * width, width) +=
          Flat(updates + i * width, width);
    }
  }
};

}  // namespace

void AddIndexing(Catalog& catalog) {
  AddFormula<1>(catalog, "copy", kMovable, [](const auto& x) { return x; });
  catalog.Add<Take>("take", kMovable);
  catalog.Add<ScatterAdd>("scatter_add", kFloats + kI32, kAccumulates);
}

}  // namespace tc::eigen
