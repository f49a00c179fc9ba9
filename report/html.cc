#include "report/html.h"

#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <set>

#include "report/figures.h"
#include "report/passes_under.h"
#include "report/summary.h"
#include "tensor/text.h"

namespace tc {
namespace {

using absl::StrAppend;
using absl::StrCat;

constexpr char kHead[] = R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --ink: #1c2128; --dim: #59636e; --line: #d5dae0; --paper: #fff;
  --panel: #f5f7f9; --good: #e3f4e8; --bad: #fde3e1; --known: #fdf1cf; --red: #cf222e; --blue: #1f6fd0; }
@media (prefers-color-scheme: dark) { :root { --ink: #e3e8ee; --dim: #9aa4af; --line: #39414b;
  --paper: #11151a; --panel: #1b2129; --good: #15301f; --bad: #481c1e; --known: #3d3210;
  --red: #ff7b72; --blue: #62aaff; } }
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper);
  max-width: 70rem; margin: 1.5rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
h1 { font-size: 1.5rem; margin: 0; } h2 { font-size: 1.2rem; margin: 1.6rem 0 .5rem; }
h3 { font-size: 1rem; margin: 0; } a { color: inherit; } p { margin: .4rem 0; }
small, figcaption, caption, .note { color: var(--dim); font-size: .85rem; }
pre { background: var(--panel); padding: .6rem .8rem; margin: .5rem 0; border-radius: 6px;
  white-space: pre-wrap; font-size: .85rem; }
.summary { white-space: pre-line; } .command { user-select: all; } .wide { overflow-x: auto; }
table { border-collapse: collapse; } caption { text-align: left; white-space: nowrap; }
#results :is(th, td) { border: 1px solid var(--line); padding: .2rem .6rem; text-align: left;
  overflow-wrap: normal; }
#results td { white-space: nowrap; }
.passed { background: var(--good); } .failed, .inconclusive { background: var(--bad); font-weight: 600; }
.known { background: var(--known); } .skipped { color: var(--dim); }
article, details { border: 1px solid var(--line); border-radius: 6px; padding: .5rem .8rem; margin: .6rem 0; }
summary { cursor: pointer; font-weight: 600; } figure { margin: .4rem 0; }
.row { display: flex; flex-wrap: wrap; gap: .4rem 1.6rem; align-items: start; }
.row figure { flex: 0 1 32rem; } .row table { font-size: .8rem; min-width: 6rem; } .row td { padding: 0 .4rem 0 0; }
.row td:nth-child(2) { text-align: right; } .bar { height: .55rem; background: var(--blue); }
svg { max-width: 100%; height: auto; display: block; } text { font-size: 10px; fill: var(--dim); }
.plot path { fill: none; } .grid { stroke: var(--line); } .bound { stroke: var(--ink); stroke-width: 1.2; }
.dots { stroke-linecap: round; } .dots.right { stroke: var(--blue); stroke-width: 3; }
.dots.wrong { stroke: var(--red); stroke-width: 5; }
.map .right { fill: var(--line); } .map .unjudged { fill: #d4a72c; } .map .wrong { fill: var(--red); }
</style>
)";

// All text that is not ours goes through this.
std::string Escaped(const std::string& text) {
  std::string shown;
  const char* separator = "";
  for (const auto line : absl::StrSplit(text, '\n'))
    StrAppend(&shown, std::exchange(separator, "\n"),
              Printable(std::string(line)));
  return absl::StrReplaceAll(
      shown, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string Cell(const KernelResult& kernel, size_t number, DType dtype) {
  const auto result =
      std::ranges::find(kernel.dtypes, dtype, &DTypeResult::dtype);
  if (result == kernel.dtypes.end()) return "<td></td>";
  size_t first = 0;
  for (const auto& [findings, word] : {std::pair(&kernel.findings, "failed"),
                                       std::pair(&kernel.known, "known")}) {
    const auto found = std::ranges::find(*findings, dtype, &Finding::dtype);
    if (found != findings->end()) {
      return StrCat("<td class=\"", word, "\"><a href=\"#finding-", number, "-",
                    first + (found - findings->begin()), "\">", word, ": ",
                    Name(found->verdict.property), "</a></td>");
    }
    first += findings->size();
  }
  const Counts& counts = result->counts;
  if (const char* word = Name(result->status);
      result->status != Status::kPassed)
    return StrCat("<td class=\"", word, "\">", word, "</td>");
  std::string cell = StrCat("<td class=\"passed\" title=\"",
                            WithCommas(counts.cases), " cases\">passed");
  if (counts.closest.share > 0) {
    absl::StrAppendFormat(&cell, " <small>%.2g ulp, %.0f%%</small>",
                          counts.closest.worst.ulps,
                          100 * counts.closest.share);
  }
  return cell + "</td>";
}

std::string ResultsTable(const RunResult& run) {
  std::set<DType> dtypes;
  for (const KernelResult& kernel : run.kernels) {
    for (const DTypeResult& one : kernel.dtypes) dtypes.insert(one.dtype);
  }
  std::string html =
      R"(<div class="wide"><table id="results"><tr><th>kernel</th><th>op</th>)";
  for (const DType dtype : dtypes)
    StrAppend(&html, "<th>", Name(dtype), "</th>");
  for (size_t k = 0; k < run.kernels.size(); ++k) {
    const KernelResult& kernel = run.kernels[k];
    StrAppend(&html, "</tr>\n<tr><th><a href=\"#kernel-", k, "\">",
              Escaped(kernel.name), "</a></th><td>", Escaped(kernel.op),
              "</td>");
    if (kernel.dtypes.empty()) {
      const char* word = Name(kernel.status());
      StrAppend(&html, "<td class=\"", word, "\" colspan=\"",
                std::max<size_t>(dtypes.size(), 1), "\">", word, "</td>");
      continue;
    }
    for (const DType dtype : dtypes) html += Cell(kernel, k, dtype);
  }
  return html +
         "</tr></table></div>\n<p class=\"note\">Beside a pass is the error "
         "that came "
         "nearest to its bound, and its share of that bound.</p>\n";
}

std::string FindingArticle(const KernelResult& kernel, const Finding& finding,
                           const std::string& id, const ConsoleStyle& style) {
  Finding unsaved = finding;
  unsaved.file.clear();
  const std::pair<std::string, std::string> text = absl::StrSplit(
      FindingReport(kernel, unsaved, style), absl::MaxSplits('\n', 1));
  std::string html =
      StrCat("<article id=\"", id, "\"><h3>", Escaped(text.first), "</h3><pre>",
             Escaped(text.second), "</pre>");
  if (!finding.file.empty()) {
    StrAppend(
        &html, "<pre class=\"command\">",
        Escaped(Printable(style.replay_command(kernel.name, finding.file))),
        "</pre>");
  }
  if (const std::optional<WrongMap>& map = finding.map) {
    StrAppend(
        &html, "<figure>", MapFigure(*map), "<figcaption>",
        Escaped(map->output), ToText(map->shape),
        finding.drawn_elements > 0 && !map->is_of_shrunk_case
            ? " before shrinking"
            : "",
        ", with its last long axis across: ", WithCommas(map->wrong), " of ",
        WithCommas(map->looked_at),
        map->looked_at < ElementCount(map->shape) ? " sampled" : "",
        " elements are wrong (red). Yellow is unjudged.</figcaption></figure>");
  }
  return html + "</article>\n";
}

std::string FindingArticles(const RunResult& run, const ConsoleStyle& style) {
  std::string fresh;
  std::string known;
  for (size_t k = 0; k < run.kernels.size(); ++k) {
    const KernelResult& kernel = run.kernels[k];
    size_t number = 0;
    for (const auto* findings : {&kernel.findings, &kernel.known}) {
      for (const Finding& finding : *findings) {
        (finding.known ? known : fresh) += FindingArticle(
            kernel, finding, StrCat("finding-", k, "-", number++), style);
      }
    }
    if (kernel.passes_under)
      StrAppend(&fresh, "<pre>", Escaped(PassesUnderReport(kernel, style)),
                "</pre>\n");
  }
  return StrCat(fresh.empty() ? "" : "<h2>Findings</h2>\n", fresh,
                known.empty() ? "" : "<h2>Known faults</h2>\n", known);
}

std::string CoverageTables(const KernelResult& kernel) {
  std::vector<Covered> all;
  for (const DTypeResult& one : kernel.dtypes) {
    const std::vector<Covered>& own = one.plot_data.coverage;
    for (size_t i = 0; i < own.size(); ++i) {
      if (i == all.size()) all.push_back({own[i].topic, own[i].trait});
      all[i].cases += own[i].cases;
    }
  }
  if (all.empty()) return "";
  const int64_t most = std::ranges::max(all, {}, &Covered::cases).cases;
  std::string html;
  for (size_t i = 0; i < all.size(); ++i) {
    const auto& [topic, trait, cases] = all[i];
    if (i == 0 || topic != all[i - 1].topic)
      StrAppend(&html, i > 0 ? "</table>" : "", "<table><caption>cases by ",
                topic, "</caption>");
    absl::StrAppendFormat(
        &html,
        R"(<tr><td>%s</td><td>%s</td><td><div class="bar" style="width:%dpx"></div></td></tr>)",
        Escaped(trait), WithCommas(cases), (80 * cases + most - 1) / most);
  }
  return StrCat("<div class=\"row coverage\">", html, "</table></div>");
}

std::string KernelDetails(const KernelResult& kernel, size_t number,
                          bool open) {
  std::string html = StrCat("<details", open ? " open" : "", "><summary>",
                            Escaped(kernel.name), "</summary><p id=\"kernel-",
                            number, "\">", TallyText(kernel.counts), "</p>");
  for (const std::string& file : kernel.fixed)
    StrAppend(&html, "<p>", Escaped(file), " now passes</p>");
  std::string plots;
  for (const DTypeResult& one : kernel.dtypes) {
    if (one.counts.exhaustive.values > 0)
      StrAppend(&html, "<p>", ExhaustiveText(one), "</p>");
    if (one.counts.largest.work > 0)
      StrAppend(&html, "<p>", Name(one.dtype), ": ",
                Escaped(ReachText(one.counts)), "</p>");
    if (const std::string text = SensitivityText(one.counts);
        !text.empty() && kernel.findings.empty())
      StrAppend(&html, "<p>", Name(one.dtype),
                ": it would have caught a relative error of ", text, "</p>");
    if (one.plot_data.errors.empty()) continue;
    StrAppend(&plots, "<figure>", ErrorFigure(one.plot_data.errors, one.dtype),
              "<figcaption>", Name(one.dtype),
              ": the worst error in ulps near each first input. The line is "
              "its bound, and red is wrong.</figcaption></figure>");
  }
  return StrCat(html, "<div class=\"row\">", plots, "</div>",
                CoverageTables(kernel), "</details>\n");
}

}  // namespace

std::string HtmlReport(const RunResult& run, const std::string& backend,
                       double seconds, const ConsoleStyle& style) {
  constexpr size_t kMostOpen = 12;
  const std::string title = "tensorcheck: " + Escaped(backend);
  std::string html = StrCat(kHead, "<title>", title, "</title>\n<h1>", title,
                            "</h1><p class=\"summary\">", Summary(run, seconds),
                            "</p>\n", ResultsTable(run));
  std::string problems = RunProblems(run);
  for (const KernelResult& kernel : run.kernels)
    problems += KernelProblems(kernel);
  if (!problems.empty())
    StrAppend(&html, "<h2>Warnings and errors</h2><pre>", Escaped(problems),
              "</pre>\n");
  StrAppend(&html, FindingArticles(run, style),
            "<h2>Errors and coverage</h2>\n");
  for (size_t k = 0; k < run.kernels.size(); ++k) {
    const KernelResult& kernel = run.kernels[k];
    html += KernelDetails(
        kernel, k, run.kernels.size() <= kMostOpen || !kernel.findings.empty());
  }
  return html + "</html>\n";
}

}  // namespace tc
