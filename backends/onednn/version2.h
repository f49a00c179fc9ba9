// Part of api.h: those functions of oneDNN 3 that the back end calls, made of
// version 2's.
#ifndef TENSORCHECK_BACKENDS_ONEDNN_VERSION2_H_
#define TENSORCHECK_BACKENDS_ONEDNN_VERSION2_H_

namespace tc::onednn {

using RawDesc = dnnl_memory_desc_t;

// Version 2 first fills in a description of the op, and then plans from that.
template <typename Description, typename... Parameters, typename... Values>
Op Describe(dnnl_status_t (*init)(Description*, Parameters...),
            const Values&... values) {
  Description op;
  Check(init(&op, values...));
  return [op](auto* plan, auto engine, auto forward, auto attributes) {
    return dnnl_primitive_desc_create(plan, &op, attributes, engine, forward);
  };
}

template <auto kInit, typename... Parameters>
dnnl_status_t NewDesc(RawDesc** made, Parameters... values) {
  RawDesc desc;
  const dnnl_status_t status = kInit(&desc, values...);
  if (status == dnnl_success) *made = new RawDesc(desc);
  return status;
}

// NOLINTBEGIN(readability-identifier-naming): they are oneDNN's names.

constexpr auto dnnl_memory_desc_create_with_strides =
    NewDesc<dnnl_memory_desc_init_by_strides, int, const dnnl_dim_t*,
            dnnl_data_type_t, const dnnl_dim_t*>;
constexpr auto dnnl_memory_desc_create_with_tag =
    NewDesc<dnnl_memory_desc_init_by_tag, int, const dnnl_dim_t*,
            dnnl_data_type_t, dnnl_format_tag_t>;

inline dnnl_status_t dnnl_memory_desc_permute_axes(RawDesc** made,
                                                   const RawDesc* desc,
                                                   const int* order) {
  return NewDesc<::dnnl_memory_desc_permute_axes>(made, desc, order);
}

inline dnnl_status_t dnnl_memory_desc_clone(RawDesc** made,
                                            const RawDesc* desc) {
  *made = new RawDesc(*desc);
  return dnnl_success;
}

inline dnnl_status_t dnnl_memory_desc_destroy(RawDesc* desc) {
  delete desc;
  return dnnl_success;
}

// These take the same arguments in both versions.
constexpr auto dnnl_convolution_forward_primitive_desc_create =
    dnnl_dilated_convolution_forward_desc_init;
constexpr auto dnnl_convolution_backward_data_primitive_desc_create =
    dnnl_dilated_convolution_backward_data_desc_init;
constexpr auto dnnl_convolution_backward_weights_primitive_desc_create =
    dnnl_dilated_convolution_backward_weights_desc_init;
constexpr auto dnnl_deconvolution_forward_primitive_desc_create =
    dnnl_dilated_deconvolution_forward_desc_init;
constexpr auto dnnl_deconvolution_backward_data_primitive_desc_create =
    dnnl_dilated_deconvolution_backward_data_desc_init;
constexpr auto dnnl_deconvolution_backward_weights_primitive_desc_create =
    dnnl_dilated_deconvolution_backward_weights_desc_init;
constexpr auto dnnl_inner_product_forward_primitive_desc_create =
    dnnl_inner_product_forward_desc_init;
constexpr auto dnnl_inner_product_backward_data_primitive_desc_create =
    dnnl_inner_product_backward_data_desc_init;
constexpr auto dnnl_inner_product_backward_weights_primitive_desc_create =
    dnnl_inner_product_backward_weights_desc_init;
constexpr auto dnnl_lbr_gru_forward_primitive_desc_create =
    dnnl_lbr_gru_forward_desc_init;
constexpr auto dnnl_vanilla_rnn_forward_primitive_desc_create =
    dnnl_vanilla_rnn_forward_desc_init;
constexpr auto dnnl_matmul_primitive_desc_create = dnnl_matmul_desc_init;
constexpr auto dnnl_pooling_forward_primitive_desc_create =
    dnnl_pooling_v2_forward_desc_init;
constexpr auto dnnl_pooling_backward_primitive_desc_create =
    dnnl_pooling_v2_backward_desc_init;
constexpr auto dnnl_reduction_primitive_desc_create = dnnl_reduction_desc_init;
constexpr auto dnnl_resampling_forward_primitive_desc_create =
    dnnl_resampling_forward_desc_init;
constexpr auto dnnl_resampling_backward_primitive_desc_create =
    dnnl_resampling_backward_desc_init;
constexpr auto dnnl_softmax_forward_primitive_desc_create =
    dnnl_softmax_v2_forward_desc_init;
constexpr auto dnnl_softmax_backward_primitive_desc_create =
    dnnl_softmax_v2_backward_desc_init;

// These have one layout for an input and its output, or for their gradients.
inline dnnl_status_t dnnl_eltwise_forward_primitive_desc_create(
    dnnl_eltwise_desc_t* op, dnnl_prop_kind_t kind, dnnl_alg_kind_t algorithm,
    const RawDesc* x, const RawDesc* /*y*/, float alpha, float beta) {
  return dnnl_eltwise_forward_desc_init(op, kind, algorithm, x, alpha, beta);
}

inline dnnl_status_t dnnl_eltwise_backward_primitive_desc_create(
    dnnl_eltwise_desc_t* op, dnnl_alg_kind_t algorithm, const RawDesc* dx,
    const RawDesc* /*dy*/, const RawDesc* saved, float alpha, float beta) {
  return dnnl_eltwise_backward_desc_init(op, algorithm, dx, saved, alpha, beta);
}

inline dnnl_status_t dnnl_batch_normalization_forward_primitive_desc_create(
    dnnl_batch_normalization_desc_t* op, dnnl_prop_kind_t kind,
    const RawDesc* x, const RawDesc* /*y*/, float epsilon, unsigned flags) {
  return dnnl_batch_normalization_forward_desc_init(op, kind, x, epsilon,
                                                    flags);
}

inline dnnl_status_t dnnl_batch_normalization_backward_primitive_desc_create(
    dnnl_batch_normalization_desc_t* op, dnnl_prop_kind_t kind,
    const RawDesc* dx, const RawDesc* /*dy*/, const RawDesc* x, float epsilon,
    unsigned flags) {
  return dnnl_batch_normalization_backward_desc_init(op, kind, dx, x, epsilon,
                                                     flags);
}

inline dnnl_status_t dnnl_layer_normalization_forward_primitive_desc_create(
    dnnl_layer_normalization_desc_t* op, dnnl_prop_kind_t kind,
    const RawDesc* x, const RawDesc* /*y*/, const RawDesc* statistics,
    float epsilon, unsigned flags) {
  return dnnl_layer_normalization_forward_desc_init(op, kind, x, statistics,
                                                    epsilon, flags);
}

inline dnnl_status_t dnnl_layer_normalization_backward_primitive_desc_create(
    dnnl_layer_normalization_desc_t* op, dnnl_prop_kind_t kind,
    const RawDesc* dx, const RawDesc* /*dy*/, const RawDesc* x,
    const RawDesc* statistics, float epsilon, unsigned flags) {
  return dnnl_layer_normalization_backward_desc_init(
      op, kind, dx, x, statistics, epsilon, flags);
}

inline dnnl_status_t dnnl_lrn_forward_primitive_desc_create(
    dnnl_lrn_desc_t* op, dnnl_prop_kind_t kind, dnnl_alg_kind_t algorithm,
    const RawDesc* x, const RawDesc* /*y*/, dnnl_dim_t size, float alpha,
    float beta, float bias) {
  return dnnl_lrn_forward_desc_init(op, kind, algorithm, x, size, alpha, beta,
                                    bias);
}

inline dnnl_status_t dnnl_lrn_backward_primitive_desc_create(
    dnnl_lrn_desc_t* op, dnnl_alg_kind_t algorithm, const RawDesc* dx,
    const RawDesc* /*dy*/, const RawDesc* x, dnnl_dim_t size, float alpha,
    float beta, float bias) {
  return dnnl_lrn_backward_desc_init(op, algorithm, dx, x, size, alpha, beta,
                                     bias);
}

// This one has the peephole and projection weights too.
constexpr auto dnnl_lstm_forward_primitive_desc_create =
    dnnl_lstm_forward_desc_init_v3;

// NOLINTEND(readability-identifier-naming)

}  // namespace tc::onednn

#endif  // TENSORCHECK_BACKENDS_ONEDNN_VERSION2_H_
