#include "props/targets.h"

#include <algorithm>
#include <string_view>

namespace tc {

namespace {

// As in tanh_grad, an op may be a gradient itself.
int OrderOf(const Op& op) {
  return op.primal != nullptr ? 1 + OrderOf(*op.primal)
                              : op.name.ends_with("_grad");
}

}  // namespace

DType DTypeOfTarget(const std::vector<Tensor>& outputs, size_t output) {
  const DType own = outputs[output].dtype(), first = outputs[0].dtype();
  return own == f32 && (first == f16 || first == bf16) ? first : own;
}

std::optional<double> TargetOf(const Op& op, DType output) {
  const bool is_gradient = OrderOf(op) > 0;
  if (output == f32) return is_gradient ? 1e-3 : 1e-4;
  if (output == f16) return is_gradient ? 0.005 : 0.002;
  if (output == bf16) return is_gradient ? 0.02 : 0.01;
  return std::nullopt;
}

bool MustMeetTarget(const Op& op) {
  // clang-format off
  static constexpr std::string_view kHeld[] = {
      "sum", "mean", "matmul", "gemm", "linear", "scaled_matmul",
      "conv", "conv_transpose", "depthwise_conv",
      "softmax", "log_softmax", "logsumexp", "cross_entropy",
      "norm", "layer_norm", "rms_norm", "batch_norm", "group_norm",
      "attention", "attention_lse",
      "rotary_embedding", "swiglu", "geglu"};
  // clang-format on
  // A real number's angle is 0 or pi, and 2 ulps of pi are 1% in bf16.
  if (op.name == "angle") return false;
  const Op& own = op.primal != nullptr ? *op.primal : op;
  return OrderOf(op) < 2 && !own.is_users &&
         (own.schema.elementwise || std::ranges::count(kHeld, own.name) > 0);
}

}  // namespace tc
