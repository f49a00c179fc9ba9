#include "python/engine/bindings.h"

#include "run/run.h"

NB_MODULE(_engine, module) {
  namespace nb = nanobind;
  // The catalogue keeps users' references to the end.
  nb::set_leak_warnings(false);
  const nb::exception<tc::Error> error(module, "Error");
  const nb::exception<tc::NoDevice> no_device(module, "NoDevice", error);
  for (const nb::handle type : {nb::handle(error), nb::handle(no_device)})
    type.attr("__module__") = "tensorcheck";
  tc::python::BindBuffers(module);
  tc::python::BindOps(module);
  tc::python::BindRuns(module);
  tc::python::BindTracing(module);
}
