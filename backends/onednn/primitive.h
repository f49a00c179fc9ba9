// Makes and runs oneDNN's primitives.
#ifndef TENSORCHECK_BACKENDS_ONEDNN_PRIMITIVE_H_
#define TENSORCHECK_BACKENDS_ONEDNN_PRIMITIVE_H_

#include <vector>

#include "backends/onednn/tensor.h"

namespace tc::onednn {

// What all primitives are made with: their scratch memory is the caller's.
Handle<dnnl_primitive_attr> DefaultAttributes();

struct Argument {
  int role;  // A DNNL_ARG_*.
  Tensor tensor;
};
using Arguments = std::vector<Argument>;

class Primitive {
 public:
  // `op` is from Describe. A backward primitive may need its `forward` one.
  explicit Primitive(
      const Op& op, const Primitive* forward = nullptr,
      const Handle<dnnl_primitive_attr>& attributes = DefaultAttributes())
      : plan_(Plan(op, forward, attributes.get())) {}

  // What it takes or gives in that role.
  Desc Wants(int role) const;

  // A tensor that is not as the primitive wants it is reordered on its way.
  void Run(const Job& job, Arguments inputs, const Arguments& outputs) const;

 private:
  static Handle<dnnl_primitive_desc> Plan(
      const Op& op, const Primitive* forward,
      const_dnnl_primitive_attr_t attributes);

  Handle<dnnl_primitive_desc> plan_;
};

// Copies the values, whatever the two layouts.
void Reorder(const Job& job, const Tensor& from, const Tensor& to);

}  // namespace tc::onednn

#endif  // TENSORCHECK_BACKENDS_ONEDNN_PRIMITIVE_H_
