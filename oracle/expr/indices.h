// Blocks of flat indices, and where a view sends them.
#ifndef ORACLE_EXPR_INDICES_H_
#define ORACLE_EXPR_INDICES_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "oracle/expr/node.h"

namespace tc {

// Small enough for an expression's blocks to stay in the cache.
inline constexpr int64_t kBlock = 256;

struct Indices {
  static Indices Range(int64_t begin, int64_t count) {
    return {nullptr, begin, count};
  }
  static Indices Listed(const int64_t* list, int64_t count) {
    return {list, 0, count};
  }

  int64_t operator[](int64_t i) const { return list ? list[i] : begin + i; }

  const int64_t* list;
  int64_t begin;
  int64_t count;
};

// The values of a map's arguments, a block after a block. Of one that is the
// same throughout, only a vector's worth need be there.
template <typename Value>
struct BlocksOfArguments {
  bool is_uniform(size_t argument) const {
    return (uniform >> argument & 1) != 0;
  }
  const Value* at(size_t argument, int64_t i) const {
    return blocks + argument * count + (is_uniform(argument) ? 0 : i);
  }

  const Value* blocks;
  int64_t count;
  uint32_t uniform;  // A bit for each.
};

// The sources as a range, if they are one, or all one element.
std::optional<Indices> RunThroughView(const std::vector<ViewAxis>& view,
                                      const Indices& indices);

// Returns false if some sources are outside, and so negative.
bool MapThroughView(const std::vector<ViewAxis>& view, const Indices& indices,
                    int64_t* sources);

}  // namespace tc

#endif  // ORACLE_EXPR_INDICES_H_
