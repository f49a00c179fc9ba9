// Softmax and its logarithm, and their gradients.
#include <string>

#include "backends/onednn/catalog.h"
#include "backends/onednn/primitive.h"

namespace tc::onednn {
namespace {

Primitive RunSoftmax(const Job& job, dnnl_alg_kind_t algorithm,
                     const Tensor& y) {
  const Tensor x = job.In(0);
  Primitive forward(Describe(dnnl_softmax_forward_primitive_desc_create,
                             dnnl_forward_training, algorithm, x.desc, y.desc,
                             job.Int("axis")));
  forward.Run(job, {{DNNL_ARG_SRC, x}}, {{DNNL_ARG_DST, y}});
  return forward;
}

template <dnnl_alg_kind_t kAlgorithm>
void Softmax(const Job& job) {
  RunSoftmax(job, kAlgorithm, job.Out(0));
}

template <dnnl_alg_kind_t kAlgorithm>
void SoftmaxGradient(const Job& job) {
  const Tensor y = job.Scratch(job.In(0).desc);
  const Primitive forward = RunSoftmax(job, kAlgorithm, y);
  Primitive(Describe(dnnl_softmax_backward_primitive_desc_create, kAlgorithm,
                     y.desc, y.desc, y.desc, job.Int("axis")),
            &forward)
      .Run(job, {{DNNL_ARG_DST, y}, {DNNL_ARG_DIFF_DST, job.In(1)}},
           {{DNNL_ARG_DIFF_SRC, job.Out(0)}});
}

}  // namespace

void AddSoftmax(Catalog& catalog) {
  const Terms forward = {.unbounded = {"x"}, .in_place = true};
  catalog.Add("softmax", Softmax<dnnl_softmax_accurate>, forward);
  catalog.Add("softmax.vjp", SoftmaxGradient<dnnl_softmax_accurate>, {});
  catalog.Add("log_softmax", Softmax<dnnl_softmax_log>, forward);
  catalog.Add("log_softmax.vjp", SoftmaxGradient<dnnl_softmax_log>, {});
}

}  // namespace tc::onednn
