// Maximum and average pooling, and their gradients.
#include <algorithm>

#include "backends/onednn/catalog.h"
#include "backends/onednn/primitive.h"

namespace tc::onednn {
namespace {

class Pool {
 public:
  Pool(const Job& job, bool is_max, const Tensor& x, const Tensor& y)
      : job_(job), x_(x.As(job.layout)), y_(y.As(job.layout)) {
    if (!is_max) {
      algorithm_ = job.Int("count_include_pad") != 0
                       ? dnnl_pooling_avg_include_padding
                       : dnnl_pooling_avg_exclude_padding;
    }
    gaps_ = is_max ? job.Gaps() : Dims(x.rank() - 2, 0);
    // oneDNN has no ceil mode. This is the pad that the last window reaches.
    for (int axis = 0; axis < x.rank() - 2; ++axis) {
      const int64_t last = (y.dim(2 + axis) - 1) * job.Ints("strides")[axis] +
                           (job.Ints("window")[axis] - 1) * (gaps_[axis] + 1) -
                           job.Ints("pads_begin")[axis];
      pads_end_.push_back(std::max<int64_t>(0, last + 1 - x.dim(2 + axis)));
    }
  }

  Primitive Forward(dnnl_prop_kind_t kind) const {
    return Primitive(Pass(dnnl_pooling_forward_primitive_desc_create, kind));
  }
  Primitive Backward(const Primitive& forward) const {
    return Primitive(Pass(dnnl_pooling_backward_primitive_desc_create),
                     &forward);
  }

 private:
  template <typename Init, typename... Kind>
  Op Pass(Init init, Kind... kind) const {
    return Describe(init, kind..., algorithm_, x_, y_,
                    job_.Ints("strides").data(), job_.Ints("window").data(),
                    gaps_.data(), job_.Ints("pads_begin").data(),
                    pads_end_.data());
  }

  const Job& job_;
  Desc x_;
  Desc y_;
  dnnl_alg_kind_t algorithm_ = dnnl_pooling_max;
  Dims gaps_;
  Dims pads_end_;
};

template <bool kIsMax>
void Pooling(const Job& job) {
  Pool(job, kIsMax, job.In(0), job.Out(0))
      .Forward(dnnl_forward_inference)
      .Run(job, {{DNNL_ARG_SRC, job.In(0)}}, {{DNNL_ARG_DST, job.Out(0)}});
}

void MaxPoolGradient(const Job& job) {
  const Pool pool(job, /*is_max=*/true, job.In(0), job.In(1));
  const Primitive forward = pool.Forward(dnnl_forward_training);
  const Argument winners = {DNNL_ARG_WORKSPACE,
                            job.Scratch(forward.Wants(DNNL_ARG_WORKSPACE))};
  forward.Run(
      job, {{DNNL_ARG_SRC, job.In(0)}},
      {{DNNL_ARG_DST, job.Scratch(forward.Wants(DNNL_ARG_DST))}, winners});
  pool.Backward(forward).Run(job, {{DNNL_ARG_DIFF_DST, job.In(1)}, winners},
                             {{DNNL_ARG_DIFF_SRC, job.Out(0)}});
}

void AveragePoolGradient(const Job& job) {
  const Pool pool(job, /*is_max=*/false, job.Out(0), job.In(0));
  pool.Backward(pool.Forward(dnnl_forward_training))
      .Run(job, {{DNNL_ARG_DIFF_DST, job.In(0)}},
           {{DNNL_ARG_DIFF_SRC, job.Out(0)}});
}

}  // namespace

void AddPooling(Catalog& catalog) {
  catalog.Add("max_pool", Pooling<true>,
              {.unbounded = {"x"}, .every_layout = true});
  catalog.Add("max_pool_grad", MaxPoolGradient, {.every_layout = true});
  // An average that counts the padding would also count what ceil mode adds.
  const char* floor_mode = R"("attrs": {"ceil_mode": [false]})";
  catalog.Add("avg_pool", Pooling<false>,
              {.unbounded = {"x"}, .json = floor_mode, .every_layout = true});
  catalog.Add("avg_pool_grad", AveragePoolGradient,
              {.unbounded = {"g"}, .json = floor_mode, .every_layout = true});
}

}  // namespace tc::onednn
