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
  return Desc(Make(dnnl_memory_desc_create_with_tag, dnnl_memory_desc_destroy,
                   std::ssize(like.dims()), like.dims().data(), like.type(),
                   tag));
}

Desc Strided(std::span<const int64_t> dims, dnnl_data_type_t type,
             const int64_t* strides) {
  return Desc(Make(dnnl_memory_desc_create_with_strides,
                   dnnl_memory_desc_destroy, std::ssize(dims), dims.data(),
                   type, strides));
}

}  // namespace

void Check(dnnl_status_t status) {
  if (status == dnnl_success) return;
  if (status == dnnl_unimplemented) throw Unsupported(dnnl_status2str(status));
  throw std::runtime_error(dnnl_status2str(status));
}

Desc::Desc(Handle<RawDesc> made) : raw_(std::move(made)) {
#if DNNL_VERSION_MAJOR >= 3
  int rank = 0;
  const dnnl_dims_t* dims = nullptr;
  Check(dnnl_memory_desc_query(*this, dnnl_query_ndims_s32, &rank));
  Check(dnnl_memory_desc_query(*this, dnnl_query_dims,
                               static_cast<void*>(&dims)));
  Check(dnnl_memory_desc_query(*this, dnnl_query_data_type, &type_));
  dims_.assign(*dims, *dims + rank);
#else
  dims_.assign(raw_->dims, raw_->dims + raw_->ndims);
  type_ = raw_->data_type;
#endif
}

Tensor::Tensor(const DLTensor& tensor)
    : desc(tensor.ndim == 0
               ? Dense({1}, TypeOf(tensor.dtype))
               : Strided({tensor.shape, tensor.shape + tensor.ndim},
                         TypeOf(tensor.dtype), tensor.strides)),
      data(tensor.data) {}

Tensor Tensor::Reshaped(const Dims& dims) const {
  return {Dense(dims, desc.type()), data};
}

Tensor Tensor::Swapped(int axis, int other) const {
  std::array<int, DNNL_MAX_NDIMS> order;
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[axis], order[other]);
  return {Desc(Make(dnnl_memory_desc_permute_axes, dnnl_memory_desc_destroy,
                    desc, order.data())),
          data};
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
  return Strided(dims, type, nullptr);
}

bool HasAvx512() {
  // A value has the bits of each instruction set that it includes.
  return (dnnl_get_effective_cpu_isa() & dnnl_cpu_isa_avx512_core) ==
         dnnl_cpu_isa_avx512_core;
}

Tensor Job::Scratch(const Desc& desc) const {
  return {desc,
          Workspace(std::max<size_t>(dnnl_memory_desc_get_size(desc), 1))};
}

Dims Job::Gaps() const {
  Dims gaps;
  for (const int64_t dilation : Ints("dilations")) gaps.push_back(dilation - 1);
  return gaps;
}

}  // namespace tc::onednn
