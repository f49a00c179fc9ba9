// Kernels of `negative` for the stand-in. Each fault needs five elements.
#include <tensorcheck/call.h>
#include <unistd.h>

#include <cstdio>
#include <iterator>

#include "tests/kernel/device/stand_in.h"

namespace {

using stand_in::At;

// What a launch copies of a call.
struct Job {
  const float* x;
  float* y;
  int64_t size;
  int64_t x_step;
  int64_t y_step;
  float* scratch;

  void Negate() const {
    for (int64_t i = 0; i < size; ++i) At(y + i * y_step) = -At(x + i * x_step);
  }
};

bool IsOnDevice(const tc_call& call) {
  const DLDevice device = call.inputs[0].device;
  return device.device_type == kDLCUDA &&
         device.device_id == stand_in::CurrentDevice() &&
         call.stream != nullptr;
}

using Fault = void (*)(const Job&);

template <Fault kFault>
tc_status Run(const tc_call* raw, void* /*user*/) {
  const tc::Call call(*raw);
  const auto x = call.Input<float>(0);
  const auto y = call.Output<float>(0);
  const Job job = {x.data(),    y.data(),    x.size(),
                   x.stride(0), y.stride(0), call.Workspace<float>(x.size())};
  stand_in::Launch([job] {
    job.Negate();
    if (job.size >= 5) kFault(job);
  });
  return IsOnDevice(*raw) ? TC_OK : TC_ERROR;
}

void None(const Job& job) { At(job.scratch + job.size - 1) = 1; }
void WritesPastTheEnd(const Job& job) { At(job.y + job.size) = 1; }
void ReadsPastTheEnd(const Job& job) { At(job.x + job.size); }
void ChangesItsInput(const Job& job) { At(const_cast<float*>(job.x) + 4) = 7; }
void WritesPastItsWorkspace(const Job& job) { At(job.scratch + job.size) = 1; }
void ReadsItsWorkspace(const Job& job) { At(job.y) += At(job.scratch); }
void WritesFarAway(const Job& job) { At(job.y + (int64_t{1} << 28)) = 1; }

void Asserts(const Job& /*job*/) {
  std::fputs("block [0,0,0]: Assertion `n < 5` failed\n", stderr);
  throw stand_in::Fault{stand_in::kAssert};
}

void NeverEnds(const Job& /*job*/) {
  while (true) pause();
}

// Two calls in a row never show it.
void Races(const Job& job) {
  static int calls = 0;
  if (++calls % 6 == 5) At(job.y) = 77;
}

void NeedsDeviceOne(const Job& job) {
  if (stand_in::CurrentDevice() != 1) At(job.y) = 77;
}

void NeedsItsBuffersAgain(const Job& job) {
  if (stand_in::AllocationCount() > 20) At(job.y) = 77;
}

tc_status FailsToLaunch(const tc_call* call, void* user) {
  if (tc::Call(*call).Input<float>(0).size() < 5) return Run<None>(call, user);
  std::snprintf(call->message, call->message_size, "invalid configuration");
  return TC_ERROR;
}

tc_status OnTheHost(const tc_call* raw, void* /*user*/) {
  const tc::Call call(*raw);
  const auto x = call.Input<float>(0);
  for (int64_t i = 0; i < x.size(); ++i)
    call.Output<float>(0).data()[i] = -x.data()[i];
  return TC_OK;
}

constexpr char kDense[] =
    R"({"dtypes": ["f32"], "device": "cuda", "rank": [1, 1]})";
constexpr char kAnyLayout[] =
    R"({"dtypes": ["f32"], "device": "cuda", "rank": [1, 1],
  "layouts": ["strided", "expanded", "reversed", "strided_output", "unaligned", "in_place"]})";

constexpr tc_kernel Entry(const char* name, decltype(tc_kernel::run) run,
                          const char* contract = kDense) {
  return {sizeof(tc_kernel), name, "negative", contract, run, nullptr};
}

constexpr tc_kernel kKernels[] = {
    Entry("right", Run<None>, kAnyLayout),
    Entry("right_on_cpu", OnTheHost, R"({"dtypes": ["f32"]})"),
    Entry("needs_device_one", Run<NeedsDeviceOne>),
    Entry("needs_its_buffers_again", Run<NeedsItsBuffersAgain>),
    Entry("reads_past_the_end", Run<ReadsPastTheEnd>),
    Entry("wrong.writes_past_the_end", Run<WritesPastTheEnd>),
    Entry("wrong.changes_its_input", Run<ChangesItsInput>),
    Entry("wrong.writes_past_its_workspace", Run<WritesPastItsWorkspace>),
    Entry("wrong.reads_its_workspace", Run<ReadsItsWorkspace>),
    Entry("wrong.writes_far_away", Run<WritesFarAway>),
    Entry("wrong.asserts", Run<Asserts>),
    Entry("wrong.never_ends", Run<NeverEnds>),
    Entry("wrong.races", Run<Races>),
    Entry("wrong.fails_to_launch", FailsToLaunch),
    Entry("wrong.runs_on_the_host", OnTheHost),
};

}  // namespace

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  return index < std::size(kKernels) ? &kKernels[index] : nullptr;
}
