// A call's tensors as CLBlast takes them.
#ifndef TENSORCHECK_BACKENDS_OPENCL_CLBLAST_OPERAND_H_
#define TENSORCHECK_BACKENDS_OPENCL_CLBLAST_OPERAND_H_

#include <tensorcheck/opencl.h>

#include <clblast.h>

#include <complex>
#include <cstddef>
#include <string>
#include <type_traits>

namespace tc_opencl {

// CLBlast refuses an extent of 0, and says so in its manual.
inline const std::string kReal =
    R"("empty": false, "dtypes": ["f32", "f64"], )";
inline const std::string kComplex =
    R"("empty": false, "dtypes": ["c64", "c128"], )";
inline const std::string kRealOrComplex =
    R"("empty": false, "dtypes": ["f32", "f64", "c64", "c128"], )";

// A tensor in a sub-buffer that starts as near to it as the device allows. So
// an aligned one has an offset of 0, which CLBlast's fastest kernels need.
class Operand : public tc::View<void> {
 public:
  Operand(const tc::Call& call, const DLTensor& tensor);

  cl_mem memory() const { return memory_.get(); }
  size_t offset() const { return offset_; }
  size_t element_bytes() const { return element_bytes_; }
  size_t extent(int axis) const { return dim(axis); }
  // The stride, or `least` on an axis of one element, which may have any.
  size_t step(int axis, size_t least = 1) const {
    return dim(axis) == 1 ? least : stride(axis);
  }
  // The leading dimension.
  size_t leading(clblast::Layout layout = clblast::Layout::kRowMajor) const {
    return layout == clblast::Layout::kRowMajor ? step(-2, extent(-1))
                                                : step(-1, extent(-2));
  }

 private:
  tc::opencl::Owned<cl_mem> memory_;
  size_t offset_;
  size_t element_bytes_;
};

inline Operand Input(const tc::Call& call, size_t i) {
  return {call, call.raw().inputs[i]};
}
inline Operand Output(const tc::Call& call) {
  return {call, call.raw().outputs[0]};
}

// These two take a vector, or a matrix whose rows are dense. They use none of
// CLBlast, so a finding is of one routine.
void CopyInto(const tc::Call& call, const Operand& to, const Operand& from);
void Clear(const tc::Call& call, const Operand& tensor);

// Stands for the last two arguments of a routine, and takes its status.
class Submission {
 public:
  explicit Submission(const tc::Call& call)
      : queue_(tc::opencl::QueueOf(call)) {}

  cl_command_queue* queue() { return &queue_; }
  cl_event* event() { return &event_; }
  void Check(clblast::StatusCode status);

 private:
  cl_command_queue queue_;
  cl_event event_ = nullptr;
};

// Each makes a kernel of a routine: a lambda with the element type as its
// template parameter.
template <typename Narrow, typename Wide, typename Routine>
auto ByWidth(Routine routine) {
  return [routine](const tc::Call& call) {
    if (call.raw().inputs[0].dtype.bits == 8 * sizeof(Narrow)) {
      routine.template operator()<Narrow>(call);
    } else {
      routine.template operator()<Wide>(call);
    }
  };
}
template <typename Routine>
auto Real(Routine routine) {
  return ByWidth<float, double>(routine);
}
template <typename Routine>
auto Complex(Routine routine) {
  return ByWidth<std::complex<float>, std::complex<double>>(routine);
}
template <typename Routine>
auto RealOrComplex(Routine routine) {
  return [routine](const tc::Call& call) {
    if (call.raw().inputs[0].dtype.code == kDLComplex) {
      Complex(routine)(call);
    } else {
      Real(routine)(call);
    }
  };
}

template <typename T>
inline constexpr bool kIsComplex = !std::is_floating_point_v<T>;

}  // namespace tc_opencl

#endif  // TENSORCHECK_BACKENDS_OPENCL_CLBLAST_OPERAND_H_
