// Runs and commands, on kernels that are Python's. They fork, so they are only
// for a process in which no framework has started.
#include <nanobind/stl/tuple.h>

#include <algorithm>
#include <cfenv>
#include <cstdio>
#include <span>

#include "base/process.h"
#include "cli/commands.h"
#include "kernel/caller.h"
#include "python/engine/bindings.h"
#include "report/console.h"
#include "report/json.h"
#include "tensor/contract.h"
#include "tensor/json.h"

namespace tc::python {
namespace {

// Its name, op and contract, and what a worker calls to get its function.
using KernelEntry =
    std::tuple<std::string, std::string, std::string, nb::object>;

Attrs AttrsOf(const Op& op, const tc_call& call) {
  Attrs attrs;
  for (const tc_attr& attr : std::span(call.attrs, call.attr_count)) {
    const AttrKind kind =
        std::ranges::find(op.schema.attrs, attr.name, &AttrSpec::name)->kind;
    Attr& value = attrs[attr.name];
    if (attr.text != nullptr) {
      value = attr.text;
    } else if (attr.reals != nullptr) {
      value = attr.reals[0];
    } else if (kind == AttrKind::kFlag) {
      value = attr.ints[0] != 0;
    } else if (kind == AttrKind::kInt || kind == AttrKind::kAxis) {
      value = attr.ints[0];
    } else {
      value = Ints(attr.ints, attr.ints + attr.count);
    }
  }
  return attrs;
}

// One of our own errors says all that there is to say.
std::string TextOf(const nb::python_error& error, const char* context) {
  const bool is_ours =
      error.matches(nb::module_::import_("tensorcheck._engine").attr("Error"));
  return absl::StrCat(is_ours ? "" : context, nb::str(error.value()).c_str());
}

// The function gives a status, the message of a failure, or a status with its
// reason.
KernelFunction Open(const Op& op, const nb::object& open) {
  nb::object function;
  try {
    function = open();
  } catch (const nb::python_error& error) {
    Fail(TextOf(error, "a worker cannot load it: "));
  }
  return [&op, function](const tc_call& call) {
    nb::object outcome;
    try {
      outcome = function(BuffersOf(call.inputs, call.input_count),
                         BuffersOf(call.outputs, call.output_count),
                         ToDict(AttrsOf(op, call)));
    } catch (const nb::python_error& error) {
      throw AdapterFailure{TextOf(error, "cannot give it its arguments: ")};
    }
    if (nb::isinstance<nb::int_>(outcome))
      return static_cast<tc_status>(nb::cast<int>(outcome));
    if (nb::isinstance<nb::tuple>(outcome)) {
      std::snprintf(call.message, call.message_size, "%s",
                    nb::cast<std::string>(outcome[1]).c_str());
      return static_cast<tc_status>(nb::cast<int>(outcome[0]));
    }
    throw CallFailure{
        call.output_count == 0 ? Property::kValidation : Property::kError,
        nb::cast<std::string>(outcome)};
  };
}

Backend BackendOf(const std::string& name,
                  const std::vector<KernelEntry>& entries) {
  // A library that this process has imported may have set modes, which only its
  // kernels are to have.
  std::fenv_t modes;
  std::fegetenv(&modes);
  std::fesetenv(FE_DFL_ENV);
  Backend backend = {name, {}};
  for (const auto& [kernel, op, contract, open] : entries) {
    const Op* known = &RequireOp(op);
    backend.kernels.push_back({kernel, known->name,
                               [contract] { return ParseContract(contract); },
                               [known, open, modes] {
                                 std::fesetenv(&modes);
                                 return Open(*known, open);
                               }});
  }
  return backend;
}

// A kernel's last words may be any bytes.
nb::object ToText(const std::string& text) {
  return nb::steal(
      PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

nb::tuple RunKernels(const std::string& backend,
                     const std::vector<KernelEntry>& entries,
                     const nb::object& settings,
                     const std::string& replay_command,
                     const std::vector<std::string>& neighbours,
                     const nb::callable& on_activity) {
  RunOptions options = {.is_one_test = true};
  const auto read = [&]<typename Value>(const char* name, Value& field) {
    if (const nb::object value = settings.attr(name); !value.is_none())
      field = nb::cast<Value>(value);
  };
  options.seed = FreshSeed();
  read("seed", options.seed);
  read("cases", options.cases);
  read("max_elements", options.max_elements);
  if (const nb::object seconds = settings.attr("large_time");
      !seconds.is_none())
    options.large_seconds = nb::cast<double>(seconds);
  if (const nb::object seconds = settings.attr("shrink_time");
      !seconds.is_none())
    options.shrink_seconds = nb::cast<double>(seconds);
  if (const nb::object number = settings.attr("device_number");
      !number.is_none())
    options.device.number = nb::cast<int>(number);
  read("jobs", options.jobs);
  read("timeout", options.timeout_seconds);
  read("keep_going", options.keeps_going);
  options.corpus = nb::cast<std::string>(settings.attr("corpus"));
  for (const nb::handle path : settings.attr("also_replay"))
    options.also_replay.emplace_back(nb::cast<std::string>(path));
  options.on_activity = [&](const std::string& line) {
    on_activity(ToText(Printable(line)));
  };
  Backend own = BackendOf(backend, entries);
  // A neighbour is a test, whose gradients are named after it, or a whole file.
  own.has_other = [&](const std::string& name) {
    return std::ranges::any_of(neighbours, [&](const std::string& other) {
      return name == other || name.starts_with(other + ".");
    });
  };
  const RunResult run = Run(own, options);
  const ConsoleStyle style = {
      .replay_command = [&](const std::string&,
                            const std::string&) { return replay_command; },
      .shrinking_advice = "raise shrink_time",
      .language = ContractLanguage::kPython};
  std::string text;
  for (const KernelResult& kernel : run.kernels)
    text += KernelReport(kernel, style) + KernelProblems(kernel);
  return nb::make_tuple(JsonReport(run), ToText(text + RunProblems(run)),
                        run.HasErrors());
}

}  // namespace

void BindRuns(nb::module_& module) {
  ProgramsForkHooks() = {PyOS_BeforeFork, PyOS_AfterFork_Parent,
                         PyOS_AfterFork_Child};
  module.def("run", RunKernels);
  module.def("void_reports", VoidReportsOf);
  module.def("command", [](const std::vector<std::string>& words,
                           const std::string& backend,
                           const std::vector<KernelEntry>& entries) {
    std::function<Backend()> own;
    if (!entries.empty()) own = [&] { return BackendOf(backend, entries); };
    return RunCommandLine(words, own);
  });
}

}  // namespace tc::python
