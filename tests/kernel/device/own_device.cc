// Kernels of `negative` on a device of the plug-in's own, whose handles are
// numbers. OWN_DEVICE names something that is to be wrong with its table.
#include <tensorcheck/device.h>
#include <tensorcheck/kernel_list.h>

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <string_view>
#include <utility>
#include <vector>

namespace {

constexpr size_t kAlignment = 1024;
constexpr size_t kBytesOfSelfTest = 1024;

std::vector<std::vector<char>> blocks;
bool has_faulted = false;

bool Has(std::string_view flaw) {
  const char* text = std::getenv("OWN_DEVICE");
  return text != nullptr && text == flaw;
}

char* Resolve(tc_buffer buffer, size_t bytes) {
  std::vector<char>& block = blocks.at(reinterpret_cast<size_t>(buffer.handle));
  if (bytes == 0 || buffer.offset + bytes > block.size()) std::abort();
  return block.data() + buffer.offset;
}

float& At(tc_buffer buffer, int64_t i) {
  buffer.offset += i * sizeof(float);
  return *reinterpret_cast<float*>(Resolve(buffer, sizeof(float)));
}

tc_device_status Say(tc_device_context* context, tc_device_status status,
                     const char* reason) {
  std::snprintf(context->message, context->message_size, "%s", reason);
  return status;
}

tc_device_status Open(tc_device_context* context) {
  if (Has("absent"))
    return Say(context, TC_DEVICE_ABSENT, "none is plugged in");
  if (Has("broken")) return Say(context, TC_DEVICE_ERROR, "no firmware");
  if (Has("dies") && access("dead", F_OK) == 0)
    return Say(context, TC_DEVICE_ERROR, "it fell off the bus");
  if (Has("crashes")) std::abort();
  context->stream = &blocks;
  context->alignment = Has("odd_alignment") ? 384 : kAlignment;
  return TC_DEVICE_OK;
}

tc_device_status Allocate(tc_device_context*, size_t bytes, void** handle) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it is never an address.
  *handle = reinterpret_cast<void*>(blocks.size());
  blocks.emplace_back(bytes);
  return TC_DEVICE_OK;
}

void Release(tc_device_context*, void* handle) {
  std::vector<char>().swap(blocks.at(reinterpret_cast<size_t>(handle)));
}

tc_device_status Upload(tc_device_context*, tc_buffer to, const void* from,
                        size_t bytes) {
  std::memcpy(Resolve(to, bytes), from, bytes);
  return TC_DEVICE_OK;
}

tc_device_status Download(tc_device_context*, void* to, tc_buffer from,
                          size_t bytes) {
  if (bytes > kBytesOfSelfTest && Has("aborts_in_copy")) std::abort();
  while (bytes > kBytesOfSelfTest && Has("stalls_in_copy")) pause();
  if (!Has("copies_nothing")) std::memcpy(to, Resolve(from, bytes), bytes);
  return TC_DEVICE_OK;
}

tc_device_status Fill(tc_device_context*, tc_buffer to, uint8_t value,
                      size_t bytes) {
  if (Has("fills_words")) bytes -= bytes % 4;
  if (bytes > 0) std::memset(Resolve(to, bytes), value, bytes);
  return TC_DEVICE_OK;
}

tc_device_status Wait(tc_device_context* context) {
  return has_faulted ? Say(context, TC_DEVICE_ERROR, "a bus error")
                     : TC_DEVICE_OK;
}

// By way of a workspace. `extra` more elements are stored in that.
void Negate(const tc::Call& call, int extra = 0) {
  const auto x = call.Input<float>(0);
  const auto y = call.Output<float>(0);
  const DLDevice device = call.raw().inputs[0].device;
  if (device.device_type != kDLExtDev || call.raw().stream != &blocks ||
      call.raw().workspace(&call.raw(), 4) != nullptr)
    throw std::logic_error("it is not on its device");
  const tc_buffer scratch = call.WorkspaceBuffer(x.size() * sizeof(float));
  // An unaligned tensor lies less than 256 bytes past an aligned place.
  if (scratch.offset % kAlignment != 0 || x.buffer().offset % kAlignment >= 256)
    throw std::logic_error("it is not aligned");
  for (int64_t i = 0; i < x.size(); ++i)
    At(scratch, i) = -At(x.buffer(), i * x.stride(0));
  for (int64_t i = 0; i < x.size(); ++i)
    At(y.buffer(), i * y.stride(0)) = At(scratch, i);
  if (x.size() >= 5 && extra > 0) At(scratch, x.size()) = 1;
}

}  // namespace

const tc_device* tensorcheck_device_v1(size_t index) {
  static constexpr const char* kMachineErrors[] = {"licence expired", nullptr};
  static const tc_device kTable = {Has("short") ? 8 : sizeof(tc_device),
                                   "npu",
                                   kDLExtDev,
                                   0,
                                   Open,
                                   Allocate,
                                   Release,
                                   Upload,
                                   Download,
                                   Has("lacks_fill") ? nullptr : Fill,
                                   Wait,
                                   nullptr,
                                   kMachineErrors};
  return index == 0 ? &kTable : nullptr;
}

TENSORCHECK_PLUGIN(kernels) {
  const auto add = [&](const char* name, tc::KernelList::Body body) {
    kernels.Add(name, "negative",
                R"({"dtypes": ["f32"], "device": "npu", "rank": [1, 1],
      "layouts": ["strided", "expanded", "reversed", "strided_output", "unaligned", "in_place"]})",
                std::move(body));
  };
  add("right", [](const tc::Call& call) { Negate(call); });
  add("wrong.workspace", [](const tc::Call& call) { Negate(call, 1); });
  add("wrong.faults", [](const tc::Call& call) {
    Negate(call);
    has_faulted = call.Input<float>(0).size() >= 5;
  });
  add("wrong.writes_before", [](const tc::Call& call) {
    Negate(call);
    const auto y = call.Output<float>(0);
    if (y.size() >= 5) At(y.buffer(), y.stride(0) < 0 ? 1 : -1) = 1;
  });
  add("witness", [](const tc::Call& call) {
    Negate(call);
    has_faulted = Has("dies") && std::ofstream("dead");
  });
  add("interrupts", [](const tc::Call& call) {
    static int failures = 0;
    Negate(call, 1);
    if (Has("interrupts") && call.Input<float>(0).size() >= 5 &&
        ++failures == 3) {
      kill(getppid(), SIGINT);
      pause();
    }
  });
  add("unlicensed", [](const tc::Call&) {
    throw std::runtime_error("NPU_E_42: Licence expired");
  });
}
