// Reductions over any axes.
#include <utility>

#include "backends/onednn/catalog.h"
#include "backends/onednn/primitive.h"

namespace tc::onednn {
namespace {

void Reduce(const Job& job, dnnl_alg_kind_t algorithm) {
  const Tensor x = job.In(0);
  Dims kept = x.dims();
  for (const int64_t axis : job.Ints("axes")) kept[axis] = 1;
  if (kept == x.dims())
    throw Unsupported("oneDNN must have something to reduce");
  const Tensor y = job.Out(0).Reshaped(kept);
  Primitive(Describe(dnnl_reduction_primitive_desc_create, algorithm, x.desc,
                     y.desc,
                     /*p=*/2.0F, /*eps=*/0.0F))
      .Run(job, {{DNNL_ARG_SRC, x}}, {{DNNL_ARG_DST, y}});
}

}  // namespace

void AddReduction(Catalog& catalog) {
  constexpr std::pair<const char*, dnnl_alg_kind_t> kReductions[] = {
      {"max", dnnl_reduction_max},
      {"mean", dnnl_reduction_mean},
      {"min", dnnl_reduction_min},
      {"norm", dnnl_reduction_norm_lp_sum},
      {"prod", dnnl_reduction_mul},
      {"sum", dnnl_reduction_sum},
      {"sum_of_squares", dnnl_reduction_norm_lp_power_p_sum}};
  for (const auto& [op, algorithm] : kReductions) {
    catalog.Add(op, [kind = algorithm](const Job& job) { Reduce(job, kind); },
                {.unbounded = {"x"}});
  }
}

}  // namespace tc::onednn
