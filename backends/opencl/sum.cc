// The sums along one axis of a matrix. Work-groups add up the parts of each
// line into a workspace, and a second launch adds up the parts.
#include <tensorcheck/opencl.h>

#include <algorithm>
#include <cstdint>

#include "catalog.h"
#include "typed.h"

namespace tc_opencl {
namespace {

constexpr int64_t kLeastPart = 4 * kGroup;
constexpr int64_t kMostParts = 64;

constexpr const char* kSumSource = R"(
kernel void sum_parts(global const data* x, long x_at, long line_stride,
                      long stride, long n, global real* parts, long parts_at) {
  local real slots[GROUP];
  const long line = get_global_id(1);
  real sum = 0;
  for (long i = get_global_id(0); i < n; i += get_global_size(0))
    sum += LOAD(x, x_at + line * line_stride + i * stride);
  sum = reduce_group(slots, sum, false);
  if (get_local_id(0) == 0)
    parts[parts_at + line * get_num_groups(0) + get_group_id(0)] = sum;
}

kernel void sum_lines(global const real* parts, long parts_at, long count,
                      global data* y, long y_at, long stride, long lines) {
  const long line = get_global_id(0);
  if (line >= lines) return;
  real sum = 0;
  for (long i = 0; i < count; ++i) sum += parts[parts_at + line * count + i];
  STORE(y, y_at + line * stride, sum);
})";

void Sum(const tc::Call& call) {
  const tc_call& raw = call.raw();
  const tc::View<void> x(raw.inputs[0]), y(raw.outputs[0]);
  const int axis = static_cast<int>(call.Ints("axes")[0]);
  const int64_t lines = x.dim(1 - axis);
  if (lines == 0) return;
  const int64_t count =
      std::clamp<int64_t>(x.dim(axis) / kLeastPart, 1, kMostParts);
  const bool is_double = raw.inputs[0].dtype.bits == 64;
  const tc_buffer room =
      call.WorkspaceBuffer(lines * count * (is_double ? 8 : 4));
  const tc::opencl::Place parts = is_double ? tc::opencl::PlaceOf<double>(room)
                                            : tc::opencl::PlaceOf<float>(room);
  tc::opencl::Launch(call, Typed(call, kSumSource, "sum_parts"),
                     {{count * kGroup, lines}, {kGroup, 1}},
                     StartOf(raw.inputs[0]), x.stride(1 - axis), x.stride(axis),
                     x.dim(axis), parts);
  tc::opencl::Launch(call, Typed(call, kSumSource, "sum_lines"),
                     {{lines}, {kGroup}}, parts, count, StartOf(raw.outputs[0]),
                     y.stride(y.rank() == 2 ? 1 - axis : 0), lines);
}

}  // namespace

void AddSum(tc::KernelList& kernels) {
  Add(kernels, "opencl.sum", "sum", R"(
      "dtypes": ["f16", "f32", "f64"], "rank": 2, "attrs": {"axes": [[0], [1]]},
      "layouts":
      ["strided", "expanded", "reversed", "strided_output", "unaligned"])",
      Sum);
}

}  // namespace tc_opencl
