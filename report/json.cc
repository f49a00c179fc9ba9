#include "report/json.h"

#include <set>

#include "base/json.h"
#include "ops/core/op.h"
#include "tensor/json.h"
#include "tensor/text.h"

namespace tc {
namespace {

Json FindingsJson(const std::vector<Finding>& findings) {
  Json list = Json::array();
  for (const Finding& finding : findings) {
    Json& entry =
        list.emplace_back(Json{{"property", Name(finding.verdict.property)},
                               {"dtype", Name(finding.dtype)},
                               {"class", Name(finding.input_class)},
                               {"message", finding.verdict.message},
                               {"elements", finding.subject.InputElements()},
                               {"shrink_calls", finding.shrink_calls}});
    if (!finding.file.empty()) entry["file"] = finding.file;
    if (finding.invalid) entry["invalid"] = *finding.invalid;
    if (finding.known) {
      entry["reason"] = *finding.known;
      entry["excused"] = finding.recurrences;
    }
    if (!finding.before.empty())
      entry["earlier_cases"] = CountOf(finding.before);
    if (finding.intermittent) entry["intermittent"] = true;
    if (!finding.beyond_mark.empty())
      entry["beyond_mark"] = finding.beyond_mark;
    if (finding.same_as) entry["same_as"] = *finding.same_as;
    if (const std::optional<GrossForm>& gross = finding.gross_form) {
      entry["at_worst"] = {{"extents", gross->extents},
                           {"message", gross->verdict.message}};
      if (std::isfinite(gross->verdict.relative_error))
        entry["at_worst"]["relative_error"] = gross->verdict.relative_error;
    }
    entry["recurrences"] = finding.recurrences;
    entry["passes"] = finding.passes;
  }
  return list;
}

Json ExplorationJson(const Exploration& exploration) {
  Json list = Json::array();
  for (const WorstError& worst : exploration.worst) {
    Json& entry = list.emplace_back(Json{{"dtype", Name(worst.dtype)},
                                         {"share", worst.share},
                                         {"ulps", worst.ulps}});
    if (!worst.file.empty()) entry["file"] = worst.file;
  }
  return {{"features", exploration.features},
          {"inputs", exploration.inputs},
          {"instrumented", exploration.instrumented},
          {"worst_errors", list}};
}

Json ErrorsJson(const std::vector<DTypeResult>& dtypes) {
  const auto number = [](double x) {
    return std::isfinite(x) ? Json(x) : Json(ToText(x, f64));
  };
  Json json = {{"worst_errors", Json::array()}};
  for (const DTypeResult& one : dtypes) {
    const DType dtype = one.dtype;
    const Counts& counts = one.counts;
    if (counts.closest.share > 0) {
      json["worst_errors"].push_back(
          {{"dtype", Name(dtype)},
           {"share", counts.closest.share},
           {"ulps", number(counts.closest.worst.ulps)},
           {"got", counts.closest.worst.got},
           {"exact", counts.closest.worst.exact}});
    }
    if (counts.exhaustive.values == 0) continue;
    Json& entry = json["exhaustive"].emplace_back(
        Json{{"dtype", Name(dtype)},
             {"values", counts.exhaustive.values},
             {"wrong", counts.exhaustive.wrong},
             {"ulps", number(counts.exhaustive.ulps)}});
    if (counts.exhaustive.ulps > 0)
      entry["input"] = number(counts.exhaustive.input);
  }
  return json;
}

Json SensitivityJson(const std::vector<DTypeResult>& dtypes, bool is_amended) {
  Json list = Json::array();
  for (const DTypeResult& one : dtypes) {
    if (is_amended && !one.amended_pass) continue;
    const SensitivityBySize& sensitivity =
        (is_amended ? one.amended_pass->counts : one.counts)
            .largest.sensitivity;
    if (const std::optional<double> overall = sensitivity.overall()) {
      list.push_back(
          {{"dtype", Name(one.dtype)},
           {"overall", *overall},
           {"at_largest", sensitivity.at_largest().value_or(*overall)}});
    }
  }
  return list;
}

Json OrNull(const std::optional<double>& number) {
  return number ? Json(*number) : Json();
}

Json ReachJson(const std::vector<DTypeResult>& dtypes) {
  Json list = Json::array();
  for (const DTypeResult& one : dtypes) {
    const Largest& largest = one.counts.largest;
    const LargeCounts& large = one.counts.large;
    list.push_back({{"dtype", Name(one.dtype)},
                    {"up_to", largest.extents.data()},
                    {"largest_tensor", largest.elements},
                    {"longest_axis", largest.extent},
                    {"longest_span", largest.span},
                    {"large_cases", large.cases},
                    {"unsupported", large.unsupported},
                    {"left_out", large.left_out},
                    {"elements", large.elements},
                    {"unjudged", large.unjudged}});
  }
  return list;
}

std::string Pretty(const Json& json) {
  return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::vector<std::string> NamesOf(const std::vector<Operand>& operands) {
  std::vector<std::string> names;
  names.reserve(operands.size());
  for (const Operand& operand : operands)
    names.push_back(operand.name + (operand.repeats ? "..." : ""));
  return names;
}

}  // namespace

std::string JsonReport(const RunResult& run) {
  Json report = Json::object();
  if (run.seed) report["seed"] = *run.seed;
  std::vector<std::string> errors = run.errors;
  report["kernels"] = Json::array();
  for (const KernelResult& kernel : run.kernels) {
    report["kernels"].push_back(
        {{"name", kernel.name},
         {"op", kernel.op},
         {"status", Name(kernel.status())},
         {"cases", kernel.counts.cases},
         {"unsupported", kernel.counts.unsupported},
         {"outside_contract", kernel.counts.outside_contract},
         {"invalid_twins", kernel.counts.invalid_cases},
         {"redrawn", kernel.counts.redrawn},
         {"elements", kernel.counts.elements},
         {"unjudged", kernel.counts.unjudged},
         {"reach", ReachJson(kernel.dtypes)},
         {"seconds", kernel.seconds},
         {"findings", FindingsJson(kernel.findings)},
         {"known", FindingsJson(kernel.known)},
         {"mended", kernel.fixed},
         {"warnings", kernel.warnings}});
    Json& entry = report["kernels"].back();
    if (!kernel.reason().empty()) entry["reason"] = kernel.reason();
    for (const std::string& doubt : kernel.doubts) {
      if (kernel.findings.empty()) {
        errors.push_back(kernel.name + ": " + doubt);
      } else {
        entry["warnings"].push_back(doubt);
      }
    }
    entry.update(kernel.exploration ? ExplorationJson(*kernel.exploration)
                                    : ErrorsJson(kernel.dtypes));
    entry["sensitivity"] = SensitivityJson(kernel.dtypes, /*is_amended=*/false);
    if (kernel.passes_under) {
      entry["passes_under"] = ParseJson(kernel.passes_under->keys);
      entry["sensitivity_under"] =
          SensitivityJson(kernel.dtypes, /*is_amended=*/true);
    }
    for (const std::string& error : kernel.errors)
      errors.push_back(kernel.name + ": " + error);
  }
  report["warnings"] = run.warnings;
  report["errors"] = errors;
  return Pretty(report);
}

std::string JsonAudits(const std::vector<Audit>& audits) {
  Json list = Json::array();
  for (const Audit& audit : audits) {
    list.push_back(
        {{"op", audit.op},
         {"dtype", Name(audit.dtype)},
         {"one_step", audit.one_step},
         {"cases", audit.counts.cases},
         {"elements", audit.counts.elements},
         {"unjudged", audit.counts.unjudged},
         {"least_error", OrNull(audit.least_error)},
         {"least_error_when_large", OrNull(audit.least_error_when_large)},
         {"target", OrNull(audit.target)},
         {"falls_short", audit.falls_short},
         {"faults", audit.faults}});
  }
  return Pretty({{"audits", list}});
}

std::string JsonCatalogue() {
  Json ops = Json::array();
  for (const Op* op : Catalogue()) {
    std::vector<std::string> attrs;
    attrs.reserve(op->schema.attrs.size());
    Attrs defaults;
    for (const AttrSpec& spec : op->schema.attrs) {
      attrs.push_back(spec.name);
      if (spec.fallback) defaults[spec.name] = *spec.fallback;
    }
    ops.push_back(
        {{"name", op->name},
         {"aliases", op->listing.aliases},
         {"dtypes", Names(op->schema.DTypesAmong(op->schema.all_kinds()))},
         {"inputs", NamesOf(op->schema.operands)},
         {"outputs", NamesOf(op->schema.outputs)},
         {"attrs", attrs},
         {"defaults", AttrsJson(defaults)},
         {"dims",
          std::set(op->schema.dim_names.begin(), op->schema.dim_names.end())},
         {"family", op->listing.family},
         {"formula", op->listing.formula}});
  }
  return Pretty(ops);
}

}  // namespace tc
