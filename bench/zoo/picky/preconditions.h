// The checks with which a picky kernel holds its caller to its contract. Each
// aborts with a message, so that a case outside the contract shows as a crash.
#ifndef ZOO_PICKY_PRECONDITIONS_H_
#define ZOO_PICKY_PRECONDITIONS_H_

#include <tensorcheck/plugin.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "kit.h"

namespace zoo {

inline constexpr DLDataType kF16 = {kDLFloat, 16, 1};
inline constexpr DLDataType kBf16 = {kDLBfloat, 16, 1};
inline constexpr DLDataType kF32 = {kDLFloat, 32, 1};

struct TensorSpec {
  const char* name;
  DLDataType dtype;
  // The axes from outermost to innermost in memory. Its length is the rank.
  Index order;
};

// What a contract says of all the tensors of a call.
struct Signature {
  std::vector<TensorSpec> inputs;
  TensorSpec output;
  int64_t max_elements = 1 << 20;
  bool may_be_empty = false;
};

void Require(bool holds, const char* subject, const char* expectation);

// Requires each tensor to match its spec exactly, to be on the CPU and 256-byte
// aligned, and the output to share no memory with an input.
void RequireSignature(const Call& call, const Signature& signature);

template <typename T>
void RequireShape(const char* name, const View<T>& view, const Index& shape) {
  Require(std::ranges::equal(view.shape, shape), name,
          "have a shape that fits the other tensors");
}

// Requires allowed(|value|) of each value of a tensor without gaps.
template <typename T, typename Predicate>
void RequireMagnitudes(const char* name, const View<const T>& view,
                       const char* expectation, Predicate allowed) {
  const bool holds = std::all_of(
      view.data, view.data + view.size(),
      [&](T value) { return allowed(std::abs(static_cast<float>(value))); });
  Require(holds, name, expectation);
}

}  // namespace zoo

#endif  // ZOO_PICKY_PRECONDITIONS_H_
