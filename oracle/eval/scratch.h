// Blocks of values that are used again instead of being allocated.
#ifndef ORACLE_EVAL_SCRATCH_H_
#define ORACLE_EVAL_SCRATCH_H_

#include <cstdint>
#include <vector>

namespace tc {

// The next block of this thread's stack, for as long as this lives.
template <typename T>
class Scratch {
 public:
  explicit Scratch(int64_t count) : stack_(OwnStack()) {
    if (stack_.depth == stack_.blocks.size()) stack_.blocks.emplace_back();
    std::vector<T>& block = stack_.blocks[stack_.depth++];
    if (std::ssize(block) < count) block.resize(count);
    data = block.data();
  }
  Scratch(const Scratch&) = delete;
  ~Scratch() { --stack_.depth; }

  T* data;

 private:
  struct Stack {
    std::vector<std::vector<T>> blocks;
    size_t depth = 0;
  };

  static Stack& OwnStack() {
    thread_local Stack stack;
    return stack;
  }

  Stack& stack_;
};

}  // namespace tc

#endif  // ORACLE_EVAL_SCRATCH_H_
