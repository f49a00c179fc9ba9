// CLBlast's routines on matrices: levels 2 and 3 of BLAS, and batches of them.
#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include "../catalog.h"
#include "operand.h"

namespace tc_opencl {
namespace {

using clblast::Layout;
using clblast::Transpose;

// The operands and extents of a gemm or a matmul.
struct Product {
  explicit Product(const tc::Call& call)
      : a(Input(call, 0)),
        b(Input(call, 1)),
        y(Output(call)),
        a_form(call.Int("transpose_a") ? Transpose::kYes : Transpose::kNo),
        b_form(call.Int("transpose_b") ? Transpose::kYes : Transpose::kNo),
        m(y.extent(-2)),
        n(y.extent(-1)),
        k(a.extent(a_form == Transpose::kYes ? -2 : -1)) {}

  Operand a, b, y;
  Transpose a_form, b_form;
  size_t m, n, k;
};

// The op gemm has alpha, beta and c, and matmul has none. BLAS keeps c in y.
template <typename T>
struct Scaling {
  Scaling(const tc::Call& call, const Operand& y) {
    if (call.raw().input_count < 3) return;
    alpha = static_cast<T>(call.Real("alpha"));
    beta = static_cast<T>(call.Real("beta"));
    CopyInto(call, y, Input(call, 2));
  }

  T alpha = 1;
  T beta = 0;
};

template <typename T>
void Gemm(const tc::Call& call, Layout layout) {
  const Product p(call);
  const Scaling<T> by(call, p.y);
  Submission to(call);
  size_t bytes = 0;
  to.Check(clblast::GemmTempBufferSize<T>(
      layout, p.a_form, p.b_form, p.m, p.n, p.k, p.a.offset(),
      p.a.leading(layout), p.b.offset(), p.b.leading(layout), p.y.offset(),
      p.y.leading(layout), to.queue(), bytes));
  // So its padded copies are guarded and poisoned too.
  const tc::opencl::Owned<cl_mem> scratch =
      bytes == 0 ? nullptr : tc::opencl::SubBuffer(call.WorkspaceBuffer(bytes));
  to.Check(clblast::Gemm<T>(
      layout, p.a_form, p.b_form, p.m, p.n, p.k, by.alpha, p.a.memory(),
      p.a.offset(), p.a.leading(layout), p.b.memory(), p.b.offset(),
      p.b.leading(layout), by.beta, p.y.memory(), p.y.offset(),
      p.y.leading(layout), to.queue(), to.event(), scratch.get()));
}

constexpr auto kGemm = []<typename T>(const tc::Call& call) {
  Gemm<T>(call, Layout::kRowMajor);
};
constexpr auto kColumnMajorGemm = []<typename T>(const tc::Call& call) {
  Gemm<T>(call, Layout::kColMajor);
};

// While this lives, small products take the kernel that is meant for extents of
// many hundreds, and that pads its operands first.
class IndirectGemm {
 public:
  explicit IndirectGemm(const tc::Call& call)
      : device_(tc::opencl::DeviceOf(call)) {
    const DLDataType dtype = call.raw().inputs[0].dtype;
    // A precision is its width, or each part's width twice, as in 3232.
    precision_ = static_cast<clblast::Precision>(
        dtype.code == kDLComplex ? dtype.bits / 2 * 101 : dtype.bits);
    Submission to(call);
    to.Check(clblast::RetrieveParameters(device_, kName, precision_, usual_));
    to.Check(clblast::OverrideParameters(device_, kName, precision_,
                                         {{"XGEMM_MIN_INDIRECT_SIZE", 0}}));
  }
  IndirectGemm(const IndirectGemm&) = delete;
  ~IndirectGemm() {
    clblast::OverrideParameters(device_, kName, precision_, usual_);
  }

 private:
  static constexpr const char* kName = "GemmRoutine";

