// What the gradient kernels share. Their tensors are dense, and they compute in
// f32 whatever the storage type.
#ifndef ZOO_GRADIENTS_GRADIENT_H_
#define ZOO_GRADIENTS_GRADIENT_H_

#include <algorithm>
#include <cstdint>
#include <deque>
#include <initializer_list>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/common.h"

namespace zoo::gradients {

using Floats = std::vector<float>;

// Returns a contract that keeps cases small. It lives as long as the library.
inline const char* Small(std::initializer_list<std::string_view> dtypes,
                         std::initializer_list<std::string_view> entries = {}) {
  static std::deque<std::string> contracts;
  std::string& json = contracts.emplace_back(R"({"dtypes": [)");
  for (std::string_view dtype : dtypes) {
    json.append("\"").append(dtype).append("\",");
  }
  json.back() = ']';
  for (std::string_view entry : entries) json.append(", ").append(entry);
  return json.append(R"(, "max_elements": 16384})").c_str();
}

// Calls visit with a value of the type that tensor stores.
template <typename Visit>
auto WithStorage(const DLTensor& tensor, Visit visit) {
  if (tensor.dtype.code == kDLBfloat) return visit(BFloat16());
  return tensor.dtype.bits == 16 ? visit(Half()) : visit(0.0f);
}

inline Shape ShapeOf(const Call& call, size_t input) {
  return call.In<float>(input).shape;
}

inline Floats Load(const Call& call, size_t input) {
  return WithStorage(call.raw().inputs[input], [&]<typename T>(T) {
    const auto view = call.In<T>(input);
    return Floats(view.data, view.data + view.size());
  });
}

inline void Store(const Call& call, size_t output, const Floats& values) {
  WithStorage(call.raw().outputs[output], [&]<typename T>(T) {
    std::ranges::transform(values, call.Out<T>(output).data,
                           [](float value) { return static_cast<T>(value); });
  });
}

// Returns value as a forward pass would have saved it.
inline float Saved(const Call& call, float value) {
  return WithStorage(call.raw().inputs[0], [&]<typename T>(T) {
    return static_cast<float>(static_cast<T>(value));
  });
}

// For each element of shape `to`, returns its offset in a dense tensor of shape
// `from` that is broadcast to it.
inline Index BroadcastOffsets(Shape from, Shape to) {
  Index offsets;
  ForEach(to, [&](const Index& index) {
    int64_t offset = 0;
    for (size_t i = 0, j = to.size() - from.size(); i < from.size(); ++i, ++j) {
      offset = offset * from[i] + (from[i] == 1 ? 0 : index[j]);
    }
    offsets.push_back(offset);
  });
  return offsets;
}

inline float Sum(const Floats& values) {
  return std::accumulate(values.begin(), values.end(), 0.0f);
}

inline float Dot(const Floats& a, const Floats& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0f);
}

}  // namespace zoo::gradients

#endif  // ZOO_GRADIENTS_GRADIENT_H_
