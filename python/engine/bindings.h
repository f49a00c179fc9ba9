// What the parts of Python's module share. python/tensorcheck/_engine.pyi lists
// all that it offers.
#ifndef PYTHON_ENGINE_BINDINGS_H_
#define PYTHON_ENGINE_BINDINGS_H_

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <tensorcheck/plugin.h>
#include <tensorcheck/tensor.h>

#include <cstddef>

namespace tc::python {

namespace nb = nanobind;

void BindBuffers(nb::module_& module);
void BindOps(nb::module_& module);
void BindRuns(nb::module_& module);
void BindTracing(nb::module_& module);

Attr ToAttr(nb::handle value);
Attrs ToAttrs(const nb::dict& given);

nb::list BuffersOf(const DLTensor* tensors, size_t count);
// Lists become tuples.
nb::dict ToDict(const Attrs& attrs);

template <typename Numbers>
nb::tuple ToTuple(const Numbers& numbers) {
  nb::list list;
  for (const int64_t number : numbers) list.append(number);
  return nb::tuple(list);
}

}  // namespace tc::python

#endif  // PYTHON_ENGINE_BINDINGS_H_
