#include "kernel/device.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>

#include "base/errors.h"
#include "tensor/layout.h"
#include "tensor/text.h"

namespace tc {
namespace {

bool HoldsAny(std::string_view message, const auto& phrases) {
  const std::string text = absl::AsciiStrToLower(std::string(message));
  return std::ranges::any_of(phrases, [&](const auto& phrase) {
    return absl::StrContains(text, absl::AsciiStrToLower(phrase));
  });
}

}  // namespace

DeviceOptions WithVariables(DeviceOptions options) {
  const auto variable = [](const char* name) {
    const char* text = std::getenv(name);
    return std::string(absl::StripAsciiWhitespace(text ? text : ""));
  };
  if (const std::string text = variable("TENSORCHECK_DEVICE");
      !text.empty() && !options.number) {
    if (!absl::SimpleAtoi(text, &options.number.emplace()) ||
        options.number < 0) {
      Fail("TENSORCHECK_DEVICE cannot be '", text,
           "': it is a device's number, from 0");
    }
  }
  if (const std::string text = variable("TENSORCHECK_UNGUARDED");
      !text.empty() && !options.unguarded &&
      !absl::SimpleAtob(text, &options.unguarded)) {
    Fail("TENSORCHECK_UNGUARDED cannot be '", text, "': it is 0 or 1");
  }
  return options;
}

bool DeviceFacts::IsMachinesFault(std::string_view message) const {
  return HoldsAny(message, machine_errors);
}

std::vector<std::string> MachineErrorsOf(const tc_device& table) {
  std::vector<std::string> phrases;
  for (auto* phrase = table.machine_errors; phrase && *phrase; ++phrase) {
    if (**phrase != '\0') phrases.emplace_back(*phrase);
  }
  return phrases;
}

bool SaysOutOfMemory(std::string_view message) {
  return HoldsAny(
      message,
      std::array{"bad_alloc", "MemoryError", "out of memory", "OUT_OF_MEMORY",
                 "allocate memory", "RESOURCE_EXHAUSTED", "ResourceExhausted",
                 "cudaErrorMemoryAllocation", "_ALLOC_FAILED",
                 "_ALLOCATION_FAILURE"});
}

template <typename Function, typename... Arguments>
auto Device::Call(Function function, Arguments... arguments) {
  const auto cross = [this] {
    if (crossings_ != nullptr) ++*crossings_;
  };
  cross();
  const auto leave = absl::MakeCleanup(cross);
  return function(&context_, arguments...);
}

Device::Device(const tc_device& table, const DeviceOptions& options)
    : table_(table),
      options_(options),
      // The last byte of the message stays 0, whatever the table writes.
      context_{sizeof(tc_device_context),
               options.number.value_or(0),
               nullptr,
               nullptr,
               message_.data(),
               message_.size() - 1,
               kAlignment,
               0} {
  const tc_device_status status = table.open(&context_);
  if (status != TC_DEVICE_OK) {
    std::string reason = TakeMessage();
    if (!absl::StrContains(absl::AsciiStrToLower(reason),
                           absl::AsciiStrToLower(table.name)))
      reason =
          absl::StrCat("cannot open the device '", table.name, "': ", reason);
    if (status == TC_DEVICE_ABSENT) throw NoDevice(reason);
    throw DeviceTrouble(reason);
  }
  constexpr size_t kMostAlignment = size_t{1} << 21;
  if (!std::has_single_bit(alignment()) || alignment() > kMostAlignment) {
    throw DeviceTrouble(absl::StrCat(
        "the device '", table.name, "' has the alignment ", alignment(),
        ", which must be a power of 2, up to ", kMostAlignment));
  }
  context_.alignment = std::max<size_t>(alignment(), kAlignment);
  facts_ = {FreeBytes(), MachineErrorsOf(table), uses_host_memory()};
}

double Device::FreeBytes() {
  const size_t bytes =
      table_.free_bytes != nullptr ? Call(table_.free_bytes) : SIZE_MAX;
  return bytes == SIZE_MAX ? std::numeric_limits<double>::infinity()
                           : static_cast<double>(bytes);
}

void* Device::Allocate(size_t bytes) {
  void* handle = nullptr;
  Check(Call(table_.allocate, bytes, &handle),
        absl::StrCat("allocate ", WithCommas(static_cast<int64_t>(bytes)),
                     " bytes on the device"));
  return handle;
}

void Device::Release(void* handle) noexcept { Call(table_.release, handle); }

void Device::Fill(tc_buffer to, std::byte value, size_t bytes) {
  if (bytes == 0) return;
  Check(Call(table_.fill, to, static_cast<uint8_t>(value), bytes),
        "fill the device's memory");
}

void Device::Upload(tc_buffer to, const std::byte* from, size_t bytes) {
  if (bytes == 0) return;
  Check(Call(table_.upload, to, from, bytes), "copy to the device");
}

void Device::Download(std::byte* to, tc_buffer from, size_t bytes) {
  if (bytes == 0) return;
  Check(Call(table_.download, to, from, bytes), "copy from the device");
}

void Device::WaitForCopies() {
  Check(Call(table_.wait), "wait for copies to the device");
}

void Device::WaitForKernel() {
  const tc_device_status status = table_.wait(&context_);
  if (status == TC_DEVICE_FULL)
    throw DeviceFull{"the device has not the memory to run it: " +
                     TakeMessage()};
  if (status != TC_DEVICE_OK) throw DeviceFault{TakeMessage()};
}

void Device::Check(tc_device_status status, std::string_view doing) {
  if (status == TC_DEVICE_OK) return;
  const std::string message =
      absl::StrCat("cannot ", std::string(doing), ": ", TakeMessage());
  if (status == TC_DEVICE_FULL) throw LacksMemory(message);
  throw DeviceTrouble(message);
}

std::string Device::TakeMessage() {
  const std::string message = message_.data();
  message_[0] = '\0';
  return message.empty() ? "it gave no reason" : message;
}

}  // namespace tc
