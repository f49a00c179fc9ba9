// oneDNN's C API, which compiles quickly. The back end is written for version
// 3, and version2.h gives version 2 the same functions.
#ifndef TENSORCHECK_BACKENDS_ONEDNN_API_H_
#define TENSORCHECK_BACKENDS_ONEDNN_API_H_

#include <oneapi/dnnl/dnnl.h>

#include <concepts>
#include <functional>
#include <memory>

namespace tc::onednn {

// Throws Unsupported for what oneDNN has not implemented.
void Check(dnnl_status_t status);

template <typename T>
using Handle = std::unique_ptr<T, dnnl_status_t (*)(T*)>;

// Calls one of the API's functions that make an object, and owns the object.
template <typename T, typename... Parameters, typename... Values>
Handle<T> Make(dnnl_status_t (*create)(T**, Parameters...),
               dnnl_status_t (*destroy)(T*), const Values&... values) {
  T* object = nullptr;
  Check(create(&object, values...));
  return {object, destroy};
}

// An op with its arguments, which can make the plan of a primitive.
using Op = std::function<dnnl_status_t(dnnl_primitive_desc_t* plan,
                                       dnnl_engine_t engine,
                                       const_dnnl_primitive_desc_t forward,
                                       const_dnnl_primitive_attr_t attributes)>;

#if DNNL_VERSION_MAJOR >= 3

using RawDesc = dnnl_memory_desc;

// `create` is one of the API's *_primitive_desc_create, and `values` are its
// arguments between the engine and the forward plan or the attributes.
template <typename Create, typename... Values>
Op Describe(Create create, const Values&... values) {
  return [=](auto* plan, auto engine, auto forward, auto attributes) {
    if constexpr (std::invocable<Create, decltype(plan), decltype(engine),
                                 Values..., decltype(attributes)>) {
      return create(plan, engine, values..., attributes);
    } else {
      return create(plan, engine, values..., forward, attributes);
    }
  };
}

#endif

}  // namespace tc::onednn

#if DNNL_VERSION_MAJOR < 3
#include "backends/onednn/version2.h"
#endif

#endif  // TENSORCHECK_BACKENDS_ONEDNN_API_H_
