// Any bytes are refused, or give a tensor of just the data that they end in.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <sstream>
#include <string>

#include "corpus/npy.h"
#include "tests/parsers/require.h"

namespace tc {
namespace {

void CheckNpy(const std::string& bytes) {
  std::istringstream stream(bytes);
  NpyHeader header;
  if (!Accepts([&] { header = ReadNpyHeader(stream); })) return;
  const std::streampos start = stream.tellg();
  for (const auto dtype : {std::optional<DType>(), {bf16}, {f8e5m2}, {f32}}) {
    Tensor tensor;
    stream.seekg(start);
    if (!Accepts([&] { tensor = ReadNpyData(stream, header, dtype); }))
      continue;
    Require(tensor.shape() == header.shape, "the shape is the header's");
    Require(tensor.dtype() == (dtype ? dtype : header.dtype),
            "the dtype is the one given, or the header's");
    std::string stored = bytes.substr(start);
    std::string read(reinterpret_cast<const char*>(tensor.data()),
                     tensor.byte_size());
    if (header.swapped || header.fortran_order) {
      std::ranges::sort(stored);
      std::ranges::sort(read);
    }
    Require(read == stored, "the tensor has the file's bytes");
  }
}

// Few changes to a header would leave its stated length right.
void CheckAsHeader(const std::string& bytes) {
  const size_t open = bytes.find('{');
  if (open == std::string::npos) return;
  const std::string header = bytes.substr(open, bytes.find('\n', open) - open);
  std::string file = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0};
  file += static_cast<char>(header.size());
  file += static_cast<char>(header.size() >> 8);
  file += header;
  CheckNpy(file + bytes.substr(open + header.size()).erase(0, 1));
}

}  // namespace
}  // namespace tc

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(data, data + size);
  tc::CheckNpy(bytes);
  tc::CheckAsHeader(bytes);
  return 0;
}
