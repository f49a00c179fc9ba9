#include "report/console.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "base/utf8.h"
#include "kernel/caller.h"
#include "report/passes_under.h"
#include "tensor/contract.h"
#include "tensor/text.h"

namespace tc {
namespace {

std::string Indented(const std::string& text) {
  std::string lines;
  for (const auto line : absl::StrSplit(text, '\n')) {
    absl::StrAppend(&lines, "  ", Printable(std::string(line)), "\n");
  }
  return lines;
}

std::string CaseLines(const Case& c) {
  const Op& op = RequireOp(c.op);
  std::vector<std::string> lines;
  lines.reserve(c.inputs.size() + 1);
  for (size_t i = 0; i < c.inputs.size(); ++i) {
    lines.push_back(absl::StrCat(op.schema.InputName(i, c.inputs.size()), " = ",
                                 ToText(c.inputs[i])));
  }
  std::vector<std::string> settings;
  settings.reserve(op.schema.attrs.size() + c.outputs.size());
  for (const AttrSpec& spec : op.schema.attrs) {
    if (!c.attrs.contains(spec.name)) continue;
    settings.push_back(
        absl::StrCat(spec.name, " = ", ToText(c.attrs.at(spec.name))));
  }
  for (size_t i = 0; i < c.outputs.size() && !c.in_place; ++i) {
    const std::string layout = ToText(c.outputs[i].layout);
    if (!layout.empty())
      settings.push_back(absl::StrCat(op.schema.OutputName(i, c.inputs.size()),
                                      " has ", layout));
  }
  if (c.in_place) settings.emplace_back("in place");
  if (!settings.empty()) lines.push_back(absl::StrJoin(settings, ", "));
  return Indented(absl::StrJoin(lines, "\n"));
}

std::string EarlierLines(const EarlierCases& before) {
  constexpr size_t kMostShown = 4;
  if (before.empty()) return "";
  std::string text = absl::StrCat("  it fails only after ",
                                  Counted(CountOf(before), "earlier case"),
                                  " in the same process");
  if (before.size() > kMostShown) return text + ", which its file holds\n";
  text += ":\n";
  for (const EarlierCase& one : before) {
    std::string lines = CaseLines(one.content);
    if (one.times > 1)
      absl::StrAppend(&lines, "  ", Counted(one.times, "time"), "\n");
    lines.pop_back();
    text += Indented(lines);
  }
  return text;
}

std::string Excused(const Finding& finding) {
  return "it excused " + Counted(finding.recurrences, "other case");
}

std::string Heading(const char* word, const KernelResult& kernel,
                    const Finding& finding) {
  return absl::StrCat(word, " ", Printable(kernel.name), " (",
                      Printable(kernel.op), ", ", Name(finding.dtype),
                      "): ", Name(finding.verdict.property));
}

std::string Lookalikes(const Finding& finding) {
  if (finding.recurrences == 0) return "";
  return absl::StrCat(" (", Counted(finding.recurrences, "more failure"),
                      " shrank to its like)");
}

std::string FirstLine(const std::string& text) {
  return text.substr(0, text.find('\n'));
}

std::string HowFarOff(const Verdict& verdict) {
  const double error = verdict.relative_error;
  if (!(error >= 1e-4 && error < kInfinity)) return "";
  if (error < 0.1) return absl::StrFormat("%.2g%% off", 100 * error);
  return error < 10 ? absl::StrFormat("%.0f%% off", 100 * error)
                    : "over 1000% off";
}

// Shrinking stops just past the bound, which can make a fault look slight.
std::string WorstLines(const Finding& finding) {
  if (const std::optional<GrossForm>& gross = finding.gross_form) {
    return Indented(absl::StrCat(
        "at its worst it is ", HowFarOff(gross->verdict), ", with ",
        gross->extents, ":\n  ", FirstLine(gross->verdict.message)));
  }
  if (finding.verdict.property != Property::kAccuracy ||
      !(finding.worst.excess > 2 * finding.verdict.excess))
    return "";
  const std::string off = HowFarOff(finding.worst);
  return absl::StrFormat(
      "  worst error seen: %.3g ulp, which is %s%.3g times its bound\n",
      finding.worst.ulps, off.empty() ? "" : off + ", and ",
      finding.worst.excess);
}

std::string ClassLine(const Finding& finding) {
  if (finding.invalid) return "";
  // It has shrunk to an empty case, but does not need one.
  if (finding.input_class == InputClass::kOrdinary &&
      std::ranges::count(finding.subject.inputs, 0, &Tensor::size) > 0)
    return "  it fails on ordinary inputs too, and not only on empty ones\n";
  return absl::StrCat("  it fails ", finding.needs_its_class ? "only " : "",
                      "on ", InputsText(finding.input_class), "\n");
}

// The other dtypes that show the fault of that finding.
std::string RepeatLines(const KernelResult& kernel, size_t first) {
  std::string text;
  for (const Finding& other : kernel.findings) {
    if (other.same_as != first) continue;
    text += Indented(absl::StrCat("also in ", Name(other.dtype), ": ",
                                  FirstLine(other.verdict.message)));
    if (!other.file.empty()) text += Indented("  saved as " + other.file);
  }
  return text;
}

std::string WorstOfAllDTypes(const KernelResult& kernel) {
  if (kernel.exploration || kernel.counts.closest.share == 0) return "";
  const DTypeResult& worst = *std::ranges::max_element(
      kernel.dtypes, {},
      [](const auto& one) { return one.counts.closest.worst.ulps; });
  return absl::StrCat("; worst ", Name(worst.dtype), " error ",
                      ErrorText(worst.counts.closest.worst));
}

std::string SensitivityLine(const KernelResult& kernel) {
  std::vector<std::string> parts;
  for (const DTypeResult& one : kernel.dtypes) {
    if (const std::string text = SensitivityText(one.counts); !text.empty())
      parts.push_back(absl::StrCat(Name(one.dtype), " ", text));
  }
  if (parts.empty() || !kernel.findings.empty()) return "";
  return Indented("it would have caught a relative error of: " +
                  absl::StrJoin(parts, "; "));
}

// What holds for every dtype.
std::string ReachLine(const KernelResult& kernel) {
  const DTypeResult* least = nullptr;
  for (const DTypeResult& one : kernel.dtypes) {
    const double work = one.counts.largest.work;
    if (work > 0 && (least == nullptr || work < least->counts.largest.work))
      least = &one;
  }
  if (least == nullptr) return "";
  const bool others_went_further =
      kernel.counts.largest.work > 2 * least->counts.largest.work;
  return Indented(absl::StrCat(
      others_went_further ? absl::StrCat(Name(least->dtype), ": ") : "",
      ReachText(least->counts)));
}

std::string ExhaustiveLines(const KernelResult& kernel) {
  std::string text;
  for (const DTypeResult& one : kernel.dtypes) {
    if (one.counts.exhaustive.values > 0) text += Indented(ExhaustiveText(one));
  }
  return text;
}

std::string ExplorationLines(const Exploration& exploration) {
  if (exploration.features == 0) return "";
  std::string text = Indented(absl::StrCat(
      Counted(exploration.features, "feature"), " in ",
      Counted(exploration.inputs, "input"),
      exploration.instrumented ? ", with coverage" : ", without coverage"));
  for (const WorstError& worst : exploration.worst) {
    text += Indented(absl::StrFormat(
        "worst %s error within the bound: %.1f%% of it, at %.3g ulp%s%s",
        Name(worst.dtype), 100 * worst.share, worst.ulps,
        worst.file.empty() ? "" : ", in ", worst.file));
  }
  return text;
}

std::string Problems(const std::string& subject,
                     const std::vector<std::string>& warnings,
                     const std::vector<std::string>& errors) {
  std::string text;
  for (const std::string& warning : warnings) {
    absl::StrAppend(&text, "warning: ", Printable(subject + warning), "\n");
  }
  for (const std::string& error : errors) {
    absl::StrAppend(&text, "error: ", Printable(subject + error), "\n");
  }
  return text;
}

}  // namespace

std::string FindingReport(const KernelResult& kernel, const Finding& finding,
                          const ConsoleStyle& style) {
  std::string text =
      Heading(finding.known ? "KNOWN " : "FAILED", kernel, finding);
  if (finding.case_index) {
    absl::StrAppend(&text, ", at case ", *finding.case_index + 1);
  } else if (!finding.shrunk_from.empty()) {
    absl::StrAppend(&text, ", in ", Printable(finding.shrunk_from));
  } else if (finding.is_sampled) {
    text += ", in a sampled case";
  } else if (!finding.file.empty()) {
    text += ", in a saved case";
  }
  if ((finding.case_index || !finding.shrunk_from.empty()) &&
      finding.drawn_elements > 0) {
    absl::StrAppend(&text, "; shrunk from ",
                    Counted(finding.drawn_elements, "element"), " to ",
                    WithCommas(finding.subject.InputElements()), " in ",
                    Counted(finding.shrink_calls, "call"));
  }
  absl::StrAppend(&text, "\n", CaseLines(finding.subject));
  if (finding.invalid) text += Indented("invalid: " + *finding.invalid);
  text += Indented(finding.verdict.message);
  if (finding.invalid && finding.verdict.property == Property::kCrash) {
    text += "  note that an invalid case comes with no outputs\n";
  }
  text += WorstLines(finding) + ClassLine(finding);
  for (const std::string& change : finding.passes)
    text += Indented("passes " + change);
  if (finding.cut_short)
    text += "  shrinking ran out of time; " + style.shrinking_advice + "\n";
  text += EarlierLines(finding.before);
  if (finding.intermittent) text += "  it does not fail every time\n";
  if (!finding.beyond_mark.empty())
    text += Indented("no mark excuses it: " + finding.beyond_mark);
  if (!finding.shrunk_from.empty() && finding.recurrences > 0)
    text += Indented(Counted(finding.recurrences, "other file") +
                     " showed this fault too");
  if (finding.known) text += Indented("known: " + *finding.known);
  if (finding.file.empty()) return text;
  return absl::StrCat(
      text, Indented("saved as " + finding.file),
      Indented("replay:  " + style.replay_command(kernel.name, finding.file)));
}

std::string KernelReport(const KernelResult& kernel,
                         const ConsoleStyle& style) {
  std::string text;
  const std::string name = Printable(kernel.name);
  for (const Finding& finding : kernel.known) {
    text += style.shows_known_in_full
                ? FindingReport(kernel, finding, style)
                : absl::StrCat(Heading("KNOWN ", kernel, finding), ": ",
                               Printable(*finding.known), " (",
                               Printable(finding.file), "); ", Excused(finding),
                               "\n");
  }
  for (size_t i = 0; i < kernel.findings.size(); ++i) {
    const Finding& finding = kernel.findings[i];
    if (style.lists_findings) {
      absl::StrAppend(&text, Heading("FAILED", kernel, finding),
                      finding.file.empty() ? "" : ": ", Printable(finding.file),
                      Lookalikes(finding), "\n");
    } else if (!finding.same_as) {
      text += FindingReport(kernel, finding, style) + RepeatLines(kernel, i);
    }
  }
  text += PassesUnderReport(kernel, style);
  // After the findings, since a test runner shows the first line as the cause.
  for (const std::string& file : kernel.fixed) {
    absl::StrAppend(&text, "MENDED ", name, ": ", Printable(file),
                    " now passes\n");
  }
  if (kernel.status() != Status::kFailed) {
    absl::StrAppend(&text, Name(kernel.status()), " ", name, " (",
                    Printable(kernel.op), "): ", TallyText(kernel.counts),
                    kernel.known.empty() && kernel.status() == Status::kPassed
                        ? WorstOfAllDTypes(kernel)
                        : "",
                    "\n");
  }
  if (kernel.status() == Status::kPassed)
    text += ReachLine(kernel) + SensitivityLine(kernel);
  text += ExhaustiveLines(kernel);
  return kernel.exploration ? text + ExplorationLines(*kernel.exploration)
                            : text;
}

std::string Counted(int64_t count, const char* noun) {
  return absl::StrCat(WithCommas(count), " ", noun, count == 1 ? "" : "s");
}

std::string TallyText(const Counts& counts) {
  std::string text = absl::StrCat(Counted(counts.cases, "case"), ", ",
                                  Counted(counts.elements, "element"));
  if (counts.unjudged > 0) {
    absl::StrAppendFormat(&text, ", %.2f%% unjudged",
                          100.0 * counts.unjudged / counts.elements);
  }
  if (counts.redrawn > 0) {
    absl::StrAppend(&text, ", ", WithCommas(counts.redrawn),
                    " drawn again to be judged");
  }
  if (counts.invalid_cases > 0) {
    absl::StrAppend(&text, ", ", Counted(counts.invalid_cases, "invalid twin"));
  }
  if (counts.unsupported > 0)
    absl::StrAppend(&text, ", ", WithCommas(counts.unsupported),
                    " unsupported");
  if (counts.outside_contract > 0) {
    absl::StrAppend(&text, ", ", WithCommas(counts.outside_contract),
                    " skipped as outside the contract");
  }
  return text;
}

std::string ReachText(const Counts& counts) {
  const Largest& largest = counts.largest;
  const LargeCounts& large = counts.large;
  std::string text = absl::StrCat("up to ", largest.extents.data());
  if (large.cases > 0 || largest.elements > kOrdinaryElements)
    absl::StrAppend(&text, "; tensors of up to ",
                    Counted(largest.elements, "element"), ", axes of up to ",
                    WithCommas(largest.extent));
  if (largest.span > 8 * std::max(largest.elements, kOrdinaryElements))
    absl::StrAppend(&text, ", offsets of up to ", WithCommas(largest.span - 1));
  if (large.cases > 0)
    absl::StrAppend(&text, "; ", Counted(large.cases, "large case"));
  if (100 * large.unjudged > large.elements)
    absl::StrAppendFormat(&text, ", %.0f%% unjudged",
                          100.0 * large.unjudged / large.elements);
  if (large.unsupported > 0)
    absl::StrAppend(&text, "; ", WithCommas(large.unsupported), " declined");
  if (large.left_out > 0)
    absl::StrAppend(&text, "; ", WithCommas(large.left_out),
                    " left out for time or memory");
  return text;
}

std::string ErrorText(const FurthestOff& worst) {
  if (worst.ulps < 100) return absl::StrFormat("%.3g ulp", worst.ulps);
  // So many ulps mean a result near 0, and its value says more.
  return absl::StrFormat("%.3g ulp: %.6g in place of %.6g", worst.ulps,
                         worst.got, worst.exact);
}

std::string RelativeText(double error) {
  // Upwards, so that the figure is one that is caught.
  const double unit =
      std::pow(10.0, std::floor(std::log10(std::max(error, 1e-20))) - 1);
  const double shown = std::max(std::ceil(error / unit - 1e-4), 1.0) * unit;
  if (shown < 1e-3) return absl::StrFormat("%.2g", shown);
  return shown < 10 ? absl::StrFormat("%.3g%%", 100 * shown) : "over 1000%";
}

std::string SensitivityText(const Counts& counts) {
  const SensitivityBySize& sensitivity = counts.largest.sensitivity;
  const std::optional<double> overall = sensitivity.overall();
  if (!overall) return "";
  const std::string least = RelativeText(*overall);
  const std::string at_largest =
      RelativeText(sensitivity.at_largest().value_or(*overall));
  return least == at_largest
             ? least
             : absl::StrCat(least, " (", at_largest, " at its largest sizes)");
}

std::string ExhaustiveText(const DTypeResult& result) {
  const ExhaustiveCounts& exhaustive = result.counts.exhaustive;
  std::string text = absl::StrCat(
      Name(result.dtype),
      ", exhaustively: ", Counted(exhaustive.values, "value"), ", ",
      exhaustive.wrong == 0 ? "none" : WithCommas(exhaustive.wrong), " wrong");
  if (exhaustive.ulps == 0) return text;
  return absl::StrFormat("%s; worst error %.6g ulp, at x = %s", text,
                         exhaustive.ulps,
                         ToText(exhaustive.input, result.dtype));
}

std::string KernelProblems(const KernelResult& kernel) {
  std::vector<std::string> warnings = kernel.warnings;
  std::vector<std::string> errors = kernel.errors;
  // A finding settles the matter, whatever else went unchecked.
  for (const std::string& doubt : kernel.doubts)
    (kernel.findings.empty() ? errors : warnings).push_back(doubt);
  return Problems(kernel.name + ": ", warnings, errors);
}

std::string RunProblems(const RunResult& run) {
  return Problems("", run.warnings, run.errors);
}

const char* InputsText(InputClass input_class) {
  constexpr const char* kTexts[] = {"ordinary inputs", "huge values",
                                    "tiny values",     "NaN and infinities",
                                    "empty tensors",   "tensors of low rank",
                                    "invalid inputs"};
  return kTexts[static_cast<int>(input_class)];
}

std::string Printable(const std::string& text) {
  return EscapedUtf8(text, [](uint32_t code) {
    return (code < ' ' && code != '\t') || (code >= 0x7f && code < 0xa0);
  });
}

std::string ShellWord(const std::string& text) {
  const bool plain =
      !text.empty() && std::ranges::all_of(text, [](unsigned char c) {
        return absl::ascii_isalnum(c) ||
               std::string_view("_-./+:,=@").find(c) != std::string_view::npos;
      });
  if (plain) return text;
  if (Printable(text) == text)
    return absl::StrCat("'", absl::StrReplaceAll(text, {{"'", "'\\''"}}), "'");
  // Only this form can spell any byte on one line.
  return absl::StrCat(
      "$'",
      Printable(absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"'", "\\'"}})),
      "'");
}

}  // namespace tc
