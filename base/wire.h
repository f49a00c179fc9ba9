// Values as bytes, between processes of one program. A struct takes part by
// listing its members in fields(), or through an overload of PassOver.
#ifndef BASE_WIRE_H_
#define BASE_WIRE_H_

#include <array>
#include <cassert>
#include <cstddef>
#include <cstring>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>
#include <vector>

namespace tc {

// Writes or reads, so that one description of a type serves for both.
class Wire {
 public:
  Wire() = default;
  explicit Wire(std::string_view input) : reading_(true), input_(input) {}

  std::string& output() { return output_; }

  template <typename T>
    requires std::is_arithmetic_v<T> || std::is_enum_v<T>
  void Pass(T& value) {
    PassBytes(&value, sizeof(value));
  }

  template <typename T>
    requires requires(T& value) { value.fields(); }
  void Pass(T& value) {
    std::apply([this](auto&... fields) { this->PassAll(fields...); },
               value.fields());
  }

  template <typename T>
  void Pass(std::vector<T>& items) {
    items.resize(Passed(items.size()));
    for (T& item : items) Pass(item);
  }

  template <typename T>
  void Pass(std::map<std::string, T>& entries) {
    const size_t count = Passed(entries.size());
    auto next = entries.begin();
    for (size_t i = 0; i < count; ++i)
      Pass(entries[Passed(reading_ ? std::string() : (next++)->first)]);
  }

  template <typename T, size_t kSize>
    requires std::is_trivially_copyable_v<T>
  void Pass(std::array<T, kSize>& items) {
    PassBytes(items.data(), sizeof(items));
  }

  template <typename T>
  void Pass(std::optional<T>& value) {
    if (!Passed(value.has_value())) return;
    if (reading_) value.emplace();
    Pass(*value);
  }

  void Pass(std::string& text);

  // For a type that can have no fields(), a function does it.
  template <typename T>
    requires requires(Wire& wire, T& value) { PassOver(wire, value); }
  void Pass(T& value) {
    PassOver(*this, value);
  }

  bool reading() const { return reading_; }

  template <typename... Ts>
  void PassAll(Ts&... values) {
    (Pass(values), ...);
  }

  template <typename T>
  T Passed(T value) {
    Pass(value);
    return value;
  }

  void PassBytes(void* data, size_t size);

 private:
  bool reading_ = false;
  std::string_view input_;
  std::string output_;
};

template <typename T>
std::string Encode(const T& value) {
  Wire wire;
  wire.Pass(const_cast<T&>(value));  // Writing changes nothing.
  return std::move(wire.output());
}

template <typename T>
T Decode(std::string_view bytes) {
  T value = {};
  Wire(bytes).Pass(value);
  return value;
}

}  // namespace tc

#endif  // BASE_WIRE_H_
