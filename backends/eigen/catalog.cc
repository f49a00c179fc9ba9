#include "backends/eigen/catalog.h"

#include <string>
#include <utility>

namespace tc::eigen {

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
  std::string name = "eigen." + std::string(op);
  if (!variant.empty()) name.append(".").append(variant);
  kernels_.Add(
      std::move(name), std::string(op),
      R"({"dtypes": [)" + dtypes + "], " + std::string(json) + "}",
      [overloads = std::move(overloads), typed_input](const Call& call) {
        if (!call.has_outputs()) throw InvalidArgument("there is no output");
        // Tensor evaluators assert that the extents they divide by are
        // positive, so their caller must stop when there is nothing to write.
        if (View<void>(call.raw().outputs[0]).size() == 0) return;
        const DLDataType dtype = call.raw().inputs[typed_input].dtype;
        for (const Overload& overload : overloads) {
          if (overload.dtype.Matches(dtype)) return overload.run(call);
        }
        throw Unsupported("the dtype is outside the contract");
      });
}

}  // namespace tc::eigen
