// What the zoo's kernels are written with: typed views of a call's tensors,
// its attributes, and registration. It needs only the plug-in headers.
#ifndef ZOO_KIT_H_
#define ZOO_KIT_H_

#include <tensorcheck/kernel_list.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace zoo {

using Index = std::vector<int64_t>;

// Calls visit(index) for each index of shape, in row-major order.
template <typename Visit>
void ForEach(std::span<const int64_t> shape, Visit visit) {
  for (int64_t extent : shape) {
    if (extent == 0) return;
  }
  Index index(shape.size(), 0);
  while (true) {
    visit(static_cast<const Index&>(index));
    size_t axis = shape.size();
    while (axis > 0 && ++index[axis - 1] == shape[axis - 1]) index[--axis] = 0;
    if (axis == 0) return;
  }
}

template <typename T>
struct View {
  T* data;
  std::span<const int64_t> shape;
  std::span<const int64_t> strides;

  explicit View(const DLTensor& tensor)
      : data(static_cast<T*>(tensor.data)),
        shape(tensor.shape, tensor.ndim),
        strides(tensor.strides, tensor.ndim) {}

  int rank() const { return static_cast<int>(shape.size()); }

  int64_t size() const {
    int64_t count = 1;
    for (int64_t extent : shape) count *= extent;
    return count;
  }

  // The element at index, which broadcasts: it may have more axes in front,
  // and an axis of extent 1 ignores its coordinate.
  T& operator[](const Index& index) const {
    const size_t skipped = index.size() - shape.size();
    int64_t offset = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (shape[axis] != 1) offset += index[skipped + axis] * strides[axis];
    }
    return data[offset];
  }
};

class Call {
 public:
  explicit Call(const tc_call& call) : call_(call) {}

  const tc_call& raw() const { return call_; }
  size_t input_count() const { return call_.input_count; }

  template <typename T>
  View<const T> In(size_t i) const {
    return View<const T>(call_.inputs[i]);
  }
  template <typename T>
  View<T> Out(size_t i = 0) const {
    return View<T>(call_.outputs[i]);
  }

  int64_t Int(const char* name) const { return Attr(name).ints[0]; }
  double Real(const char* name) const { return Attr(name).reals[0]; }
  std::string_view Text(const char* name) const { return Attr(name).text; }
  std::span<const int64_t> Ints(const char* name) const {
    return {Attr(name).ints, Attr(name).count};
  }

 private:
  const tc_attr& Attr(const char* name) const {
    for (const tc_attr& attr : std::span(call_.attrs, call_.attr_count)) {
      if (std::strcmp(attr.name, name) == 0) return attr;
    }
    std::abort();  // The ABI promises every attribute of the op.
  }

  const tc_call& call_;
};

using Body = void (*)(const Call&);

// Hidden, or the loader would give one list to every plug-in that uses this.
__attribute__((visibility("hidden"))) inline tc::KernelList& Kernels() {
  static tc::KernelList kernels;
  return kernels;
}

inline bool Add(std::string name, const char* op, const char* contract,
                Body body) {
  Kernels().Add(std::move(name), op, contract,
                [body](const tc::Call& call) { body(Call(call.raw())); });
  return true;
}

}  // namespace zoo

// Registers Kernel<true> as bug.NAME, and Kernel<false>, the same kernel with
// its fault mended, as fixed.NAME.
// NOLINTBEGIN(bugprone-macro-parentheses): a template's name takes none.
#define ZOO_BUG(NAME, Kernel, op, contract)                    \
  const bool kBug_##NAME =                                     \
      ::zoo::Add("bug." #NAME, op, contract, &Kernel<true>) && \
      ::zoo::Add("fixed." #NAME, op, contract, &Kernel<false>)
// NOLINTEND(bugprone-macro-parentheses)

// Registers a right kernel whose rounding differs from the textbook's.
#define ZOO_HONEST(NAME, Kernel, op, contract) \
  const bool kHonest_##NAME =                  \
      ::zoo::Add("honest." #NAME, op, contract, &(Kernel))

#endif  // ZOO_KIT_H_
