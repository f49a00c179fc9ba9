#include "fuzz/search/constants.h"

#include <absl/strings/ascii.h>
#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <cmath>

#include "fuzz/search/trace.h"

namespace tc {
namespace {

// With more, each would be tried too seldom to be worth the reading.
constexpr size_t kMostBytesOfASegment = size_t{1} << 22;

// ASan puts red zones between constants, and would check a call of memcpy.
template <typename Real>
__attribute__((no_sanitize("address"))) bool Read(const uint8_t* bytes,
                                                  Real& value) {
  bool is_text = true;
  for (size_t i = 0; i < sizeof(Real); ++i) {
    const uint8_t byte = static_cast<const volatile uint8_t*>(bytes)[i];
    reinterpret_cast<uint8_t*>(&value)[i] = byte;
    is_text &= absl::ascii_isprint(byte);
  }
  return !is_text && std::abs(value) > 0x1p-40 && std::abs(value) < 0x1p40;
}

template <typename Real>
void Collect(std::span<const uint8_t> bytes, std::vector<double>& constants) {
  for (size_t i = -reinterpret_cast<uintptr_t>(bytes.data()) % sizeof(Real);
       i + sizeof(Real) <= bytes.size(); i += sizeof(Real)) {
    if (Real value = 0; Read(&bytes[i], value)) constants.push_back(value);
  }
}

bool IsPlugin(const dl_phdr_info& object) {
  void* handle = dlopen(object.dlpi_name, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return false;
  const bool lists_kernels = dlsym(handle, "tensorcheck_kernel_v1") != nullptr;
  dlclose(handle);
  return lists_kernels;
}

std::vector<double> ReadLoadedObjects() {
  std::vector<dl_phdr_info> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t, void* list) {
        static_cast<decltype(objects)*>(list)->push_back(*object);
        return 0;
      },
      &objects);
  std::vector<double> constants;
  for (const dl_phdr_info& object : objects) {
    std::vector<std::span<const uint8_t>> read_only;
    bool wanted = IsPlugin(object);
    for (const auto& segment : std::span(object.dlpi_phdr, object.dlpi_phnum)) {
      if (segment.p_type != PT_LOAD) continue;
      const std::span bytes(
          // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader has numbers.
          reinterpret_cast<const uint8_t*>(object.dlpi_addr + segment.p_vaddr),
          segment.p_memsz);
      wanted |= HoldsCounters(bytes);
      if (segment.p_flags == PF_R) read_only.push_back(bytes);
    }
    if (!wanted) continue;
    // The first has the loader's tables, unless it is the only one.
    if (read_only.size() > 1) read_only.erase(read_only.begin());
    for (const auto bytes : read_only) {
      const std::vector<double> found = ConstantsIn(
          bytes.first(std::min(bytes.size(), kMostBytesOfASegment)));
      constants.insert(constants.end(), found.begin(), found.end());
    }
  }
  return constants;
}

}  // namespace

std::vector<double> ConstantsIn(std::span<const uint8_t> bytes) {
  std::vector<double> constants;
  Collect<float>(bytes, constants);
  Collect<double>(bytes, constants);
  std::ranges::sort(constants);
  constants.erase(std::unique(constants.begin(), constants.end()),
                  constants.end());
  return constants;
}

const std::vector<double>& KernelsConstants() {
  static const std::vector<double> constants = ReadLoadedObjects();
  return constants;
}

}  // namespace tc
