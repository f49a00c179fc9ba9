// CLBlast's routines on the windows of images.
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "../catalog.h"
#include "operand.h"

namespace tc_opencl {
namespace {

// Calls a routine with the arguments that all three start with, then the rest.
template <typename Routine, typename... Rest>
void Slide(const tc::Call& call, Routine routine, const Operand& images,
           std::span<const int64_t> window, Rest... rest) {
  const auto pads = call.Ints("pads_begin");
  const auto strides = call.Ints("strides");
  const auto dilations = call.Ints("dilations");
  Submission to(call);
  to.Check(routine(clblast::KernelMode::kCrossCorrelation, images.extent(1),
                   images.extent(2), images.extent(3), window[0], window[1],
                   pads[0], pads[1], strides[0], strides[1], dilations[0],
                   dilations[1], rest..., to.queue(), to.event()));
}

constexpr auto kConvgemm = []<typename T>(const tc::Call& call) {
  const Operand x = Input(call, 0), w = Input(call, 1), y = Output(call);
  Slide(call, clblast::Convgemm<T>, x, w.shape().subspan(2), w.extent(0),
        x.extent(0), x.memory(), x.offset(), w.memory(), w.offset(), y.memory(),
        y.offset());
};

constexpr auto kIm2col = []<typename T>(const tc::Call& call) {
  const Operand x = Input(call, 0), y = Output(call);
  Slide(call, clblast::Im2col<T>, x, call.Ints("window"), x.memory(),
        x.offset(), y.memory(), y.offset());
};

constexpr auto kCol2im = []<typename T>(const tc::Call& call) {
  const Operand columns = Input(call, 1), image = Output(call);
  const T zero = 0;  // It adds to what is there.
  tc::opencl::Check(
      clEnqueueFillBuffer(tc::opencl::QueueOf(call), image.memory(), &zero,
                          sizeof(T), image.offset() * sizeof(T),
                          image.size() * sizeof(T), 0, nullptr, nullptr),
      "clEnqueueFillBuffer");
  Slide(call, clblast::Col2im<T>, image, call.Ints("window"), columns.memory(),
        columns.offset(), image.memory(), image.offset());
};

// CLBlast pads both ends alike, which a contract can say only of given pads.
std::string Windows(const std::string& pads, const std::string& attrs) {
  return kReal + R"("rank": 4, "layouts": ["unaligned"], "attrs": {)" + attrs +
         R"(, "padding": "explicit", "pads_begin": [)" + pads +
         R"(], "pads_end": [)" + pads + "]}";
}

}  // namespace

void AddWindowRoutines(tc::KernelList& kernels) {
  for (const bool is_padded : {false, true}) {
    const std::string suffix = is_padded ? ".padded" : "";
    const std::string pads = is_padded ? "[1, 2]" : "[0, 0]";
    Add(kernels, "clblast.convgemm" + suffix, "conv",
        Windows(pads, R"("groups": 1)"), Real(kConvgemm));
    const std::string one_image =
        Windows(pads, R"("ceil_mode": false)") + R"(, "dims": {"n": 1})";
    Add(kernels, "clblast.im2col" + suffix, "im2col", one_image, Real(kIm2col));
    Add(kernels, "clblast.col2im" + suffix, "im2col.vjp", one_image,
        Real(kCol2im));
  }
}

}  // namespace tc_opencl
