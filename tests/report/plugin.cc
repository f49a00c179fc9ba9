// Kernels whose faults have one plain cause each.
#include <tensorcheck/call.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <vector>

namespace {

template <typename T, typename Function>
void Each(const tc::Call& call, Function function) {
  const auto x = call.Input<T>(0);
  std::transform(x.data(), x.data() + x.size(), call.Output<T>(0).data(),
                 function);
}

float CutTo(int bits, float x) {
  return std::bit_cast<float>(std::bit_cast<uint32_t>(x) & ~0U << (24 - bits));
}

void Tf32Product(const tc::Call& call) {
  const auto a = call.Input<float>(0);
  const float* b = call.Input<float>(1).data();
  for (int64_t i = 0; i < a.size(); ++i)
    call.Output<float>(0).data()[i] = CutTo(11, a.data()[i]) * CutTo(11, b[i]);
}

void Bf16Sum(const tc::Call& call) {
  const auto x = call.Input<float>(0);
  float total = 0;
  for (int64_t i = 0; i < x.size(); ++i)
    total = CutTo(8, total + CutTo(8, x.data()[i]));
  *call.Output<float>(0).data() = total;
}

void Flushes(const tc::Call& call) {
  Each<float>(call, [](float x) {
    return std::fpclassify(x) == FP_SUBNORMAL ? 0 : std::sqrt(x);
  });
}

void Root(const tc::Call& call) {
  Each<float>(call, [](float x) { return std::sqrt(x); });
}

// Within 6.5 ulps, for x from 1 to 3.
void LooseRoot(const tc::Call& call) {
  Each<float>(call, [](float x) { return std::sqrt(x) + 6 * 0x1p-23F; });
}

void Negates(const tc::Call& call) { Each<float>(call, std::negate()); }

void StopsAt1024(const tc::Call& call) {
  Negates(call);
  const auto y = call.Output<float>(0);
  if (y.size() > 1024) y.data()[1024] = 12345;
}

void NegatesHalves(const tc::Call& call) {
  Each<uint16_t>(call, [](uint16_t x) { return x ^ 0x8000; });
}

// Off by 3 ulps at 1.0205, and by 9 at 1000.5.
void MissesTwoHalves(const tc::Call& call) {
  Each<uint16_t>(call, [](uint16_t x) {
    return (x ^ 0x8000) + (x == 0x3c15 ? 3 : 0) + (x == 0x5a44 ? 9 : 0);
  });
}

void Leaks(const tc::Call& call) {
  const auto slope = static_cast<float>(call.Real("slope"));
  Each<uint16_t>(call, [&](uint16_t x) {
    const auto wide = std::bit_cast<float>(uint32_t{x} << 16);
    return std::isnan(wide)
               ? x
               : std::bit_cast<uint32_t>(wide < 0 ? wide * slope : wide) >> 16;
  });
}

tc_status Complains(const tc_call* call, void* /*user*/) {
  std::snprintf(call->message, call->message_size, "%s",
                "</pre><img src=x onerror=alert(1)> \"&amp; \xff\x1b");
  return TC_ERROR;
}

template <void (*kBody)(const tc::Call&)>
tc_kernel Kernel(const char* name, const char* op, const char* contract) {
  const auto run = [](const tc_call* call, void*) {
    kBody(tc::Call(*call));
    return TC_OK;
  };
  return {sizeof(tc_kernel), name, op, contract, run, nullptr};
}

}  // namespace

const tc_kernel* tensorcheck_kernel_v1(size_t index) {
  constexpr const char* kLine =
      R"({"dtypes": ["f32"], "rank": [1, 1], "max_elements": 4096})";
  constexpr const char* kNearOne =
      R"({"dtypes": ["f32"], "tensors": {"x": {"range": [1, 1.5]}}})";
  static const std::vector<tc_kernel> kernels = {
      Kernel<Tf32Product>(
          "tf32", "multiply",
          R"({"dtypes": ["f32"], "broadcast": false, "values": "moderate"})"),
      Kernel<Bf16Sum>(
          "bf16", "sum",
          R"({"dtypes": ["f32"], "rank": [1, 1], "values": "moderate",
                                         "attrs": {"axes": [[0]]}})"),
      Kernel<Flushes>("flushes", "sqrt", kLine),
      Kernel<LooseRoot>("loose", "sqrt", kNearOne),
      Kernel<Root>("root", "sqrt", kNearOne),
      Kernel<Negates>("dense", "negative",
                      R"({"dtypes": ["f32"], "layouts": ["strided"]})"),
      Kernel<StopsAt1024>("tail", "negative", kLine),
      Kernel<NegatesHalves>("halves", "negative",
                            R"({"dtypes": ["f16", "bf16"]})"),
      Kernel<NegatesHalves>("picky", "negative",
                            R"({"dtypes": ["f16"], "values": "finite",
          "rank": [2, 2], "dims": {"0": {"in": [3]}, "1": {"in": [7]}}})"),
      Kernel<MissesTwoHalves>("misses", "negative", R"({"dtypes": ["f16"]})"),
      Kernel<Leaks>("leaks", "leaky_relu",
                    R"({"dtypes": ["bf16"], "ulps": 1, "values": "moderate",
                                               "attrs": {"slope": [0.5, 0.25]}})"),
      {sizeof(tc_kernel), "<script>document.title='x'</script>", "abs", kLine,
       Complains, nullptr},
  };
  return index < kernels.size() ? &kernels[index] : nullptr;
}
