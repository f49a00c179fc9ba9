// Makes and runs oneDNN's primitives, through its C API, which compiles
// quickly.
#ifndef TENSORCHECK_BACKENDS_ONEDNN_PRIMITIVE_H_
#define TENSORCHECK_BACKENDS_ONEDNN_PRIMITIVE_H_

#include <memory>
#include <vector>

#include "backends/onednn/tensor.h"

namespace tc::onednn {

template <typename T>
using Handle = std::unique_ptr<T, dnnl_status_t (*)(T*)>;

// Calls one of the API's functions that make an object, and owns the object.
template <typename T, typename... Parameters, typename... Values>
Handle<T> Make(dnnl_status_t (*create)(T**, Parameters...),
               dnnl_status_t (*destroy)(T*), Values... values) {
  T* object = nullptr;
  Check(create(&object, values...));
  return {object, destroy};
}

// Calls one of the API's functions that fill in the description of an op.
template <typename Op, typename... Parameters, typename... Values>
Op Describe(dnnl_status_t (*init)(Op*, Parameters...), Values... values) {
  Op op;
  Check(init(&op, values...));
  return op;
}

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
  template <typename Op>
  explicit Primitive(
      const Op& op, const Primitive* forward = nullptr,
      const Handle<dnnl_primitive_attr>& attributes = DefaultAttributes())
      : plan_(Plan(&op, forward, attributes.get())) {}

  // What it takes or gives in that role.
  const Desc& Wants(int role) const;

  // A tensor that is not as the primitive wants it is reordered on its way.
  void Run(const Job& job, Arguments inputs, const Arguments& outputs) const;

 private:
  static Handle<dnnl_primitive_desc> Plan(
      const void* op, const Primitive* forward,
      const_dnnl_primitive_attr_t attributes);

  Handle<dnnl_primitive_desc> plan_;
};

// Copies the values, whatever the two layouts.
void Reorder(const Job& job, const Tensor& from, const Tensor& to);

}  // namespace tc::onednn

#endif  // TENSORCHECK_BACKENDS_ONEDNN_PRIMITIVE_H_
