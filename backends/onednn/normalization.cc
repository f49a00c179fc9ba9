// Batch, layer and local-response normalisation, and their gradients.
#include <string>

#include "backends/onednn/catalog.h"
#include "backends/onednn/primitive.h"

namespace tc::onednn {
namespace {

constexpr unsigned kAffine = dnnl_use_scale | dnnl_use_shift;

Arguments AffineInputs(const Job& job) {
  return {{DNNL_ARG_SRC, job.In(0)},
          {DNNL_ARG_SCALE, job.In(1)},
          {DNNL_ARG_SHIFT, job.In(2)}};
}

// The forward pass of training. Returns the mean and the variance.
Arguments Train(const Job& job, const Primitive& forward, const Tensor& y) {
  const Argument mean = {DNNL_ARG_MEAN,
                         job.Scratch(forward.Wants(DNNL_ARG_MEAN))};
  const Argument variance = {DNNL_ARG_VARIANCE, job.Scratch(mean.tensor.desc)};
  forward.Run(job, AffineInputs(job), {{DNNL_ARG_DST, y}, mean, variance});
  return {mean, variance};
}

void RunBothPasses(const Job& job, const Primitive& forward,
                   const Primitive& backward) {
  Arguments inputs =
      Train(job, forward, job.Scratch(forward.Wants(DNNL_ARG_DST)));
  inputs.push_back({DNNL_ARG_SRC, job.In(0)});
  inputs.push_back({DNNL_ARG_SCALE, job.In(1)});
  inputs.push_back({DNNL_ARG_SHIFT, job.In(2)});
  inputs.push_back({DNNL_ARG_DIFF_DST, job.In(3)});
  backward.Run(job, inputs,
               {{DNNL_ARG_DIFF_SRC, job.Out(0)},
                {DNNL_ARG_DIFF_SCALE, job.Out(1)},
                {DNNL_ARG_DIFF_SHIFT, job.Out(2)}});
}

Primitive BatchForward(const Job& job, dnnl_prop_kind_t kind, unsigned flags) {
  const Desc x = job.In(0).As(job.layout);
  return Primitive(
      Describe(dnnl_batch_normalization_forward_primitive_desc_create, kind, x,
               x, job.Real("epsilon"), kAffine | flags));
}

void BatchNorm(const Job& job) {
  Train(job, BatchForward(job, dnnl_forward_training, 0), job.Out(0));
}

void BatchNormInference(const Job& job) {
  Arguments inputs = AffineInputs(job);
  inputs.push_back({DNNL_ARG_MEAN, job.In(3)});
  inputs.push_back({DNNL_ARG_VARIANCE, job.In(4)});
  BatchForward(job, dnnl_forward_inference, dnnl_use_global_stats)
      .Run(job, inputs, {{DNNL_ARG_DST, job.Out(0)}});
}

void BatchNormGradient(const Job& job) {
  const Desc x = job.In(0).As(job.layout);
  const Primitive forward = BatchForward(job, dnnl_forward_training, 0);
  RunBothPasses(
      job, forward,
      Primitive(
          Describe(dnnl_batch_normalization_backward_primitive_desc_create,
                   dnnl_backward, x, x, x, job.Real("epsilon"), kAffine),
          &forward));
}

Primitive LayerForward(const Job& job) {
  const Desc x = job.In(0).desc;
  return Primitive(Describe(
      dnnl_layer_normalization_forward_primitive_desc_create,
      dnnl_forward_training, x, x, nullptr, job.Real("epsilon"), kAffine));
}

void LayerNorm(const Job& job) { Train(job, LayerForward(job), job.Out(0)); }

void LayerNormGradient(const Job& job) {
  const Desc x = job.In(0).desc;
  const Primitive forward = LayerForward(job);
  RunBothPasses(
      job, forward,
      Primitive(
          Describe(dnnl_layer_normalization_backward_primitive_desc_create,
                   dnnl_backward, x, x, x, nullptr, job.Real("epsilon"),
                   kAffine),
          &forward));
}

struct Lrn {
  // oneDNN divides alpha by the size of the window.
  explicit Lrn(const Job& job)
      : x(job.In(0).As(job.layout)),
        size(2 * job.Int("radius") + 1),
        alpha(job.Real("alpha") * size),
        beta(job.Real("beta")),
        bias(job.Real("bias")) {}

  Primitive Forward(dnnl_prop_kind_t kind) const {
    return Primitive(Describe(dnnl_lrn_forward_primitive_desc_create, kind,
                              dnnl_lrn_across_channels, x, x, size, alpha, beta,
                              bias));
  }

  Desc x;
  int64_t size;
  float alpha;
  float beta;
  float bias;
};

void LrnInference(const Job& job) {
  Lrn(job)
      .Forward(dnnl_forward_inference)
      .Run(job, {{DNNL_ARG_SRC, job.In(0)}}, {{DNNL_ARG_DST, job.Out(0)}});
}

void LrnGradient(const Job& job) {
  const Lrn lrn(job);
  const Primitive forward = lrn.Forward(dnnl_forward_training);
  const Argument x = {DNNL_ARG_SRC, job.In(0)};
  const Argument saved = {DNNL_ARG_WORKSPACE,
                          job.Scratch(forward.Wants(DNNL_ARG_WORKSPACE))};
  forward.Run(job, {x}, {{DNNL_ARG_DST, job.Scratch(lrn.x)}, saved});
  Primitive(Describe(dnnl_lrn_backward_primitive_desc_create,
                     dnnl_lrn_across_channels, lrn.x, lrn.x, lrn.x, lrn.size,
                     lrn.alpha, lrn.beta, lrn.bias),
            &forward)
      .Run(job, {x, saved, {DNNL_ARG_DIFF_DST, job.In(1)}},
           {{DNNL_ARG_DIFF_SRC, job.Out(0)}});
}

}  // namespace

void AddNormalization(Catalog& catalog) {
  const std::string ranks = R"("rank": [2, 5])";
  const Terms batch = {.unbounded = {"x", "scale", "bias"},
                       .json = ranks,
                       .every_layout = true,
                       .in_place = true};
  catalog.Add("batch_norm", BatchNorm, batch);
  catalog.Add("batch_norm.vjp", BatchNormGradient,
              {.json = ranks, .every_layout = true});
  Terms inference = batch;
  inference.unbounded = {"x", "scale", "bias", "mean", "variance"};
  catalog.Add("batch_norm_inference", BatchNormInference, inference);
  catalog.Add("layer_norm", LayerNorm,
              {.unbounded = batch.unbounded, .json = ranks, .in_place = true});
  catalog.Add("layer_norm.vjp", LayerNormGradient, {.json = ranks});

  const std::string any = ranks + R"(, "attrs": {"axis": [1]})";
  catalog.Add("lrn", LrnInference, {.unbounded = {"x"}, .json = any});
  catalog.Add("lrn.vjp", LrnGradient, {.json = any});
  // Only AlexNet's parameters reach the generated code.
  const std::string tuned =
      R"("rank": [4, 4], "dims": {"1": {"min": 16, "multiple": 8}},
         "attrs": {"axis": [1], "radius": [2], "beta": [0.75]})";
  catalog.Add("lrn", LrnInference,
              {.unbounded = {"x"},
               .json = tuned,
               .every_layout = true,
               .variant = "tuned"});
  catalog.Add("lrn.vjp", LrnGradient,
              {.json = tuned, .every_layout = true, .variant = "tuned"});
}

}  // namespace tc::onednn
