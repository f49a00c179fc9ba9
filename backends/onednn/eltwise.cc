// Functions of one input, and their gradients.
#include <string>

#include "backends/onednn/catalog.h"
#include "backends/onednn/primitive.h"

namespace tc::onednn {
namespace {

struct Function {
  const char* op;
  dnnl_alg_kind_t algorithm;
  float alpha = 0;
  float beta = 0;
  // An attribute that takes the place of one of those.
  const char* alpha_attribute = nullptr;
  const char* beta_attribute = nullptr;

  float Alpha(const Job& job) const {
    return alpha_attribute == nullptr ? alpha : job.Real(alpha_attribute);
  }
  float Beta(const Job& job) const {
    return beta_attribute == nullptr ? beta : job.Real(beta_attribute);
  }

  Primitive Forward(const Job& job) const {
    const Tensor x = job.In(0);
    return Primitive(Describe(dnnl_eltwise_forward_primitive_desc_create,
                              dnnl_forward_training, algorithm, x.desc, x.desc,
                              Alpha(job), Beta(job)));
  }

  void Apply(const Job& job) const {
    Forward(job).Run(job, {{DNNL_ARG_SRC, job.In(0)}},
                     {{DNNL_ARG_DST, job.Out(0)}});
  }

  // `saved` is the role of the first input: the function's input or its output.
  void Differentiate(const Job& job, int saved) const {
    const Tensor x = job.In(0);
    const Primitive forward = Forward(job);
    Primitive(Describe(dnnl_eltwise_backward_primitive_desc_create, algorithm,
                       x.desc, x.desc, x.desc, Alpha(job), Beta(job)),
              &forward)
        .Run(job, {{saved, x}, {DNNL_ARG_DIFF_DST, job.In(1)}},
             {{DNNL_ARG_DIFF_SRC, job.Out(0)}});
  }
};

constexpr Function kFunctions[] = {
    {"abs", dnnl_eltwise_abs},
    {"elu", dnnl_eltwise_elu, 0, 0, "alpha"},
    {"exp", dnnl_eltwise_exp},
    {"gelu", dnnl_eltwise_gelu_erf},
    {"gelu_tanh", dnnl_eltwise_gelu_tanh},
    {"leaky_relu", dnnl_eltwise_relu, 0, 0, "slope"},
    {"log", dnnl_eltwise_log},
    {"relu", dnnl_eltwise_relu},
    {"round", dnnl_eltwise_round},
    {"sigmoid", dnnl_eltwise_logistic},
    {"silu", dnnl_eltwise_swish, 1},
    {"sqrt", dnnl_eltwise_sqrt},
    {"square", dnnl_eltwise_square},
    {"tanh", dnnl_eltwise_tanh},
#if DNNL_VERSION_MAJOR >= 3
    {"clipped_relu", dnnl_eltwise_clip, 0, 0, nullptr, "ceiling"},
    {"hswish", dnnl_eltwise_hardswish, 1.0F / 6, 0.5F},
    {"log_sigmoid", dnnl_eltwise_soft_relu, -1},
    {"softplus", dnnl_eltwise_soft_relu, 1},
#else
    {"clipped_relu", dnnl_eltwise_bounded_relu, 0, 0, "ceiling"},
    {"hswish", dnnl_eltwise_hardswish},
    {"log_sigmoid", dnnl_eltwise_logsigmoid},
    {"softplus", dnnl_eltwise_soft_relu},
#endif
};

constexpr Function kGradientsFromOutputs[] = {
    {"sigmoid_grad", dnnl_eltwise_logistic_use_dst_for_bwd},
    {"sqrt_grad", dnnl_eltwise_sqrt_use_dst_for_bwd},
    {"tanh_grad", dnnl_eltwise_tanh_use_dst_for_bwd},
};

}  // namespace

void AddEltwise(Catalog& catalog) {
  for (const Function& f : kFunctions) {
    catalog.Add(f.op, [&f](const Job& job) { f.Apply(job); },
                {.unbounded = {"x"}, .in_place = true, .empty = true});
    if (f.algorithm == dnnl_eltwise_round)
      continue;  // It has no backward pass.
    catalog.Add(std::string(f.op) + ".vjp",
                [&f](const Job& job) { f.Differentiate(job, DNNL_ARG_SRC); },
                {.empty = true});
  }
  for (const Function& f : kGradientsFromOutputs) {
    catalog.Add(f.op,
                [&f](const Job& job) { f.Differentiate(job, DNNL_ARG_DST); },
                {.json = R"("broadcast": false)", .empty = true});
  }
}

}  // namespace tc::onednn
