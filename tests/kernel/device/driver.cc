// A libcuda.so.1 with two devices and no GPU. Its addresses trap on the host,
// its work is deferred, its errors are sticky, and it aborts at a fork.
// STAND_IN_FAILS, such as "cuInit 100", has a function give that status, and a
// third word is the number of its calls that go well first.
#include <pthread.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <map>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "tests/kernel/device/card.h"
#include "tests/kernel/device/stand_in.h"

namespace {

constexpr int kInvalidValue = 1;
constexpr int kOutOfMemory = 2;
constexpr int kUnavailable = 46;
constexpr int kInvalidContext = 201;
constexpr int kDevices = 2;

int contexts[kDevices];
int current = -1;
int sticky = 0;
int allocations = 0;
// No processor maps such addresses.
uintptr_t next_address = uintptr_t{1} << 62;
std::map<uintptr_t, std::vector<char>> blocks;
std::vector<std::function<void()>> pending;

int PlantedStatus(const char* function) {
  static int calls = 0;
  const char* text = std::getenv("STAND_IN_FAILS");
  if (text == nullptr) return 0;
  std::string name;
  int status = 0;
  int good_calls = 0;
  std::istringstream(text) >> name >> status >> good_calls;
  return name == function && ++calls > good_calls ? status : 0;
}

template <typename Body>
int InContext(Body body) {
  if (current < 0) return kInvalidContext;
  if (sticky != 0) return sticky;
  try {
    body();
  } catch (const stand_in::Fault&) {
    return kInvalidValue;
  }
  return 0;
}

}  // namespace

namespace stand_in {

void Launch(std::function<void()> work) { pending.push_back(std::move(work)); }

void* Resolve(const void* address, size_t bytes) {
  const auto at = reinterpret_cast<uintptr_t>(address);
  const auto after = blocks.upper_bound(at);
  if (after == blocks.begin()) throw Fault{kIllegalAddress};
  auto& [start, block] = *std::prev(after);
  if (at + bytes > start + block.size()) throw Fault{kIllegalAddress};
  return block.data() + (at - start);
}

int CurrentDevice() { return current; }
int AllocationCount() { return allocations; }

}  // namespace stand_in

extern "C" {

int cuInit(unsigned /*flags*/) {
  if (const int status = PlantedStatus(__func__)) return status;
  return pthread_atfork(std::abort, nullptr, nullptr);
}

int cuGetErrorName(int status, const char** name) {
  const std::map<int, const char*> names = {
      {kOutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY"},
      {kUnavailable, "CUDA_ERROR_DEVICE_UNAVAILABLE"},
      {214, "CUDA_ERROR_ECC_UNCORRECTABLE"},
      {stand_in::kIllegalAddress, "CUDA_ERROR_ILLEGAL_ADDRESS"},
      {stand_in::kAssert, "CUDA_ERROR_ASSERT"}};
  if (!names.contains(status)) return kInvalidValue;
  *name = names.at(status);
  return 0;
}

int cuGetErrorString(int /*status*/, const char** text) {
  *text = "the stand-in's work failed";
  return 0;
}

int cuDeviceGetCount(int* count) {
  *count = kDevices;
  return 0;
}

int cuDeviceGet(int* device, int number) {
  *device = number;
  return number < kDevices ? 0 : kInvalidValue;
}

int cuDevicePrimaryCtxRetain(int** context, int device) {
  if (const int status = PlantedStatus(__func__)) return status;
  if (!stand_in::EnterCard()) return kUnavailable;
  *context = &contexts[device];
  return 0;
}

int cuCtxSetCurrent(const int* context) {
  current = static_cast<int>(context - contexts);
  return 0;
}

int cuStreamCreate(void** stream, unsigned /*flags*/) {
  return InContext([&] { *stream = &pending; });
}

int cuCtxSynchronize() {
  if (const int status = PlantedStatus(__func__)) return status;
  try {
    for (const auto& work : std::exchange(pending, {})) work();
  } catch (const stand_in::Fault& fault) {
    sticky = fault.status;
  }
  return InContext([] {});
}

int cuMemAlloc_v2(uintptr_t* address, size_t bytes) {
  if (bytes == 0) return kInvalidValue;
  if (const int status = PlantedStatus(__func__)) return status;
  if (!stand_in::Take(static_cast<int64_t>(bytes))) return kOutOfMemory;
  return InContext([&] {
    // Aligned to 256 bytes, and to no more.
    next_address += uintptr_t{1} << 32;
    *address = next_address + 256;
    blocks[*address].resize(bytes);
    ++allocations;
  });
}

int cuMemFree_v2(uintptr_t address) {
  return InContext([&] {
    stand_in::Take(-std::ssize(blocks.at(address)));
    blocks.erase(address);
  });
}

int cuMemGetInfo_v2(size_t* free, size_t* total) {
  return InContext([&] { *free = *total = stand_in::FreeBytes(); });
}

int cuMemsetD8_v2(void* to, unsigned char value, size_t bytes) {
  return InContext(
      [&] { std::memset(stand_in::Resolve(to, bytes), value, bytes); });
}

int cuMemcpyHtoD_v2(void* to, const void* from, size_t bytes) {
  if (const int status = PlantedStatus(__func__)) return status;
  return InContext(
      [&] { std::memcpy(stand_in::Resolve(to, bytes), from, bytes); });
}

int cuMemcpyDtoH_v2(void* to, const void* from, size_t bytes) {
  return InContext(
      [&] { std::memcpy(to, stand_in::Resolve(from, bytes), bytes); });
}

}  // extern "C"
