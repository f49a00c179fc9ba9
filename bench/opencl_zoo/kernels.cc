// Each kernel is one text, which has its fault if FAULTY is 1.
#include <tensorcheck/kernel_list.h>
#include <tensorcheck/opencl.h>

#include <cstdint>
#include <string>

namespace {

using tc::opencl::Kernel;
using tc::opencl::Launch;

constexpr int64_t kGroup = 16;
constexpr int64_t kTile = 4;

constexpr const char* kTailGuard = R"(
kernel void run(global const float* x, global float* y, long n) {
  local float slots[GROUP];
  const int me = get_local_id(0);
  const long row = get_global_id(1);
  float sum = 0;
  for (long first = 0; first < n; first += GROUP) {
    if (FAULTY || first + me < n) sum += x[row * n + first + me];
  }
  slots[me] = sum;
  for (int step = GROUP / 2; step > 0; step /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me < step) slots[me] += slots[me + step];
  }
  if (me == 0) y[row] = slots[0];
})";

constexpr const char* kStorePastEnd = R"(
kernel void run(global const float* x, global float* y, long n) {
  const long i = get_global_id(0);
  const float value = i < n ? x[i] : 0;
  if (FAULTY || i < n) y[i] = value * value;
})";

constexpr const char* kAddPastEnd = R"(
kernel void run(global const float* x, global float* y, long n) {
  const long i = get_global_id(0);
  const float value = x[min(i, n - 1)];
  if (i < n) y[i] = 0;
  if (FAULTY || i < n) y[i] += value * value;
})";

constexpr const char* kTileIndex = R"(
kernel void run(global const float* a, global const float* b, global float* y,
                long m, long n, long k) {
  local float a_tile[TILE][TILE], b_tile[TILE][TILE];
  const int i = get_local_id(1), j = get_local_id(0);
  const long row = get_global_id(1), column = get_global_id(0);
  float sum = 0;
  for (long tile = 0; tile * TILE < k; ++tile) {
    const long a_column = tile * TILE + j;
    const long b_row = (FAULTY ? tile : tile * TILE) + i;
    a_tile[i][j] = row < m && a_column < k ? a[row * k + a_column] : 0;
    b_tile[i][j] = column < n && b_row < k ? b[b_row * n + column] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 0; step < TILE; ++step)
      sum += a_tile[i][step] * b_tile[step][j];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < m && column < n) y[row * n + column] = sum;
})";

constexpr const char* kMissingBarrier = R"(
kernel void run(global const float* x, global float* y, long m, long n) {
  local float tile[TILE][TILE];
  const int i = get_local_id(1), j = get_local_id(0);
  const long row = get_group_id(1) * TILE, column = get_group_id(0) * TILE;
  tile[i][j] = NAN;  // Or a race would read what an earlier call left.
  barrier(CLK_LOCAL_MEM_FENCE);
  if (row + i < m && column + j < n) tile[i][j] = x[(row + i) * n + column + j];
#if !FAULTY
  barrier(CLK_LOCAL_MEM_FENCE);
#endif
  if (column + i < n && row + j < m) y[(column + i) * m + row + j] = tile[j][i];
})";

constexpr const char* kUnwrittenWorkspace = R"(
kernel void run(global const float* x, global float* parts, long n) {
  const long first = get_global_id(0);
  if (FAULTY && first >= n) return;
  float sum = 0;
  for (long i = first; i < n; i += GROUP) sum += x[i];
  parts[first] = sum;
}

kernel void finish(global const float* parts, global float* y) {
  float sum = 0;
  for (int i = 0; i < GROUP; ++i) sum += parts[i];
  y[0] = sum;
})";

// Each work-item takes a pair, from the end.
constexpr const char* kWrappedIndex = R"(
kernel void run(global const float* x, global float* y, long n) {
  if (2 * get_global_id(0) >= n) return;
  const uint last = n - 1 - 2 * get_global_id(0);
  y[last] = -x[last];
  if (FAULTY || last > 0) y[last - 1] = -x[last - 1];
})";

// Each round folds the upper half of the slots into the lower.
constexpr const char* kEndlessLoop = R"(
kernel void run(global const float* x, global float* y, long n) {
  local volatile float slots[GROUP];
  const int me = get_local_id(0);
  const long row = get_global_id(1);
  float sum = 0;
  for (long i = me; i < n; i += GROUP) sum += x[row * n + i];
  slots[me] = sum;
  int live = min(n, (long)GROUP);
  while (live > 1) {
    const int kept = FAULTY ? live / 2 + 1 : (live + 1) / 2;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (me + kept < live) slots[me] += slots[me + kept];
    live = kept;
  }
  if (me == 0) y[row] = slots[0];
})";

