#include "report/junit.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include <bit>

#include "tensor/dtype.h"

namespace tc {
namespace {

// The length of the UTF-8 character that text starts with, or 0 if it is
// malformed, a control character, or one that XML forbids even as a reference.
size_t AllowedLength(std::string_view text) {
  const uint8_t lead = text[0];
  const size_t length = std::countl_one(lead);
  if (length == 0)
    return (lead >= ' ' && lead != 0x7f) || lead == '\n' || lead == '\t';
  if (length == 1 || length > 4 || length > text.size()) return 0;
  uint32_t code = lead & (0x7f >> length);
  for (const uint8_t byte : text.substr(1, length - 1)) {
    if (byte >> 6 != 2) return 0;
    code = code << 6 | (byte & 0x3f);
  }
  constexpr uint32_t kLeast[] = {0xa0, 0x800, 0x10000};
  const bool allowed = code >= kLeast[length - 2] && code <= 0x10ffff &&
                       (code < 0xd800 || code > 0xdfff) && code != 0xfffe &&
                       code != 0xffff;
  return allowed ? length : 0;
}

std::string Escaped(std::string_view text) {
  std::string allowed;
  while (!text.empty()) {
    const size_t length = AllowedLength(text);
    if (length == 0)
      absl::StrAppendFormat(&allowed, "\\x%02x", static_cast<uint8_t>(text[0]));
    allowed += text.substr(0, length);
    text.remove_prefix(length == 0 ? 1 : length);
  }
  // Jenkins and GitLab take the last of these for an order to publish a file.
  return absl::StrReplaceAll(allowed, {{"&", "&amp;"},
                                       {"<", "&lt;"},
                                       {">", "&gt;"},
                                       {"[[ATTACHMENT|", "[[ATTACHMENT\\x7c"}});
}

// A parser would turn a bare tab or line break here into a space.
std::string Attribute(const char* name, const std::string& value) {
  return absl::StrCat(
      " ", name, "=\"",
      absl::StrReplaceAll(Escaped(value),
                          {{"\"", "&quot;"}, {"\n", "&#10;"}, {"\t", "&#9;"}}),
      "\"");
}

std::string Element(const char* tag, const std::string& attributes,
                    const std::string& text) {
  if (attributes.empty() && text.empty()) return "";
  return absl::StrCat("      <", tag, attributes, ">", Escaped(text), "</", tag,
                      ">\n");
}

std::string Message(const std::string& text) {
  return Attribute("message", text.substr(0, text.find('\n')));
}

class Suite {
 public:
  explicit Suite(std::string backend) : backend_(std::move(backend)) {}

  // Readers show one outcome of a testcase, so all its faults share one.
  void AddKernel(const KernelResult& kernel, const ConsoleStyle& style) {
    const std::string problems = KernelProblems(kernel);
    std::string outcome;
    if (!kernel.findings.empty()) {
      const Finding& first = kernel.findings[0];
      const char* property = Name(first.verdict.property);
      KernelResult rest = kernel;
      rest.known.clear();
      rest.mended.clear();
      ++failures_;
      outcome = Element("failure",
                        Message(absl::StrCat(Name(first.dtype), " ", property,
                                             ": ", first.verdict.message)) +
                            Attribute("type", property),
                        KernelReport(rest, style) + problems);
    } else if (!kernel.errors.empty()) {
      outcome = ErrorElement(kernel.errors[0], problems);
    } else if (kernel.status() == KernelResult::Status::kSkipped) {
      ++skipped_;
      outcome =
          Element("skipped",
                  Message(kernel.warnings.empty() ? "no case was checked"
                                                  : kernel.warnings.back()),
                  "");
    }
    AddCase(kernel.name, kernel.seconds,
            outcome + Element("system-out", "", KernelReport(kernel, style)) +
                Element("system-err", "", problems));
  }

  std::string Finish(const RunResult& run) {
    if (!run.errors.empty())
      AddCase("(the run)", 0, ErrorElement(run.errors[0], RunProblems(run)));
    const std::string totals = absl::StrFormat(
        R"( tests="%d" failures="%d" errors="%d" skipped="%d" time="%.3f")",
        tests_, failures_, errors_, skipped_, seconds_);
    std::string xml = absl::StrCat(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites",
        Attribute("name", "tensorcheck"), totals, ">\n  <testsuite",
        Attribute("name", backend_), totals, ">\n");
    if (run.seed) {
      absl::StrAppend(&xml, R"(    <properties><property name="seed" value=")",
                      *run.seed, "\"/></properties>\n");
    }
    return absl::StrCat(xml, cases_, "    <system-err>",
                        Escaped(RunProblems(run)),
                        "</system-err>\n  </testsuite>\n</testsuites>\n");
  }

 private:
  std::string ErrorElement(const std::string& first, const std::string& all) {
    ++errors_;
    return Element("error", Message(first) + Attribute("type", "error"), all);
  }

  void AddCase(const std::string& name, double seconds,
               const std::string& body) {
    ++tests_;
    seconds_ += seconds;
    absl::StrAppendFormat(
        &cases_, "    <testcase%s%s time=\"%.3f\">\n%s    </testcase>\n",
        Attribute("classname", backend_), Attribute("name", name), seconds,
        body);
  }

  std::string backend_;
  std::string cases_;
  int tests_ = 0;
  int failures_ = 0;
  int errors_ = 0;
  int skipped_ = 0;
  double seconds_ = 0;
};

}  // namespace

std::string JUnitReport(const RunResult& run, const std::string& backend,
                        const ConsoleStyle& style) {
  Suite suite(backend);
  for (const KernelResult& kernel : run.kernels) suite.AddKernel(kernel, style);
  return suite.Finish(run);
}

}  // namespace tc
