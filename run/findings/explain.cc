#include "run/findings/explain.h"

#include <algorithm>

#include "corpus/case_file.h"
#include "shrink/edits.h"
#include "tensor/contract.h"
#include "tensor/text.h"

namespace tc {
namespace {

struct Change {
  std::string text;
  Contract contract;
};

class PromiseSearch {
 public:
  PromiseSearch(const Failure& failure, const TryUnder& try_under)
      : failure_(failure), try_under_(try_under) {
    // A larger one would take longer than the shrinking did.
    constexpr int64_t kMostElements = 1 << 14;
    if (failure.drawn && failure.drawn->InputElements() <= kMostElements)
      drawn_ = failure.drawn;
  }

  std::vector<std::string> Run() {
    const Property property = failure_.verdict.property;
    if (property == Property::kDeterminism && failure_.verdict.wrong == 0)
      TryOne("if it is not `deterministic`", &Contract::deterministic, false);
    if (property != Property::kAccuracy) return found_;
    const Format* format = Info(failure_.subject.inputs[0].dtype()).format;
    const bool is_of_fp8 = format != nullptr && IsFp8(*format);
    std::vector<const Format*> factors = {&kF32, &kTf32, &kF16, &kBf16};
    if (is_of_fp8) factors.push_back(format);
    TryFormats("if `multiply` is ", &Contract::multiply, factors);
    TryOne("if subnormals are flushed", &Contract::subnormals, "flush");
    std::vector<const Format*> sums = {&kF32, &kF16, &kBf16};
    if (is_of_fp8) sums.insert(sums.begin() + 1, &ParseFormat("e8m13"));
    TryFormats("if it accumulates in ", &Contract::accumulate, sums);
    if (!own().max_error) TryUlps();
    TryOne("with `needless_overflow`", &Contract::needless_overflow, true);
    TryOne("without `signed_zeros`", &Contract::signed_zeros, false);
    if (own().algorithm == "direct") {
      std::vector<Change> changes;
      for (const std::string& algorithm :
           failure_.space.op().judging.algorithms) {
        changes.push_back({absl::StrCat("if `algorithm` is ", algorithm),
                           With(&Contract::algorithm, algorithm)});
      }
      TakeMildest(std::ssize(changes), [&](int64_t i) { return changes[i]; });
    }
    return found_;
  }

 private:
  const Contract& own() const { return failure_.space.contract(); }

  template <typename Member, typename Value>
  Contract With(Member member, const Value& value) const {
    Contract contract = own();
    contract.*member = value;
    return contract;
  }

  template <typename Member, typename Value>
  void TryOne(const char* text, Member member, const Value& value) {
    if (own().*member == value) return;
    TakeMildest(1, [&](int64_t) { return Change{text, With(member, value)}; });
  }

  void TryFormats(const char* text, std::string Contract::* member,
                  std::vector<const Format*> formats) {
    const Format& usual =
        AccumulateFormat(own(), FormOf(failure_.subject).dtypes);
    std::erase_if(formats, [&](const Format* format) {
      return format->Holds(usual) || own().*member == format->name;
    });
    TakeMildest(std::ssize(formats), [&](int64_t i) {
      return Change{text + std::string(formats[i]->name),
                    With(member, formats[i]->name)};
    });
  }

  void TryUlps() {
    const Format* format = Info(*failure_.subject.outputs[0].dtype).format;
    if (format == nullptr || format->precision < 3) return;
    // More would leave too few digits to be called a rounding error.
    const int64_t most = int64_t{1} << std::min(format->precision - 3, 16);
    const auto change = [&](int64_t i) {
      return Change{
          absl::StrCat("with ", WithCommas(i + 1), i == 0 ? " ulp" : " ulps"),
          With(&Contract::ulps, static_cast<double>(i + 1))};
    };
    TakeMildest(most, change, /*ordered=*/true);
  }

  // A change that only takes the verdict away explains nothing, unless it is
  // that a step overflows, or that an infinity reaches other rows.
  bool Passes(const Contract& contract) const {
    const Verdict verdict = try_under_(contract, failure_.subject);
    const Symptom symptom = failure_.verdict.symptom;
    const bool overflows =
        (contract.needless_overflow != own().needless_overflow ||
         (contract.algorithm == "mixed_rows" && own().algorithm == "direct") ||
         contract.accumulate == Name(failure_.subject.inputs[0].dtype())) &&
        (symptom == Symptom::kSpuriousInfinity ||
         symptom == Symptom::kSpuriousNan);
    return verdict.outcome == Verdict::Outcome::kPassed &&
           (verdict.unjudged <= failure_.verdict.unjudged || overflows);
  }

  // Shrinking stops just past the bound, where the least change would do. So
  // one that also serves the case as it was drawn comes first. If the changes
  // are ordered, each admits all that the one before does.
  void TakeMildest(int64_t count, const std::function<Change(int64_t)>& change,
                   bool ordered = false) {
    const auto first_from = [&](int64_t low, const auto& holds) {
      if (!ordered) {
        while (low < count && !holds(change(low).contract)) ++low;
        return low;
      }
      if (!holds(change(count - 1).contract)) return count;
      for (int64_t high = count - 1; low < high;) {
        const int64_t middle = std::min((low + high) / 2, 2 * low + 1);
        holds(change(middle).contract) ? high = middle : low = middle + 1;
      }
      return low;
    };
    const int64_t least = first_from(
        0, [&](const Contract& contract) { return Passes(contract); });
    if (least == count) return;
    const int64_t for_both = first_from(least, [&](const Contract& contract) {
      return drawn_ == nullptr ||
             (!try_under_(contract, *drawn_).failed() && Passes(contract));
    });
    found_.push_back(for_both < count
                         ? change(for_both).text
                         : change(least).text + ", but not as it was drawn");
  }

  const Failure& failure_;
  const TryUnder& try_under_;
  const Case* drawn_ = nullptr;
  std::vector<std::string> found_;
};

class EditSearch {
 public:
  EditSearch(const Failure& failure, const TryCase& try_case)
      : space_(failure.space), own_(failure.subject), try_case_(try_case) {}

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

std::vector<std::string> PromisesThatPass(const Failure& failure,
                                          const TryUnder& try_under) {
  return PromiseSearch(failure, try_under).Run();
}

std::vector<std::string> EditsThatPass(const Failure& failure,
                                       const TryCase& try_case) {
  return EditSearch(failure, try_case).Run();
}

}  // namespace tc