constexpr const char* kNarrowIndex = R"(
kernel void run(global const uchar* x, global uchar* y, long n, long stride) {
  const long row = get_global_id(1), column = get_global_id(0);
  const long start = FAULTY ? (int)(row * stride) : row * stride;
  if (column < n) y[row * n + column] = x[start + column];
})";

void EachElement(const tc::Call& call, const Kernel& kernel) {
  const auto x = call.Input<float>(0);
  Launch(call, kernel, {{x.size()}, {kGroup}}, x, call.Output<float>(0),
         x.size());
}

void EachRow(const tc::Call& call, const Kernel& kernel) {
  const auto x = call.Input<float>(0);
  Launch(call, kernel, {{kGroup, x.dim(0)}, {kGroup, 1}}, x,
         call.Output<float>(0), x.dim(1));
}

void Multiply(const tc::Call& call, const Kernel& kernel) {
  const auto a = call.Input<float>(0), b = call.Input<float>(1);
  Launch(call, kernel, {{b.dim(1), a.dim(0)}, {kTile, kTile}}, a, b,
         call.Output<float>(0), a.dim(0), b.dim(1), a.dim(1));
}

void Transpose(const tc::Call& call, const Kernel& kernel) {
  const auto x = call.Input<float>(0);
  Launch(call, kernel, {{x.dim(1), x.dim(0)}, {kTile, kTile}}, x,
         call.Output<float>(0), x.dim(0), x.dim(1));
}

void SumTwice(const tc::Call& call, const Kernel& kernel) {
  const auto x = call.Input<float>(0);
  const tc_buffer parts = call.WorkspaceBuffer(kGroup * sizeof(float));
  Launch(call, kernel, {{kGroup}, {kGroup}}, x, parts, x.size());
  Launch(call, {kernel.source, "finish", kernel.options}, {{1}, {1}}, parts,
         call.Output<float>(0));
}

void CopyRows(const tc::Call& call, const Kernel& kernel) {
  const auto x = call.Input<uint8_t>(0);
  Launch(call, kernel, {{x.dim(1), x.dim(0)}, {kGroup, 1}}, x,
         call.Output<uint8_t>(0), x.dim(1), x.stride(0));
}

void AddTwins(tc::KernelList& kernels, const std::string& name, const char* op,
              const std::string& keys, const char* source,
              void (*launch)(const tc::Call&, const Kernel&)) {
  for (const bool faulty : {true, false}) {
    const Kernel kernel = {source, "run",
                           "-w -DGROUP=" + std::to_string(kGroup) +
                               " -DTILE=" + std::to_string(kTile) +
                               (faulty ? " -DFAULTY=1" : " -DFAULTY=0")};
    kernels.Add((faulty ? "bug." : "fixed.") + name, op,
                R"({"device": "opencl", "subnormals": "flush", )" + keys + "}",
                [=](const tc::Call& call) { launch(call, kernel); });
  }
}

}  // namespace

const tc_device* tensorcheck_device_v1(size_t index) {
  return index == 0 ? &tc::opencl::kDevice : nullptr;
}

TENSORCHECK_PLUGIN(kernels) {
  const std::string f32 = R"("dtypes": "f32")";
  const std::string rows = f32 + R"(, "rank": 2, "attrs": {"axes": [[1]]})";
  AddTwins(kernels, "tail_guard", "sum", rows, kTailGuard, EachRow);
  AddTwins(kernels, "store_past_end", "square", f32, kStorePastEnd,
           EachElement);
  AddTwins(kernels, "add_past_end", "square", f32 + R"(, "values": "ordinary")",
           kAddPastEnd, EachElement);
  AddTwins(kernels, "tile_index", "matmul", f32 + R"(, "rank": 2,
           "attrs": {"transpose_a": false, "transpose_b": false})",
           kTileIndex, Multiply);
  AddTwins(kernels, "missing_barrier", "transpose",
           f32 + R"(, "rank": 2, "attrs": {"perm": [[1, 0]]})", kMissingBarrier,
           Transpose);
  AddTwins(kernels, "unwritten_workspace", "sum",
           f32 + R"(, "rank": 1, "attrs": {"axes": [[0]]})",
           kUnwrittenWorkspace, SumTwice);
  AddTwins(kernels, "wrapped_index", "negative", f32 + R"(, "offset_bits": 32)",
           kWrappedIndex, EachElement);
  AddTwins(kernels, "endless_loop", "sum", rows, kEndlessLoop, EachRow);
  // Bytes keep rows that are 2^31 elements apart within 2 GiB.
  AddTwins(kernels, "narrow_index", "copy",
           R"("dtypes": "u8", "rank": 2, "layouts": ["padded"])", kNarrowIndex,
           CopyRows);
}
