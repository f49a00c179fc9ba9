#include "run/findings/explain.h"

#include <algorithm>

#include "corpus/case_file.h"
#include "shrink/edits.h"
#include "tensor/text.h"

namespace tc {
namespace {

class EditSearch {
 public:
  EditSearch(const CaseSpace& space, const Case& c, const TryCase& try_case)
      : space_(space), own_(c), try_case_(try_case) {}

  std::vector<std::string> Run() {
    Try(own_.inputs.size() == 1 ? "with a dense input" : "with dense inputs",
        [](Case& c) {
          for (Tensor& x : c.inputs) x.layout().strides.clear();
          if (c.in_place) c.outputs[0].layout.strides.clear();
        });
    Try("with a dense output", [](Case& c) {
      for (Output& y : std::span(c.outputs).subspan(c.in_place))
        y.layout.strides.clear();
    });
    Try("with aligned tensors", [](Case& c) {
      for (Tensor& x : c.inputs) x.layout().offset = 0;
      for (Output& y : c.outputs) y.layout.offset = 0;
    });
    Try("if it is not in place", [](Case& c) { c.in_place = false; });
    Try("if its NaN has no payload",
        [](Case& c) { c = WithPlainNans(std::move(c)); });
    for (const Dim& dim : DimsOf(space_, own_)) TryShorter(dim);
    return found_;
  }

 private:
  // Twice, or a race that is lost now and then would explain itself.
  bool Passes(Case c) const {
    if (c == own_ || space_.Complete(c)) return false;
    const auto passes = [&] {
      const Verdict verdict = try_case_(c);
      return verdict.outcome == Verdict::Outcome::kPassed &&
             verdict.elements > 0;
    };
    const bool at_first = passes();
    return at_first && passes();
  }

  void Try(const char* text, void (*edit)(Case&)) {
    Case c = own_;
    edit(c);
    if (Passes(std::move(c))) found_.emplace_back(text);
  }

  // The size is to blame only if it does not matter which end is cut off, and
  // if it is more than a few values that go wrong together need.
  void TryShorter(const Dim& dim) {
    if (dim.extent <= 4 || dim.is_groups || dim.occurrences.empty()) return;
    for (const int64_t start : {0, 1}) {
      if (!Passes(Shortened(space_, own_, dim, start, dim.extent - 1))) return;
    }
    const Occurrence& first = dim.occurrences[0];
    // Axes may share a name, as spatial ones do.
    const std::string text = absl::StrCat(
        "at ", NameOf(first), " = ", (dim.extent - 1) * first.outer,
        " but not ", dim.extent * first.outer);
    if (std::ranges::count(found_, text) == 0) found_.push_back(text);
  }

  std::string NameOf(const Occurrence& where) const {
    const Op& op = space_.op();
    const Signature signature = op.shapes.signature(FormOf(own_));
    if (where.input < signature.inputs.size() &&
        where.axis < signature.inputs[where.input].size()) {
      std::string name(signature.inputs[where.input][where.axis].name);
      if (!name.empty()) return name;
    }
    if (own_.inputs[where.input].rank() == 1) return "n";
    return absl::StrCat(op.schema.InputName(where.input, own_.inputs.size()),
                        ".shape[", where.axis, "]");
  }

  const CaseSpace& space_;
  const Case& own_;
  const TryCase& try_case_;
  std::vector<std::string> found_;
};

}  // namespace

std::vector<std::string> EditsThatPass(const CaseSpace& space, const Case& c,
                                       const TryCase& try_case) {
  return EditSearch(space, c, try_case).Run();
}

}  // namespace tc
