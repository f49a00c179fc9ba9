#include "kernel/device_lookup.h"

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "base/errors.h"
#include "kernel/cuda_device.h"

// A test program may bring devices, as a plug-in does.
#pragma weak tensorcheck_device_v1

namespace tc {
namespace {

void CheckTable(const tc_device& table, size_t index) {
  if (table.struct_size <
      offsetof(tc_device, machine_errors) + sizeof(table.machine_errors)) {
    Fail("device ", index, " has the struct_size ", table.struct_size,
         "; set it to sizeof(tc_device)");
  }
  const std::pair<const char*, bool> members[] = {
      {"name", table.name != nullptr},
      {"type", table.type != 0},
      {"open", table.open != nullptr},
      {"allocate", table.allocate != nullptr},
      {"release", table.release != nullptr},
      {"upload", table.upload != nullptr},
      {"download", table.download != nullptr},
      {"fill", table.fill != nullptr},
      {"wait", table.wait != nullptr}};
  for (const auto& [name, is_set] : members) {
    if (!is_set) Fail("device ", index, " lacks its `", name, "`");
  }
}

}  // namespace

std::unique_ptr<Device> OpenDevice(const Kernel& kernel,
                                   const std::string& name,
                                   const DeviceOptions& options) {
  if (name == "cpu") return nullptr;
  std::vector<const tc_device*> tables;
  for (const DeviceLister lister :
       {kernel.devices ? kernel.devices() : nullptr, &tensorcheck_device_v1}) {
    for (size_t i = 0; lister != nullptr && lister(i) != nullptr; ++i)
      CheckTable(*tables.emplace_back(lister(i)), i);
  }
  tables.push_back(&kCudaDevice);
  std::vector<std::string> names = {"cpu"};
  for (const tc_device* table : tables) {
    if (table->name == name) return std::make_unique<Device>(*table, options);
    names.emplace_back(table->name);
  }
  Fail("the contract of ", kernel.name, ": ",
       UnknownName("device", name, names),
       "; a plug-in brings a device by exporting tensorcheck_device_v1");
}

void CheckCopies(Device& device, const std::string& name) {
  // Offsets and counts are odd, as those of a tensor of bytes may be.
  constexpr size_t kBytes = 1021;
  constexpr size_t kOffset = 259;
  constexpr size_t kCount = 67;
  const std::array handles = {device.Allocate(kBytes), device.Allocate(kBytes)};
  std::vector<std::byte> wanted(kBytes);
  for (size_t i = 0; i < kBytes; ++i) wanted[i] = std::byte(1 + i % 251);
  const auto expect = [&](size_t offset, const char* mistake) {
    device.WaitForCopies();
    std::vector<std::byte> got(kBytes - offset);
    device.Download(got.data(), {handles[0], offset}, got.size());
    if (!std::ranges::equal(got, std::span(wanted).subspan(offset)))
      Fail("the table of the device '", name, "' is wrong: ", mistake);
  };
  device.Upload({handles[0], 0}, wanted.data(), kBytes);
  expect(0, "`download` does not give what `upload` was given");
  expect(kOffset, "`download` does not heed its offset");
  device.Fill({handles[1], 0}, std::byte{0}, kBytes);
  expect(0, "two allocations overlap");
  device.Fill({handles[0], kOffset}, std::byte{0xff}, kCount);
  std::fill_n(&wanted[kOffset], kCount, std::byte{0xff});
  expect(0, "`fill` does not set just the bytes that it is told to");
  std::copy_n(wanted.data(), kCount, &wanted[kOffset]);
  device.Upload({handles[0], kOffset}, wanted.data(), kCount);
  expect(0, "`upload` does not set just the bytes that it is told to");
  for (void* handle : handles) device.Release(handle);
}

}  // namespace tc
