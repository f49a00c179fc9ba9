// Resizing, and its gradients.
#include "backends/onednn/catalog.h"
#include "backends/onednn/primitive.h"

namespace tc::onednn {
namespace {

Primitive Resampler(dnnl_alg_kind_t algorithm, const Desc& x, const Desc& y) {
  return Primitive(Describe(dnnl_resampling_forward_primitive_desc_create,
                            dnnl_forward_training, algorithm, nullptr, x, y));
}

template <dnnl_alg_kind_t kAlgorithm>
void Resize(const Job& job) {
  Resampler(kAlgorithm, job.In(0).As(job.layout), job.Out(0).As(job.layout))
      .Run(job, {{DNNL_ARG_SRC, job.In(0)}}, {{DNNL_ARG_DST, job.Out(0)}});
}

template <dnnl_alg_kind_t kAlgorithm>
void ResizeGradient(const Job& job) {
  const Tensor cotangent = job.In(job.raw().input_count - 1);
  const Desc x = job.Out(0).As(job.layout);
  const Desc y = cotangent.As(job.layout);
  const Primitive forward = Resampler(kAlgorithm, x, y);
  Primitive(Describe(dnnl_resampling_backward_primitive_desc_create, kAlgorithm,
                     nullptr, x, y),
            &forward)
      .Run(job, {{DNNL_ARG_DIFF_DST, cotangent}},
           {{DNNL_ARG_DIFF_SRC, job.Out(0)}});
}

}  // namespace

void AddResampling(Catalog& catalog) {
  const char* centres = R"("attrs": {"coordinates": ["half_pixel"]})";
  const Terms forward = {
      .unbounded = {"x"}, .json = centres, .every_layout = true};
  const Terms backward = {.json = centres, .every_layout = true};
  catalog.Add("resize_linear", Resize<dnnl_resampling_linear>, forward);
  catalog.Add("resize_linear_grad", ResizeGradient<dnnl_resampling_linear>,
              backward);
  catalog.Add("resize_nearest", Resize<dnnl_resampling_nearest>, forward);
  catalog.Add("resize_nearest.vjp", ResizeGradient<dnnl_resampling_nearest>,
              backward);
}

}  // namespace tc::onednn
