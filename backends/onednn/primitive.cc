#include "backends/onednn/primitive.h"

#include <utility>

namespace tc::onednn {
namespace {

// It starts at the first call, so only in a worker.
struct Cpu {
  Cpu() {
    Check(dnnl_engine_create(&engine, dnnl_cpu, 0));
    Check(dnnl_stream_create(&stream, engine, dnnl_stream_default_flags));
  }

  dnnl_engine_t engine = nullptr;
  dnnl_stream_t stream = nullptr;
};

const Cpu& TheCpu() {
  static const Cpu cpu;
  return cpu;
}

Desc WantedBy(const_dnnl_primitive_desc_t plan, int role) {
  return Desc(
      Make(dnnl_memory_desc_clone, dnnl_memory_desc_destroy,
           dnnl_primitive_desc_query_md(plan, dnnl_query_exec_arg_md, role)));
}

void Execute(const Job& job, const_dnnl_primitive_desc_t plan,
             Arguments arguments) {
  const Desc scratchpad = WantedBy(plan, DNNL_ARG_SCRATCHPAD);
  arguments.push_back({DNNL_ARG_SCRATCHPAD, job.Scratch(scratchpad)});
  std::vector<Handle<dnnl_memory>> memories;
  std::vector<dnnl_exec_arg_t> bound;
  for (const auto& [role, tensor] : arguments) {
    // What the primitive does not need, such as a workspace, has no axes.
    if (tensor.rank() == 0) continue;
    memories.push_back(Make(dnnl_memory_create, dnnl_memory_destroy,
                            tensor.desc, TheCpu().engine, tensor.data));
    bound.push_back({role, memories.back().get()});
  }
  const auto code = Make(dnnl_primitive_create, dnnl_primitive_destroy, plan);
  Check(dnnl_primitive_execute(code.get(), TheCpu().stream, std::ssize(bound),
                               bound.data()));
  Check(dnnl_stream_wait(TheCpu().stream));
}

}  // namespace

Handle<dnnl_primitive_attr> DefaultAttributes() {
  auto attributes =
      Make(dnnl_primitive_attr_create, dnnl_primitive_attr_destroy);
  Check(dnnl_primitive_attr_set_scratchpad_mode(attributes.get(),
                                                dnnl_scratchpad_mode_user));
  return attributes;
}

Handle<dnnl_primitive_desc> Primitive::Plan(
    const Op& op, const Primitive* forward,
    const_dnnl_primitive_attr_t attributes) {
  dnnl_primitive_desc_t plan = nullptr;
  Check(op(&plan, TheCpu().engine,
           forward == nullptr ? nullptr : forward->plan_.get(), attributes));
  return {plan, dnnl_primitive_desc_destroy};
}

Desc Primitive::Wants(int role) const { return WantedBy(plan_.get(), role); }

void Primitive::Run(const Job& job, Arguments inputs,
                    const Arguments& outputs) const {
  const auto as_wanted = [&](int role, const Tensor& tensor) {
    const bool fits = dnnl_memory_desc_equal(tensor.desc, Wants(role)) != 0;
    return fits ? tensor : job.Scratch(Wants(role));
  };
  Arguments all = std::move(inputs);
  for (auto& [role, tensor] : all) {
#if DNNL_VERSION_MAJOR >= 3
    // A plan has no descriptor for scales.
    if ((role & DNNL_ARG_ATTR_SCALES) != 0) continue;
#endif
    const Tensor given = std::exchange(tensor, as_wanted(role, tensor));
    // A backward pass may not want the workspace that its forward pass filled.
    if (tensor.rank() > 0 && tensor.data != given.data)
      Reorder(job, given, tensor);
  }
  const size_t first_output = all.size();
  for (const auto& [role, tensor] : outputs) {
    all.push_back({role, as_wanted(role, tensor)});
  }
  Execute(job, plan_.get(), all);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& result = all[first_output + i].tensor;
    if (result.data != outputs[i].tensor.data) {
      Reorder(job, result, outputs[i].tensor);
    }
  }
}

void Reorder(const Job& job, const Tensor& from, const Tensor& to) {
  const auto plan =
      Make(dnnl_reorder_primitive_desc_create, dnnl_primitive_desc_destroy,
           from.desc, TheCpu().engine, to.desc, TheCpu().engine,
           DefaultAttributes().get());
  Execute(job, plan.get(), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}});
}

}  // namespace tc::onednn
