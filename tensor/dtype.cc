#include "tensor/dtype.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <map>
#include <mutex>

#include "base/errors.h"

namespace tc {

std::vector<DType> DTypesOf(unsigned kinds) {
  std::vector<DType> dtypes;
  for (size_t i = 0; i < kDTypeTable.size(); ++i) {
    const auto dtype = static_cast<DType>(i);
    if (Is(dtype, kinds)) dtypes.push_back(dtype);
  }
  return dtypes;
}

std::vector<std::string> Names(const std::vector<DType>& dtypes) {
  std::vector<std::string> names;
  names.reserve(dtypes.size());
  for (DType dtype : dtypes) names.emplace_back(Name(dtype));
  return names;
}

DType ParseDType(const std::string& name) {
  for (size_t i = 0; i < kDTypeTable.size(); ++i) {
    if (name == kDTypeTable[i].name) return static_cast<DType>(i);
  }
  Fail(UnknownName("dtype", name, Names(DTypesOf(kAllKinds))));
}

DType FromDlpack(uint8_t code, int bits) {
  for (size_t i = 0; i < kDTypeTable.size(); ++i) {
    const auto dtype = static_cast<DType>(i);
    if (Info(dtype).dlpack_code == code && Width(dtype) == bits) return dtype;
  }
  Fail("no dtype has DLPack's code ", code, " and ", bits, " bits");
}

namespace {

// Laid out as IEEE 754's are. Null if the name is of another form.
const Format* FormatOfBits(const std::string& name) {
  const std::pair<std::string, std::string> counts =
      absl::StrSplit(absl::StripPrefix(name, "e"), absl::MaxSplits('m', 1));
  int exponent = 0;
  int fraction = 0;
  if (!name.starts_with('e') || !absl::SimpleAtoi(counts.first, &exponent) ||
      !absl::SimpleAtoi(counts.second, &fraction))
    return nullptr;
  // Format::Round needs room above the greatest value, and below an ulp.
  const bool fits =
      exponent >= 2 && exponent <= 10 && fraction >= 1 && fraction <= 50;
  if (exponent == 11 && fraction == 52) return &kF64;
  if (!fits)
    Fail("'", name,
         "' must have 2 to 10 exponent bits and 1 to 50 fraction bits");
  static std::mutex mutex;
  static std::map<std::string, Format> formats;
  const std::scoped_lock lock(mutex);
  const auto entry = formats.try_emplace(name).first;
  const int bias = (1 << (exponent - 1)) - 1;
  if (entry->second.name == nullptr) {
    entry->second = {entry->first.c_str(), fraction + 1, 1 - bias,
                     (2 - PowerOfTwo(-fraction)) * PowerOfTwo(bias)};
  }
  return &entry->second;
}

}  // namespace

const Format& ParseFormat(const std::string& name) {
  if (const Format* format = FormatOfBits(name)) return *format;
  if (name == kTf32.name) return kTf32;
  for (const DTypeInfo& info : kDTypeTable) {
    if (info.kind == kFloat && name == info.name && !info.format->is_positive)
      return *info.format;
  }
  std::vector<std::string> names = Names(DTypesOf(kFloat));
  std::erase(names, kF8e8m0.name);
  names.emplace_back(kTf32.name);
  names.emplace_back("e8m13");
  Fail(UnknownName("floating-point format", name, names));
}

}  // namespace tc
