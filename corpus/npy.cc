#include "corpus/npy.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <charconv>
#include <cstring>
#include <set>
#include <string_view>

#include <absl/strings/str_join.h>
#include "base/errors.h"
#include "tensor/elements.h"
#include "tensor/shape.h"
#include "tensor/text.h"

namespace tc {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";
// Far more than padding to a page needs.
constexpr size_t kMostHeaderBytes = 1 << 20;

// Such as "f4", or the letter that some other writers put.
bool IsCodeOf(std::string_view code, DType dtype) {
  if (NumpyLacks(dtype)) return false;
  const DTypeInfo& info = Info(dtype);
  return code == absl::StrCat(std::string(1, info.name[0]), info.bytes) ||
         code == std::string(1, info.numpy_letter);
}

std::string RawDTypes(int64_t bytes) {
  std::vector<DType> dtypes = DTypesOf(kAllKinds);
  std::erase_if(dtypes, [&](DType dtype) {
    return !NumpyLacks(dtype) || Info(dtype).bytes != bytes;
  });
  return absl::StrJoin(Names(dtypes), " or ");
}

// A header may hold any bytes, and a message must stay one short line.
std::string Excerpt(std::string_view text) {
  std::string shown(text.substr(0, 24));
  for (char& c : shown) c = absl::ascii_isprint(c) ? c : '?';
  return shown;
}

// The few Python literals that a header is made of.
class Literals {
 public:
  explicit Literals(std::string_view text) : rest_(text) {}

