// Dtypes, tensors and attributes: the values that a case is made of.
#ifndef TENSORCHECK_TENSOR_H_
#define TENSORCHECK_TENSOR_H_

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iosfwd>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace tc {

// Thrown for bad input. The message names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Spelt as in contracts and case files, but for `boolean`.
enum class DType : uint8_t {
  boolean,
  i8,
  i16,
  i32,
  i64,
  u8,
  u16,
  u32,
  u64,
  f8e4m3fn,
  f8e5m2,
  f16,
  bf16,
  f32,
  f64,
  c64,
  c128,
  f8e4m3fnuz,
  f8e5m2fnuz,
  f8e8m0,
  // A Tensor has a byte for each of these, and a kernel gets two in a byte.
  f4e2m1,
  i4,
  u4,
};
using enum DType;

using Shape = std::vector<int64_t>;

// Where a tensor's elements lie, counted in elements.
struct Layout {
  // Empty for a dense tensor in its contract's order, by default row-major.
  std::vector<int64_t> strides = {};
  // How far element (0, ..., 0) lies past a 256-byte boundary.
  int64_t offset = 0;

  bool operator==(const Layout&) const = default;
};

// A tensor's values, packed in row-major order whatever its layout says. The
// layout tells how a kernel is to be given them.
class Tensor {
 public:
  // All zeros.
  Tensor(DType dtype, Shape shape);
  // For one that may be too large to hold. It stores at most `period` values,
  // and element i is value i % period.
  Tensor(DType dtype, Shape shape, int64_t period);
  Tensor() : Tensor(f32, {0}) {}

  DType dtype() const { return dtype_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  int64_t size() const { return size_; }
  // How many values data() holds.
  int64_t stored() const { return stored_; }
  bool repeats() const { return stored_ < size_; }

  const Layout& layout() const { return layout_; }
  Layout& layout() { return layout_; }

  const std::byte* data() const { return bytes_.data(); }
  std::byte* data() { return bytes_.data(); }
  size_t byte_size() const { return bytes_.size(); }

  // Element i as the nearest double, or its real part.
  double operator[](int64_t i) const;

  // Compares bits, so a NaN equals itself.
  bool operator==(const Tensor& other) const;

 private:
  DType dtype_;
  Shape shape_;
  int64_t size_;
  int64_t stored_;
  Layout layout_;
  std::vector<std::byte> bytes_;
};

// The value of one attribute of an op.
struct Attr {
  // NOLINTBEGIN(google-explicit-constructor): contracts list bare values.
  Attr() = default;
  Attr(bool flag) : value(flag) {}
  template <std::integral Integer>
  Attr(Integer integer) : value(static_cast<int64_t>(integer)) {}
  Attr(double real) : value(real) {}
  Attr(const char* text) : value(std::string(text)) {}
  Attr(std::string text) : value(std::move(text)) {}
  Attr(std::vector<int64_t> list) : value(std::move(list)) {}
  Attr(std::initializer_list<int64_t> list)
      : value(std::vector<int64_t>(list)) {}
  // NOLINTEND(google-explicit-constructor)

  bool operator==(const Attr&) const = default;

  std::variant<std::vector<int64_t>, bool, int64_t, double, std::string> value;
};

// The accessors throw Error if there is no such attribute of that type.
class Attrs : public std::map<std::string, Attr, std::less<>> {
 public:
  using map::map;

  bool Flag(std::string_view name) const;
  int64_t Int(std::string_view name) const;
  double Real(std::string_view name) const;
  const std::vector<int64_t>& List(std::string_view name) const;
  const std::string& Text(std::string_view name) const;
};

std::ostream& operator<<(std::ostream& out, DType dtype);
std::ostream& operator<<(std::ostream& out, const Layout& layout);
std::ostream& operator<<(std::ostream& out, const Tensor& tensor);

}  // namespace tc

#endif  // TENSORCHECK_TENSOR_H_
