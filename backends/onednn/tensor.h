// Memory, as oneDNN describes it.
#ifndef TENSORCHECK_BACKENDS_ONEDNN_TENSOR_H_
#define TENSORCHECK_BACKENDS_ONEDNN_TENSOR_H_

#include <tensorcheck/call.h>
#include <tensorcheck/kernel_list.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "backends/onednn/api.h"

namespace tc::onednn {

using Dims = std::vector<int64_t>;

// A shape, a dtype and a layout. The API's functions take it as it is.
class Desc {
 public:
  explicit Desc(Handle<RawDesc> made);

  // NOLINTNEXTLINE(google-explicit-constructor)
  operator const RawDesc*() const { return raw_.get(); }

  const Dims& dims() const { return dims_; }
  dnnl_data_type_t type() const { return type_; }

 private:
  std::shared_ptr<const RawDesc> raw_;
  Dims dims_;
  dnnl_data_type_t type_;
};

// The layout that a primitive is made for. Each has its own implementations.
enum class Layout { kPlain, kChannelsLast, kBlocked };

// A view, which owns nothing.
struct Tensor {
  // A scalar gets one axis, since oneDNN has no rank 0.
  explicit Tensor(const DLTensor& tensor);
  Tensor(Desc desc, void* data) : desc(std::move(desc)), data(data) {}

  int rank() const { return std::ssize(dims()); }
  int64_t dim(int axis) const { return dims()[axis]; }
  const Dims& dims() const { return desc.dims(); }

  // Of a dense, row-major tensor.
  Tensor Reshaped(const Dims& dims) const;
  Tensor Swapped(int axis, int other) const;

  // Descriptors of the same shape and dtype. With the first, the primitive
  // chooses the layout. The second is for [n, c, spatial...], to rank 5.
  Desc Any() const;
  Desc As(Layout layout) const;

  Desc desc;
  void* data;
};

Desc Dense(const Dims& dims, dnnl_data_type_t type = dnnl_f32);

// Whether oneDNN will use AVX-512, which its bf16 and Winograd kernels need.
bool HasAvx512();

// One call of a kernel.
struct Job : Call {
  Job(const tc_call& call, Layout layout) : Call(call), layout(layout) {}

  Tensor In(size_t i) const { return Tensor(raw().inputs[i]); }
  Tensor Out(size_t i) const { return Tensor(raw().outputs[i]); }
  // Poisoned and guarded, so that faults show in it as they do in an output.
  Tensor Scratch(const Desc& desc) const;
  // oneDNN counts the gaps between taps, so its dilations are 1 less than ours.
  Dims Gaps() const;

  Layout layout;
};

}  // namespace tc::onednn

#endif  // TENSORCHECK_BACKENDS_ONEDNN_TENSOR_H_
