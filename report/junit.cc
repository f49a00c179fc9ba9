#include "report/junit.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "base/utf8.h"
#include "tensor/dtype.h"

namespace tc {
namespace {

std::string EscapedForXml(std::string_view text) {
  // XML forbids these even as references.
  const std::string allowed = EscapedUtf8(text, [](uint32_t code) {
    return (code < ' ' && code != '\n' && code != '\t') ||
           (code >= 0x7f && code < 0xa0) || code == 0xfffe || code == 0xffff;
  });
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
      absl::StrReplaceAll(EscapedForXml(value),
                          {{"\"", "&quot;"}, {"\n", "&#10;"}, {"\t", "&#9;"}}),
      "\"");
}

std::string Element(const char* tag, const std::string& attributes,
                    const std::string& text) {
  if (attributes.empty() && text.empty()) return "";
  return absl::StrCat("      <", tag, attributes, ">", EscapedForXml(text),
                      "</", tag, ">\n");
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
      rest.fixed.clear();
      ++failures_;
      outcome = Element("failure",
                        Message(absl::StrCat(Name(first.dtype), " ", property,
                                             ": ", first.verdict.message)) +
                            Attribute("type", property),
                        KernelReport(rest, style) + problems);
    } else if (kernel.status() == Status::kInconclusive) {
      outcome = ErrorElement(kernel.reason(), problems,
                             kernel.errors.empty() ? "inconclusive" : "error");
    } else if (kernel.status() == Status::kSkipped) {
      ++skipped_;
      outcome = Element("skipped", Message(kernel.reason()), "");
    }
    AddCase(kernel.name, kernel.seconds,
            outcome + Element("system-out", "", KernelReport(kernel, style)) +
                Element("system-err", "", problems));
  }

  std::string Finish(const RunResult& run) {
    if (!run.errors.empty())
      AddCase("(the run)", 0, ErrorElement(run.errors[0], RunProblems(run)));
    const std::string totals =
        absl::StrFormat(R"( tests="%d" failures="%d" errors="%d" time="%.3f")",
                        tests_, failures_, errors_, seconds_);
    // The schema of Jenkins's xUnit plug-in has `skipped` only on a testsuite.
    std::string xml =
        absl::StrCat("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites",
                     Attribute("name", "tensorcheck"), totals,
                     ">\n  <testsuite", Attribute("name", backend_), totals,
                     Attribute("skipped", absl::StrCat(skipped_)), ">\n");
    if (run.seed) {
      absl::StrAppend(&xml, R"(    <properties><property name="seed" value=")",
                      *run.seed, "\"/></properties>\n");
    }
    return absl::StrCat(xml, cases_, "    <system-err>",
                        EscapedForXml(RunProblems(run)),
                        "</system-err>\n  </testsuite>\n</testsuites>\n");
  }

 private:
  std::string ErrorElement(const std::string& first, const std::string& all,
                           const char* type = "error") {
    ++errors_;
    return Element("error", Message(first) + Attribute("type", type), all);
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