  cl_device_id device_;
  clblast::Precision precision_;
  std::unordered_map<std::string, size_t> usual_;
};

constexpr auto kIndirectGemm = []<typename T>(const tc::Call& call) {
  const IndirectGemm indirect(call);
  Gemm<T>(call, Layout::kRowMajor);
};

// It is 0 for an operand that is broadcast.
size_t BatchStride(const Operand& matrices) { return matrices.step(0, 0); }

constexpr auto kStridedBatchedGemm = []<typename T>(const tc::Call& call) {
  const Product p(call);
  Submission to(call);
  to.Check(clblast::GemmStridedBatched<T>(
      Layout::kRowMajor, p.a_form, p.b_form, p.m, p.n, p.k, T(1), p.a.memory(),
      p.a.offset(), p.a.leading(), BatchStride(p.a), p.b.memory(), p.b.offset(),
      p.b.leading(), BatchStride(p.b), T(0), p.y.memory(), p.y.offset(),
      p.y.leading(), p.y.step(0, p.m * p.y.leading()), p.y.extent(0),
      to.queue(), to.event()));
};

std::vector<size_t> BatchOffsets(const Operand& matrices, size_t count) {
  std::vector<size_t> offsets(count);
  for (size_t i = 0; i < count; ++i)
    offsets[i] = matrices.offset() + i * BatchStride(matrices);
  return offsets;
}

constexpr auto kBatchedGemm = []<typename T>(const tc::Call& call) {
  const Product p(call);
  const size_t count = p.y.extent(0);
  const std::vector<T> alphas(count, T(1)), betas(count, T(0));
  Submission to(call);
  to.Check(clblast::GemmBatched<T>(
      Layout::kRowMajor, p.a_form, p.b_form, p.m, p.n, p.k, alphas.data(),
      p.a.memory(), BatchOffsets(p.a, count).data(), p.a.leading(),
      p.b.memory(), BatchOffsets(p.b, count).data(), p.b.leading(),
      betas.data(), p.y.memory(), BatchOffsets(p.y, count).data(),
      p.y.leading(), count, to.queue(), to.event()));
};

constexpr auto kGemv = []<typename T>(const tc::Call& call) {
  const Product p(call);
  // It reads y even if beta is 0. The real kernel shows that through c, and
  // here it would hide every other fault.
  if constexpr (kIsComplex<T>) Clear(call, p.y);
  const Scaling<T> by(call, p.y);
  Submission to(call);
  to.Check(clblast::Gemv<T>(
      Layout::kRowMajor, p.a_form, p.a.extent(0), p.a.extent(1), by.alpha,
      p.a.memory(), p.a.offset(), p.a.leading(), p.b.memory(), p.b.offset(),
      p.b.step(p.b_form == Transpose::kYes ? 1 : 0), by.beta, p.y.memory(),
      p.y.offset(), p.y.step(0), to.queue(), to.event()));
};

constexpr auto kGer = []<typename T>(const tc::Call& call) {
  const Operand a = Input(call, 0), b = Input(call, 1), y = Output(call);
  const auto ger = [] {
    if constexpr (kIsComplex<T>) {
      return clblast::Geru<T>;
    } else {
      return clblast::Ger<T>;
    }
  }();
  Clear(call, y);
  Submission to(call);
  to.Check(ger(Layout::kRowMajor, a.extent(0), b.extent(0), T(1), a.memory(),
               a.offset(), a.step(0), b.memory(), b.offset(), b.step(0),
               y.memory(), y.offset(), y.leading(), to.queue(), to.event()));
};

constexpr auto kOmatcopy = []<typename T>(const tc::Call& call) {
  const Operand x = Input(call, 0), y = Output(call);
  Submission to(call);
  to.Check(clblast::Omatcopy<T>(
      Layout::kRowMajor,
      call.Ints("perm")[0] == 0 ? Transpose::kNo : Transpose::kYes, x.extent(0),
      x.extent(1), T(1), x.memory(), x.offset(), x.leading(), y.memory(),
      y.offset(), y.leading(), to.queue(), to.event()));
};

// It multiplies by alpha, and a complex 1 does not keep the sign of a zero. So
// it stands for an op that computes, on an x that is stored by columns.
constexpr auto kNegatingOmatcopy = []<typename T>(const tc::Call& call) {
  const Operand x = Input(call, 0), y = Output(call);
  Submission to(call);
  to.Check(clblast::Omatcopy<T>(
      Layout::kRowMajor, Transpose::kYes, x.extent(1), x.extent(0), T(-1),
      x.memory(), x.offset(), x.leading(Layout::kColMajor), y.memory(),
      y.offset(), y.leading(), to.queue(), to.event()));
};

}  // namespace

void AddMatrixRoutines(tc::KernelList& kernels) {
  const std::string padded =
      R"("layouts": ["padded", "padded_output", "unaligned"], )";
  const std::string matrices = padded + R"("rank": 2)";
  const std::string column = matrices + R"(, "dims": {"n": 1})";
  // The op gemm has no complex dtypes.
  Add(kernels, "clblast.gemv", "gemm", kReal + column, Real(kGemv));
  Add(kernels, "clblast.gemv.complex", "matmul", kComplex + column,
      Complex(kGemv));
  Add(kernels, "clblast.ger", "tensordot", kRealOrComplex + R"(
      "layouts": ["strided", "padded_output", "unaligned"], "rank": 1,
      "attrs": {"axes_a": [[]], "axes_b": [[]]},
      "tensors": {"b": {"order": [0]}})",
      RealOrComplex(kGer));
  Add(kernels, "clblast.omatcopy", "transpose", kReal + matrices,
      Real(kOmatcopy));
  Add(kernels, "clblast.omatcopy.complex", "negative",
      kComplex + matrices + R"(, "tensors": {"x": {"order": [1, 0]}})",
      Complex(kNegatingOmatcopy));

  Add(kernels, "clblast.gemm", "gemm", kReal + matrices, Real(kGemm));
  Add(kernels, "clblast.gemm.complex", "matmul", kComplex + matrices,
      Complex(kGemm));
  Add(kernels, "clblast.gemm.column_major", "matmul",
      kRealOrComplex + matrices + R"(, "tensors": {"a": {"order": [1, 0]},
          "b": {"order": [1, 0]}, "out0": {"order": [1, 0]}})",
      RealOrComplex(kColumnMajorGemm));
  Add(kernels, "clblast.gemm.indirect", "gemm", kReal + matrices,
      Real(kIndirectGemm));
  Add(kernels, "clblast.gemm.indirect.complex", "matmul", kComplex + matrices,
      Complex(kIndirectGemm));

  const std::string batches = kRealOrComplex + padded + R"("rank": 3)";
  Add(kernels, "clblast.gemm_batched", "matmul", batches,
      RealOrComplex(kBatchedGemm));
  Add(kernels, "clblast.gemm_strided_batched", "matmul", batches,
      RealOrComplex(kStridedBatchedGemm));
}

}  // namespace tc_opencl