  bool Take(std::string_view token) {
    SkipSpace();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string Text() {
    Take("u");  // Python 2 marks unicode so.
    const bool single = Take("'");
    if (!single && !Take("\"")) Refuse("a string");
    const size_t length = rest_.find(single ? '\'' : '"');
    if (length == std::string_view::npos) Refuse("a string that ends");
    std::string text(rest_.substr(0, length));
    rest_.remove_prefix(length + 1);
    return text;
  }

  bool Flag() {
    if (Take("True")) return true;
    if (!Take("False")) Refuse("True or False");
    return false;
  }

  int64_t Extent() {
    SkipSpace();
    int64_t extent = 0;
    const auto [end, error] =
        std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
    if (error != std::errc() || extent < 0) {
      Refuse("an extent from 0 to 2^63 - 1");
    }
    rest_.remove_prefix(end - rest_.data());
    Take("L");  // Python 2's long.
    return extent;
  }

  // Commas part the items, and one may follow the last.
  template <typename ReadItem>
  void Items(const char* open, const char* close, ReadItem read_item) {
    Expect(open);
    while (!Take(close)) {
      read_item();
      if (!Take(",")) return Expect(close);
    }
  }

  void Expect(const char* token) {
    if (!Take(token)) Refuse(absl::StrCat("'", token, "'"));
  }

  void ExpectEnd() {
    SkipSpace();
    if (!rest_.empty()) Refuse("its end");
  }

 private:
  void SkipSpace() {
    while (!rest_.empty() && absl::ascii_isspace(rest_[0])) {
      rest_.remove_prefix(1);
    }
  }

  [[noreturn]] void Refuse(const std::string& expected) const {
    Fail("its header is malformed: expected ", expected, ", but got ",
         rest_.empty() ? "its end" : "`" + Excerpt(rest_) + "`");
  }

  std::string_view rest_;
};

const char* WhatItHolds(std::string_view code) {
  const auto is = [&](std::string_view kinds) {
    return !code.empty() && kinds.find(code[0]) != std::string_view::npos;
  };
  if (is("O")) return "Python objects";
  if (is("SUa")) return "strings";
  if (is("Mm")) return "dates or times";
  if (is("gG") || code == "f12" || code == "f16" || code == "c24" ||
      code == "c32") {
    return "long doubles";
  }
  return "elements of an unknown type";
}

void SetElementType(const std::string& descr, NpyHeader& header) {
  header.descr = descr;
  std::string_view code = descr;
  header.swapped =
      code.starts_with(std::endian::native == std::endian::little ? '>' : '<');
  if (code.find_first_of("<>=|") == 0) code.remove_prefix(1);
  // How ml_dtypes' bfloat16 and fp8 types are saved.
  if (code == "V1" || code == "V2" || code == "f1") {
    header.element_bytes = code[1] - '0';
    return;
  }
  for (const DType dtype : DTypesOf(kAllKinds)) {
    if (!IsCodeOf(code, dtype)) continue;
    header.dtype = dtype;
    header.element_bytes = Info(dtype).bytes;
    return;
  }
  Fail("it holds ", WhatItHolds(code), " ('", Excerpt(descr),
       "'), which a tensor cannot");
}

NpyHeader ParseHeader(std::string_view text) {
  NpyHeader header;
  Literals literals(text);
  std::set<std::string> missing = {"descr", "fortran_order", "shape"};
  literals.Items("{", "}", [&] {
    const std::string key = literals.Text();
    if (missing.erase(key) == 0) {
      Fail("its header has an unknown or repeated key, '", Excerpt(key), "'");
    }
    literals.Expect(":");
    if (key == "fortran_order") {
      header.fortran_order = literals.Flag();
    } else if (key == "shape") {
      literals.Items("(", ")",
                     [&] { header.shape.push_back(literals.Extent()); });
    } else if (literals.Take("[") || literals.Take("(")) {
      Fail("it holds structured records, which a tensor cannot");
    } else {
      SetElementType(literals.Text(), header);
    }
  });
  literals.ExpectEnd();
  if (!missing.empty()) Fail("its header has no '", *missing.begin(), "'");
  return header;
}

std::string ReadUpTo(std::istream& stream, size_t count) {
  std::string bytes(count, '\0');
  bytes.resize(stream.read(bytes.data(), std::ssize(bytes)).gcount());
  if (stream.bad()) Fail("cannot read it: ", std::strerror(errno));
  return bytes;
}

std::string ReadHeaderText(std::istream& stream) {
  const std::string magic = ReadUpTo(stream, kNpyMagic.size());
  if (magic.starts_with("PK")) {
    Fail("it is a zip archive, as .npz files are; unzip it, or use numpy.save");
  }
  if (!kNpyMagic.starts_with(magic)) Fail("it is not a .npy file");
  const auto next = [&](size_t count) {
    std::string bytes = ReadUpTo(stream, count);
    if (bytes.size() < count) Fail("it is truncated within its header");
    return bytes;
  };
  const int major = static_cast<uint8_t>(next(1)[0]);
  const int minor = static_cast<uint8_t>(next(1)[0]);
  if (major < 1 || major > 3 || minor != 0) {
    Fail("its .npy version, ", major, ".", minor, ", is not 1.0, 2.0 or 3.0");
  }
  size_t length = 0;
  for (int shift = 0; shift < (major == 1 ? 16 : 32); shift += 8) {
    length |= size_t{static_cast<uint8_t>(next(1)[0])} << shift;
  }
  if (length > kMostHeaderBytes) {
    Fail("its header is past the limit of ", kMostHeaderBytes, " bytes");
  }
  // 3.0 differs only in allowing UTF-8, for the names of a record's fields.
  return next(length);
}

int64_t BytesLeft(std::istream& stream) {
  const std::streampos here = stream.tellg();
  const std::streampos end = stream.seekg(0, std::ios::end).tellg();
  if (!stream.seekg(here)) Fail("cannot tell its size");
  return end - here;
}

DType ChooseDType(const NpyHeader& header, std::optional<DType> given) {
  if (!given && !header.dtype) {
    Fail("it holds raw elements ('", header.descr,
         "'), so give their 'dtype': ", RawDTypes(header.element_bytes));
  }
  if (!given || given == header.dtype) return *header.dtype;
  const bool holds_bits = !header.dtype || Is(*header.dtype, kIntegers);
  if (NumpyLacks(*given) && holds_bits &&
      Info(*given).bytes == header.element_bytes) {
    return *given;
  }
  Fail("it holds ", header.dtype ? Name(*header.dtype) : "raw elements", " ('",
       header.descr, "'), but the dtype is given as ", Name(*given));
}

void SwapBytes(Tensor& tensor) {
  const size_t size = Info(PartType(tensor.dtype())).bytes;
  for (size_t at = 0; at < tensor.byte_size(); at += size) {
    std::reverse(tensor.data() + at, tensor.data() + at + size);
  }
}

Tensor FromFortranOrder(const Tensor& stored) {
  Ints order = Iota(stored.rank());
  std::ranges::reverse(order);
  Tensor tensor(stored.dtype(), stored.shape());
  WithElementSize(tensor.dtype(), [&](auto size) {
    ForEachOffset(tensor.shape(), DenseStrides(tensor.shape(), order),
                  [&](int64_t i, int64_t source) {
                    std::memcpy(tensor.data() + i * size,
                                stored.data() + source * size, size);
                  });
  });
  return tensor;
}

void CheckBools(const Tensor& tensor) {
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int byte = LoadAs<uint8_t>(tensor, i);
    if (byte > 1) Fail("element ", i, " is ", byte, ", but a bool is 0 or 1");
  }
}

// ml_dtypes has a byte for each. Other bits would be a second element's.
void CheckNibbles(Tensor& tensor, bool may_have_signs) {
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const int byte = LoadAs<uint8_t>(tensor, i);
    if (byte > 15 && !(may_have_signs && byte >= 0xf8)) {
      Fail("element ", i, " has more than 4 bits; give each element of ",
           Name(tensor.dtype()), " a byte of its own");
    }
    WriteInteger(tensor, i, byte);
  }
}

}  // namespace

