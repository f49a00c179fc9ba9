#include "backends/onednn/tensor.h"

#include <oneapi/dnnl/dnnl_debug.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace tc::onednn {
namespace {

dnnl_data_type_t TypeOf(DLDataType dtype) {
  if (dtype.code == kDLBfloat) return dnnl_bf16;
  if (dtype.code == kDLFloat) return dnnl_f32;
  if (dtype.code == kDLUInt) return dnnl_u8;
  return dtype.bits == 8 ? dnnl_s8 : dnnl_s32;
}

Desc Tagged(const Desc& like, dnnl_format_tag_t tag) {
  Desc desc;
  Check(dnnl_memory_desc_init_by_tag(&desc, like.ndims, like.dims,
                                     like.data_type, tag));
  return desc;
}

}  // namespace

void Check(dnnl_status_t status) {
  if (status == dnnl_success) return;
  if (status == dnnl_unimplemented) throw Unsupported(dnnl_status2str(status));
  throw std::runtime_error(dnnl_status2str(status));
}

Tensor::Tensor(const DLTensor& tensor)
    : desc(Dense({1}, TypeOf(tensor.dtype))), data(tensor.data) {
  if (tensor.ndim == 0) return;
  Check(dnnl_memory_desc_init_by_strides(&desc, tensor.ndim, tensor.shape,
                                         desc.data_type, tensor.strides));
}

Tensor Tensor::Reshaped(const Dims& dims) const {
  return {Dense(dims, desc.data_type), data};
}

Tensor Tensor::Swapped(int axis, int other) const {
  std::array<int, DNNL_MAX_NDIMS> order;
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[axis], order[other]);
  Desc swapped;
  Check(dnnl_memory_desc_permute_axes(&swapped, &desc, order.data()));
  return {swapped, data};
}

Desc Tensor::Any() const { return Tagged(desc, dnnl_format_tag_any); }

Desc Tensor::As(Layout layout) const {
  using ByRank = std::array<dnnl_format_tag_t, 4>;
  constexpr ByRank kLast = {dnnl_ab, dnnl_acb, dnnl_acdb, dnnl_acdeb};
  constexpr ByRank kBy8 = {dnnl_ab, dnnl_aBc8b, dnnl_aBcd8b, dnnl_aBcde8b};
  constexpr ByRank kBy16 = {dnnl_ab, dnnl_aBc16b, dnnl_aBcd16b, dnnl_aBcde16b};
  if (layout == Layout::kPlain) return desc;
  const ByRank& blocked = HasAvx512() ? kBy16 : kBy8;
  return Tagged(desc,
                (layout == Layout::kBlocked ? blocked : kLast).at(rank() - 2));
}

Desc Dense(const Dims& dims, dnnl_data_type_t type) {
  Desc desc;
  Check(dnnl_memory_desc_init_by_strides(&desc, std::ssize(dims), dims.data(),
                                         type, nullptr));
  return desc;
}

bool HasAvx512() {
  // A value has the bits of each instruction set that it includes.
  return (dnnl_get_effective_cpu_isa() & dnnl_cpu_isa_avx512_core) ==
         dnnl_cpu_isa_avx512_core;
}

Tensor Job::Scratch(const Desc& desc) const {
  return {desc,
          Workspace(std::max<size_t>(dnnl_memory_desc_get_size(&desc), 1))};
}

Dims Job::Gaps() const {
  Dims gaps;
  for (const int64_t dilation : Ints("dilations")) gaps.push_back(dilation - 1);
  return gaps;
}

}  // namespace tc::onednn
