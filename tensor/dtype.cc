#include "tensor/dtype.h"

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
    if (kDTypeTable[i].dlpack_code == code && 8 * kDTypeTable[i].bytes == bits)
      return static_cast<DType>(i);
  }
  Fail("no dtype has DLPack's code ", code, " and ", bits, " bits");
}

const Format& ParseFormat(const std::string& name) {
  if (name == kTf32.name) return kTf32;
  for (const DTypeInfo& info : kDTypeTable) {
    if (info.kind == kFloat && name == info.name) return *info.format;
  }
  std::vector<std::string> names = Names(DTypesOf(kFloat));
  names.emplace_back(kTf32.name);
  Fail(UnknownName("floating-point format", name, names));
}

}  // namespace tc
