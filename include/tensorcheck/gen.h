// Generators of shapes, attributes, layouts and values.
//
// A generator is a plain function whose first parameter is a Choices. Write
// your own by calling these, and run any of them with Sample, or in RapidCheck
// through AsGen in <tensorcheck/rapidcheck.h>. Those that take a contract obey
// it, and throw Error if nothing can; its `dtypes` may be left out.
#ifndef TENSORCHECK_GEN_H_
#define TENSORCHECK_GEN_H_

#include <tensorcheck/contract.h>
#include <tensorcheck/tensor.h>

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

namespace tc {

class Choices;

namespace gen {

// From least to most, ends included. It shrinks toward least.
int64_t Integer(Choices& choices, int64_t least, int64_t most);

// Rank 0 to 8, with empty dims, dims of 1, and dims beside powers of two.
Shape AnyShape(Choices& choices, const Contract& contract);

// count shapes that broadcast with each other as in NumPy.
std::vector<Shape> BroadcastableShapes(Choices& choices, int count,
                                       const Contract& contract);

// From 0 to rank - 1.
int64_t Axis(Choices& choices, int rank);
// Sorted and distinct. There may be none.
std::vector<int64_t> Axes(Choices& choices, int rank);
std::vector<int64_t> Permutation(Choices& choices, int rank);

// One entry an axis, by Python's rules: bounds may be negative or past the end.
struct Slice {
  std::vector<int64_t> begin;
  std::vector<int64_t> end;
  std::vector<int64_t> step;
  Shape output;
};
Slice SliceOf(Choices& choices, const Shape& shape, const Contract& contract);

enum class WindowKind { kConv, kMaxPool, kAvgPool };

// The shapes and attributes of a `conv`, a `max_pool` or an `avg_pool`.
struct WindowedDims {
  Shape input;    // [n, c, spatial...]
  Shape weights;  // [o, c / groups, window...], or empty for a pool.
  Shape output;
  std::vector<int64_t> window;
  std::vector<int64_t> strides;
  std::vector<int64_t> dilations;
  std::string padding;  // The pads are filled in to match it.
  std::vector<int64_t> pads_begin;
  std::vector<int64_t> pads_end;
  int64_t groups = 1;
  bool ceil_mode = false;
};
WindowedDims Windows(Choices& choices, WindowKind kind,
                     const Contract& contract);

// These four read what the contract's `tensors` says under "x".

// One of the contract's `layouts` for an input, or the plain one.
Layout LayoutOf(Choices& choices, const Shape& shape, const Contract& contract);

// A tensor of rank 0 with a zero, a limit, a subnormal, a NaN or the like.
Tensor EdgeValue(Choices& choices, DType dtype, const Contract& contract);

// A dense tensor with one of the fills that kernels are checked with.
Tensor Values(Choices& choices, DType dtype, const Shape& shape,
              const Contract& contract);

// Finite, and no two equal. Throws if the dtype has too few such values.
Tensor UniqueValues(Choices& choices, DType dtype, const Shape& shape,
                    const Contract& contract);

std::ostream& operator<<(std::ostream& out, const Slice& slice);
std::ostream& operator<<(std::ostream& out, const WindowedDims& dims);

}  // namespace gen

// Not for direct use: it may change in any release.
namespace internal {

// The choices that one run of a generator made.
struct Record;
using RecordPointer = std::shared_ptr<const Record>;
using Generate = std::function<void(Choices&)>;

RecordPointer RunAtRandom(uint64_t seed, int64_t size,
                          const Generate& generate);
void RunAgain(const Record& record, const Generate& generate);
// Gives the next simpler record at each call, and then null.
std::function<RecordPointer()> Shrinks(RecordPointer record, Generate generate);

}  // namespace internal

// Calls generator(choices, arguments...) with choices that follow from the
// seed, and that aim at tensors of up to size elements.
template <typename Generator, typename... Arguments>
auto Sample(uint64_t seed, int64_t size, Generator generator,
            const Arguments&... arguments) {
  std::optional<std::invoke_result_t<Generator, Choices&, const Arguments&...>>
      value;
  internal::RunAtRandom(seed, size, [&](Choices& choices) {
    value.emplace(generator(choices, arguments...));
  });
  return *std::move(value);
}

}  // namespace tc

#endif  // TENSORCHECK_GEN_H_
