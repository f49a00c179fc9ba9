// CLBlast's routines on vectors: level 1 of BLAS, and its additions to that.
#include <complex>
#include <cstddef>
#include <stdexcept>
#include <string>

#include "../catalog.h"
#include "operand.h"

namespace tc_opencl {
namespace {

void CopyElement(const tc::Call& call, const Operand& to, cl_mem from,
                 size_t byte_offset) {
  const size_t bytes = to.element_bytes();
  tc::opencl::Check(
      clEnqueueCopyBuffer(tc::opencl::QueueOf(call), from, to.memory(),
                          byte_offset, to.offset() * bytes, bytes, 0, nullptr,
                          nullptr),
      "clEnqueueCopyBuffer");
}

constexpr auto kCopy = []<typename T>(const tc::Call& call) {
  const Operand x = Input(call, 0), y = Output(call);
  Submission to(call);
  to.Check(clblast::Copy<T>(x.extent(0), x.memory(), x.offset(), x.step(0),
                            y.memory(), y.offset(), y.step(0), to.queue(),
                            to.event()));
};

template <typename T>
void Negate(const tc::Call& call, const Operand& y) {
  Submission to(call);
  to.Check(clblast::Scal<T>(y.size(), T(-1), y.memory(), y.offset(),
                            y.size() == 1 ? 1 : y.step(0), to.queue(),
                            to.event()));
}

constexpr auto kScal = []<typename T>(const tc::Call& call) {
  const Operand y = Output(call);
  CopyInto(call, y, Input(call, 0));
  Negate<T>(call, y);
};

constexpr auto kAxpy = []<typename T>(const tc::Call& call) {
  const Operand b = Input(call, 1), y = Output(call);
  CopyInto(call, y, Input(call, 0));
  Submission to(call);
  to.Check(clblast::Axpy<T>(y.extent(0), T(-1), b.memory(), b.offset(),
                            b.step(0), y.memory(), y.offset(), y.step(0),
                            to.queue(), to.event()));
};

constexpr auto kHad = []<typename T>(const tc::Call& call) {
  const Operand a = Input(call, 0), b = Input(call, 1), y = Output(call);
  // It is no part of BLAS, so it does not promise that a beta of 0 ignores y.
  Clear(call, y);
  Submission to(call);
  to.Check(clblast::Had<T>(y.extent(0), T(1), a.memory(), a.offset(), a.step(0),
                           b.memory(), b.offset(), b.step(0), T(0), y.memory(),
                           y.offset(), y.step(0), to.queue(), to.event()));
};

constexpr auto kDot = []<typename T>(const tc::Call& call) {
  const Operand a = Input(call, 0), b = Input(call, 1), y = Output(call);
  const auto dot = [] {
    if constexpr (kIsComplex<T>) {
      return clblast::Dotu<T>;
    } else {
      return clblast::Dot<T>;
    }
  }();
  Submission to(call);
  to.Check(dot(a.extent(0), y.memory(), y.offset(), a.memory(), a.offset(),
               a.step(0), b.memory(), b.offset(), b.step(0), to.queue(),
               to.event()));
};

// The form of every routine that reduces one vector.
using Reduction = clblast::StatusCode(size_t, cl_mem, size_t, cl_mem, size_t,
                                      size_t, cl_command_queue*, cl_event*);

void Reduce(const tc::Call& call, Reduction* routine, cl_mem result,
            size_t offset) {
  const Operand x = Input(call, 0);
  Submission to(call);
  to.Check(routine(x.extent(0), result, offset, x.memory(), x.offset(),
                   x.step(0), to.queue(), to.event()));
}

constexpr auto kSum = []<typename T>(const tc::Call& call) {
  const Operand y = Output(call);
  Reduce(call, clblast::Sum<T>, y.memory(), y.offset());
};

// On values of at most 0, the sum is minus that of the magnitudes.
constexpr auto kAsum = []<typename T>(const tc::Call& call) {
  const Operand y = Output(call);
  Reduce(call, clblast::Asum<T>, y.memory(), y.offset());
  Negate<T>(call, y);
};

// The result has the data's type, so for complex data it is twice too wide.
constexpr auto kNrm2 = []<typename T>(const tc::Call& call) {
  const auto norm = tc::opencl::PlaceOf<T>(call.WorkspaceBuffer(sizeof(T)));
  Reduce(call, clblast::Nrm2<T>, norm.buffer, norm.offset);
  CopyElement(call, Output(call), norm.buffer, norm.offset * sizeof(T));
};

// CLBlast may give the index of any of equals, so the element is what is
// judged.
void TakeChosen(const tc::Call& call, Reduction* choose) {
  const tc_buffer room = call.WorkspaceBuffer(sizeof(cl_uint));
  const auto place = tc::opencl::PlaceOf<cl_uint>(room);
  Reduce(call, choose, place.buffer, place.offset);
  cl_uint index = 0;
  tc::opencl::Check(clEnqueueReadBuffer(tc::opencl::QueueOf(call), place.buffer,
                                        CL_TRUE, room.offset, sizeof(index),
                                        &index, 0, nullptr, nullptr),
                    "clEnqueueReadBuffer");
  const Operand x = Input(call, 0);
  if (index >= x.extent(0)) {
    throw std::out_of_range("it gave the index " + std::to_string(index) +
                            " in a vector of " + std::to_string(x.extent(0)));
  }
  CopyElement(call, Output(call), x.memory(),
              (x.offset() + index * x.step(0)) * x.element_bytes());
}

constexpr auto kMax = []<typename T>(const tc::Call& call) {
  TakeChosen(call, clblast::Max<T>);
};
constexpr auto kMin = []<typename T>(const tc::Call& call) {
  TakeChosen(call, clblast::Min<T>);
};
constexpr auto kAmax = []<typename T>(const tc::Call& call) {
  TakeChosen(call, clblast::Amax<T>);
};
constexpr auto kAmin = []<typename T>(const tc::Call& call) {
  TakeChosen(call, clblast::Amin<T>);
};

}  // namespace

void AddVectorRoutines(tc::KernelList& kernels) {
  const std::string vectors = R"("rank": 1, "broadcast": false,
      "layouts": ["strided", "strided_output", "unaligned"])";
  Add(kernels, "clblast.copy", "copy", kRealOrComplex + vectors,
      RealOrComplex(kCopy));
  Add(kernels, "clblast.scal", "negative", kRealOrComplex + vectors,
      RealOrComplex(kScal));
  Add(kernels, "clblast.axpy", "subtract", kRealOrComplex + vectors,
      RealOrComplex(kAxpy));
  Add(kernels, "clblast.had", "multiply", kRealOrComplex + vectors,
      RealOrComplex(kHad));
  Add(kernels, "clblast.dot", "tensordot",
      kRealOrComplex + vectors +
          R"(, "attrs": {"axes_a": [[0]], "axes_b": [[0]]},
          "tensors": {"b": {"order": [0]}})",
      RealOrComplex(kDot));

  const std::string reduced = vectors + R"(, "attrs": {"axes": [[0]]})";
  Add(kernels, "clblast.sum", "sum", kRealOrComplex + reduced,
      RealOrComplex(kSum));
  // OpenCL allows sqrt an error of 3 ulps.
  Add(kernels, "clblast.nrm2", "norm",
      kRealOrComplex + reduced + R"(, "ulps": 3)", RealOrComplex(kNrm2));

  // BLAS does not say which index a NaN gives.
  const std::string numbers =
      R"(, "tensors": {"x": {"range": ["-inf", "inf"]}})";
  // No op takes magnitudes, so their routines get values of at most 0.
  const std::string negatives = R"(, "tensors": {"x": {"range": ["-inf", 0]}})";
  Add(kernels, "clblast.asum", "sum", kReal + reduced + negatives, Real(kAsum));

  // These four share one kernel, which in CLBlast 1.5 is wrong at almost every
  // offset and increment. That fault is held apart, or its marks would be
  // endless and would hide the others.
  const std::string dense = kReal + R"("rank": 1, "attrs": {"axes": [[0]]})";
  Add(kernels, "clblast.max", "max", dense + numbers, Real(kMax));
  Add(kernels, "clblast.min", "min", dense + numbers, Real(kMin));
  Add(kernels, "clblast.amax", "min", dense + negatives, Real(kAmax));
  Add(kernels, "clblast.amin", "max", dense + negatives, Real(kAmin));
  Add(kernels, "clblast.amax.strided", "min",
      kReal + reduced + negatives + R"(, "max_elements": 2)", Real(kAmax));
}

}  // namespace tc_opencl
