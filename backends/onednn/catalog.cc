#include "backends/onednn/catalog.h"

#include <cstdio>
#include <exception>
#include <utility>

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
  AddKernel({name, op, contract, body, Layout::kPlain});
  if (terms.every_layout) {
    AddKernel({name + ".nhwc", op, contract, body, Layout::kChannelsLast});
    AddKernel({name + ".blocked", op, contract, body, Layout::kBlocked});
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

const tc_kernel* Catalog::At(size_t index) const {
  return index < kernels_.size() ? &kernels_[index].entry : nullptr;
}

tc_status Catalog::Dispatch(const tc_call* call, void* user) {
  const Kernel& kernel = *static_cast<const Kernel*>(user);
  const auto fail = [call](tc_status status, const std::exception& error) {
    std::snprintf(call->message, call->message_size, "%s", error.what());
    return status;
  };
  if (call->output_count == 0) return TC_INVALID_ARGUMENT;
  // A team of threads would not outlive a fork, and workers fill the cores.
  if (omp_set_num_threads != nullptr) omp_set_num_threads(1);
  try {
    kernel.body(Job(*call, kernel.layout));
    return TC_OK;
  } catch (const Unsupported& error) {
    return fail(TC_UNSUPPORTED, error);
  } catch (const std::exception& error) {
    return fail(TC_ERROR, error);
  }
}

void Catalog::AddKernel(Kernel kernel) {
  Kernel& kept = kernels_.emplace_back(std::move(kernel));
  kept.entry = {.struct_size = sizeof(tc_kernel),
                .name = kept.name.c_str(),
                .op = kept.op.c_str(),
                .contract = kept.contract.c_str(),
                .run = &Dispatch,
                .user = &kept};
}

}  // namespace tc::onednn