std::ifstream OpenNpy(const std::filesystem::path& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) Fail("cannot read it: ", error.message());
  if (!fs::is_regular_file(status)) {
    Fail("it is a ",
         fs::is_directory(status) ? "directory"
         : fs::is_fifo(status)    ? "FIFO"
         : fs::is_socket(status)  ? "socket"
                                  : "device",
         ", not a regular file");
  }
  std::ifstream stream(path, std::ios::binary);
  if (!stream) Fail("cannot read it: ", std::strerror(errno));
  return stream;
}

NpyHeader ReadNpyHeader(std::istream& stream) {
  NpyHeader header = ParseHeader(ReadHeaderText(stream));
  const Shape& shape = header.shape;
  if (shape.size() > kMaxRank) {
    Fail("rank ", shape.size(), " is past the limit of ", kMaxRank);
  }
  if (Volume(shape) > kElementLimit) {
    Fail("the shape ", ToText(shape), " is past the limit of ", kElementLimit,
         " elements");
  }
  const int64_t needed = ElementCount(shape) * header.element_bytes;
  const int64_t left = BytesLeft(stream);
  if (left != needed) {
    Fail("it is ", left < needed ? "truncated" : "too long", ": the shape ",
         ToText(shape), " takes ", needed, " bytes of data, but it has ", left);
  }
  return header;
}

Tensor ReadNpyData(std::istream& stream, const NpyHeader& header,
                   std::optional<DType> dtype) {
  Tensor tensor(ChooseDType(header, dtype), header.shape);
  if (tensor.size() == 0) return tensor;
  if (!stream.read(reinterpret_cast<char*>(tensor.data()),
                   static_cast<std::streamsize>(tensor.byte_size()))) {
    Fail("cannot read it: ",
         stream.bad() ? std::strerror(errno) : "it has become shorter");
  }
  if (header.swapped) SwapBytes(tensor);
  if (header.fortran_order) tensor = FromFortranOrder(tensor);
  if (tensor.dtype() == boolean) CheckBools(tensor);
  if (IsPacked(tensor.dtype()))
    CheckNibbles(tensor, tensor.dtype() == i4 && header.dtype != u8);
  return tensor;
}

}  // namespace tc
