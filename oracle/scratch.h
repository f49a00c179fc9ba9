// Blocks of values that are used again instead of being allocated.
#ifndef ORACLE_SCRATCH_H_
#define ORACLE_SCRATCH_H_

#include <cstdint>
#include <deque>
#include <vector>

namespace tc {

template <typename T>
struct ScratchStack {
  std::deque<std::vector<T>> blocks;
  size_t depth = 0;
};

// The next block of a stack, for as long as this lives.
template <typename T>
class Scratch {
 public:
  Scratch(ScratchStack<T>& stack, int64_t count) : stack_(stack) {
    if (stack.depth == stack.blocks.size()) stack.blocks.emplace_back();
    std::vector<T>& block = stack.blocks[stack.depth++];
    if (std::ssize(block) < count) block.resize(count);
    data = block.data();
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() { --stack_.depth; }

  T* data;

 private:
  ScratchStack<T>& stack_;
};

}  // namespace tc

#endif  // ORACLE_SCRATCH_H_
