// Convolution and deconvolution, with their passes for data and for weights.
#include <string>

#include "backends/onednn/catalog.h"
#include "backends/onednn/primitive.h"

namespace tc::onednn {
namespace {

// How our weights become oneDNN's [groups, o/groups, c/groups, window...].
enum class Form { kGrouped, kDepthwise, kTransposed };

Tensor Weights(const Job& job, Form form, const Tensor& w) {
  Dims dims = w.dims();
  if (form == Form::kDepthwise) {
    dims.insert(dims.begin() + 2, 1);
    return w.Reshaped(dims);
  }
  // Some implementations take only weights that have no axis of groups.
  const int64_t groups = job.Int("groups");
  if (groups > 1) {
    dims[0] /= groups;
    dims.insert(dims.begin(), groups);
  }
  const int first = groups > 1 ? 1 : 0;
  const Tensor split = w.Reshaped(dims);
  return form == Form::kTransposed ? split.Swapped(first, first + 1) : split;
}

// The three passes of y = conv(x, w). Each writes one of the three tensors and
// reads the others, so in a backward pass they also stand for gradients.
class Convolution {
 public:
  Convolution(const Job& job, Form form, const Tensor& x, const Tensor& w,
              const Tensor& y,
              dnnl_alg_kind_t algorithm = dnnl_convolution_direct)
      : job_(job),
        transposed_(form == Form::kTransposed),
        algorithm_(transposed_ ? dnnl_deconvolution_direct : algorithm),
        x_(x),
        w_(Weights(job, form, w)),
        y_(y) {}

  void Forward() const {
    Plan(transposed_ ? dnnl_deconvolution_forward_primitive_desc_create
                     : dnnl_convolution_forward_primitive_desc_create,
         dnnl_forward_inference, algorithm_, x_desc_, w_desc_, nullptr, y_desc_)
        .Run(job_, {{DNNL_ARG_SRC, x_}, {DNNL_ARG_WEIGHTS, w_}},
             {{DNNL_ARG_DST, y_}});
  }

  void BackwardData() const {
    Plan(transposed_ ? dnnl_deconvolution_backward_data_primitive_desc_create
                     : dnnl_convolution_backward_data_primitive_desc_create,
         algorithm_, x_desc_, w_desc_, y_desc_)
        .Run(job_, {{DNNL_ARG_DIFF_DST, y_}, {DNNL_ARG_WEIGHTS, w_}},
             {{DNNL_ARG_DIFF_SRC, x_}});
  }

  void BackwardWeights() const {
    Plan(transposed_ ? dnnl_deconvolution_backward_weights_primitive_desc_create
                     : dnnl_convolution_backward_weights_primitive_desc_create,
         algorithm_, x_desc_, w_desc_, nullptr, y_desc_)
        .Run(job_, {{DNNL_ARG_DIFF_DST, y_}, {DNNL_ARG_SRC, x_}},
             {{DNNL_ARG_DIFF_WEIGHTS, w_}});
  }

 private:
  // A convolution chooses its own blocks, which other primitives inherit.
  Desc Activations(const Tensor& x) const {
    const bool chooses = job_.layout == Layout::kBlocked ||
                         algorithm_ == dnnl_convolution_winograd;
    return chooses ? x.Any() : x.As(job_.layout);
  }

  template <typename Init, typename... Values>
  Primitive Plan(Init init, const Values&... values) const {
    const auto given = job_.Ints("pads_end");
    Dims pads_end(given.begin(), given.end());
    for (size_t axis = 0; transposed_ && axis < pads_end.size(); ++axis) {
      pads_end[axis] -= job_.Ints("output_padding")[axis];
    }
    return Primitive(Describe(init, values..., job_.Ints("strides").data(),
                              job_.Gaps().data(),
                              job_.Ints("pads_begin").data(), pads_end.data()));
  }

  const Job& job_;
  bool transposed_;
  dnnl_alg_kind_t algorithm_;
  Tensor x_;
  Tensor w_;
  Tensor y_;
  Desc x_desc_ = Activations(x_);
  Desc w_desc_ = w_.Any();
  Desc y_desc_ = Activations(y_);
};

template <Form kForm, dnnl_alg_kind_t kAlgorithm = dnnl_convolution_direct>
void Conv(const Job& job) {
  Convolution(job, kForm, job.In(0), job.In(1), job.Out(0), kAlgorithm)
      .Forward();
}

template <Form kForm>
void InputGradient(const Job& job) {
  Convolution(job, kForm, job.Out(0), job.In(1), job.In(0)).BackwardData();
}

template <Form kForm>
void FilterGradient(const Job& job) {
  Convolution(job, kForm, job.In(0), job.Out(0), job.In(1)).BackwardWeights();
}

void TransposedGradients(const Job& job) {
  constexpr Form kForm = Form::kTransposed;
  Convolution(job, kForm, job.Out(0), job.In(1), job.In(2)).BackwardData();
  Convolution(job, kForm, job.In(0), job.Out(1), job.In(2)).BackwardWeights();
}

}  // namespace

void AddConvolution(Catalog& catalog) {
  using enum Form;
  const auto of = [](const char* first, const char* second) {
    return Terms{
        .unbounded = {first, second}, .every_layout = true, .bf16 = true};
  };
  catalog.Add("conv", Conv<kGrouped>, of("x", "w"));
  catalog.Add("conv_input_grad", InputGradient<kGrouped>, of("g", "w"));
  catalog.Add("conv_filter_grad", FilterGradient<kGrouped>, of("x", "g"));
  catalog.Add("depthwise_conv", Conv<kDepthwise>, of("x", "w"));
  catalog.Add("depthwise_conv_input_grad", InputGradient<kDepthwise>,
              of("g", "w"));
  catalog.Add("depthwise_conv_filter_grad", FilterGradient<kDepthwise>,
              of("x", "g"));
  catalog.Add("conv_transpose", Conv<kTransposed>, of("x", "w"));
  catalog.Add("conv_transpose.vjp", TransposedGradients,
              {.every_layout = true, .bf16 = true});
  if (!HasAvx512()) return;
  // Its tiles mix neighbours, so one infinity would spoil them all.
  catalog.Add("conv", Conv<kGrouped, dnnl_convolution_winograd>,
              {.json = R"("algorithm": "winograd", "rank": [4, 4],
                  "dims": {"window": {"in": [3]}},
                  "attrs": {"strides": [1], "dilations": [1], "groups": [1]})",
               .variant = "winograd"});
}

}  // namespace tc::onednn
