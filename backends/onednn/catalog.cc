#include "backends/onednn/catalog.h"

// From the OpenMP runtime that oneDNN was linked with, if any.
extern "C" __attribute__((weak)) void omp_set_num_threads(int count);

namespace tc::onednn {
namespace {

std::string ValueLimits(const std::vector<std::string>& unbounded) {
  if (unbounded.empty()) return R"("values": "finite")";
  std::string ranges;
  for (const std::string& input : unbounded) {
    ranges += (ranges.empty() ? "\"" : ", \"") + input;
    ranges += R"(": {"range": ["-inf", "inf"]})";
  }
  return R"("tensors": {)" + ranges + "}";
}

std::string ContractOf(const Terms& terms) {
  std::string json = R"({"dtypes": [)" + terms.dtypes + "], ";
  json += ValueLimits(terms.unbounded) + R"(, "layouts": ["unaligned")";
  json += terms.in_place ? R"(, "in_place"])" : "]";
  if (!terms.empty) json += R"(, "empty": false)";
  if (!terms.json.empty()) json += ", " + terms.json;
  return json + "}";
}

}  // namespace

void Catalog::Add(const std::string& op, const Body& body, const Terms& terms) {
  const std::string name =
      "onednn." + op + (terms.variant.empty() ? "" : "." + terms.variant);
  const std::string contract = ContractOf(terms);
  const auto add = [&](const char* suffix, Layout layout) {
    kernels_.Add(name + suffix, op, contract, [body, layout](const Call& call) {
      if (!call.has_outputs()) throw InvalidArgument("there is no output");
      // A team of threads would not outlive a fork, and workers fill the cores.
      if (omp_set_num_threads != nullptr) omp_set_num_threads(1);
      body(Job(call.raw(), layout));
    });
  };
  add("", Layout::kPlain);
  if (terms.every_layout) {
    add(".nhwc", Layout::kChannelsLast);
    add(".blocked", Layout::kBlocked);
  }
  if (!terms.bf16 || !HasAvx512()) return;
  Terms narrow = terms;
  narrow.bf16 = false;
  narrow.dtypes = R"("bf16")";
  narrow.variant = "bf16";
  // The processor's bf16 instructions always do.
  narrow.json += terms.json.empty() ? "" : ", ";
  narrow.json += R"("subnormals": "flush")";
  Add(op, body, narrow);
}

}  // namespace tc::onednn
