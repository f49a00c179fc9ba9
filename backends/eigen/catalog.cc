#include "backends/eigen/catalog.h"

#include <cstdio>
#include <exception>
#include <utility>

namespace tc::eigen {

const tc_kernel* Catalog::At(size_t index) const {
  return index < kernels_.size() ? &kernels_[index].entry : nullptr;
}

tc_status Catalog::Dispatch(const tc_call* call, void* user) {
  const Kernel& kernel = *static_cast<const Kernel*>(user);
  if (call->output_count == 0) return TC_INVALID_ARGUMENT;
  // Tensor evaluators assert that the extents they divide by are positive, so
  // it is their caller's job to stop when there is nothing to write.
  if (View<void>(call->outputs[0]).size() == 0) return TC_OK;
  for (const Overload& overload : kernel.overloads) {
    if (!overload.dtype.Matches(call->inputs[kernel.typed_input].dtype)) {
      continue;
    }
    try {
      overload.run(Call(*call));
      return TC_OK;
    } catch (const std::exception& error) {
      std::snprintf(call->message, call->message_size, "%s", error.what());
      return TC_ERROR;
    }
  }
  return TC_UNSUPPORTED;
}

void Catalog::AddOverloads(std::string_view op,
                           std::initializer_list<Overload> overloads,
                           const Terms& terms) {
  std::vector<Overload> ordinary;
  for (const Overload& overload : overloads) {
    const std::string dtype(overload.dtype.name);
    if (terms.has_intermediates && (dtype == "f16" || dtype == "bf16")) {
      AddKernel(op, dtype, {overload},
                std::string(terms.json) + R"(, "accumulate": ")" + dtype + '"',
                terms.typed_input);
    } else {
      ordinary.push_back(overload);
    }
  }
  AddKernel(op, terms.variant, std::move(ordinary), terms.json,
            terms.typed_input);
}

void Catalog::AddKernel(std::string_view op, std::string_view variant,
                        std::vector<Overload> overloads, std::string_view json,
                        size_t typed_input) {
  std::string dtypes;
  for (const Overload& overload : overloads) {
    dtypes.append(dtypes.empty() ? "\"" : ", \"");
    dtypes.append(overload.dtype.name).append("\"");
  }
  Kernel& kernel = kernels_.emplace_back();
  kernel.op = op;
  kernel.name = "eigen." + kernel.op;
  if (!variant.empty()) kernel.name.append(".").append(variant);
  kernel.contract =
      R"({"dtypes": [)" + dtypes + "], " + std::string(json) + "}";
  kernel.overloads = std::move(overloads);
  kernel.typed_input = typed_input;
  kernel.entry = {.struct_size = sizeof(tc_kernel),
                  .name = kernel.name.c_str(),
                  .op = kernel.op.c_str(),
                  .contract = kernel.contract.c_str(),
                  .run = &Dispatch,
                  .user = &kernel};
}

}  // namespace tc::eigen
