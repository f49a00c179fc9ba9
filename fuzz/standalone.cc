#include "fuzz/standalone.h"

#include <map>

#include "fuzz/search/explorer.h"
#include "fuzz/search/libfuzzer.h"
#include "fuzz/targets.h"
#include "ops/space/invalid_draws.h"
#include "props/open_kernel.h"

namespace tc {
namespace {

class StandaloneTarget : public FuzzTarget {
 public:
  StandaloneTarget(Backend backend, const Filters& filters,
                   std::function<void(const KernelResult&)> on_finding)
      : backend_(std::move(backend)),
        targets_(backend_, filters),
        on_finding_(std::move(on_finding)) {
    explorers_.reserve(targets_.list.size());
    for (const auto [kernel, dtype] : targets_.list) {
      WithContext(kernel->name, [&] { opened_.try_emplace(kernel, *kernel); });
      explorers_.emplace_back(opened_.at(kernel).space, dtype,
                              KeyOf(kernel->name, dtype));
    }
  }

  bool Run(std::string_view bytes) override {
    const FuzzInput input = FromBytes(bytes);
    const size_t place = PlaceOf(input.key, targets_.keys);
    const auto [kernel, dtype] = targets_.list[place];
    Opened& opened = opened_.at(kernel);
    Explorer& explorer = explorers_[place];
    const auto take = [&](const Explorer::Outcome& outcome, bool of_invalid) {
      ShowToLibFuzzer(outcome.traced, targets_.keys[place]);
      ShowToLibFuzzer(outcome.own, targets_.keys[place]);
      if (!outcome.verdict.failed()) return;
      Finding finding = {.dtype = dtype,
                         .subject = explorer.subject(),
                         .verdict = outcome.verdict};
      if (of_invalid) {
        const InvalidCase invalid_case =
            DrawInvalidCase(opened.space, finding.subject,
                            input.invalid_case_seed)
                .value();
        finding.subject = invalid_case.content;
        finding.invalid = invalid_case.how;
      }
      on_finding_(
          {.name = kernel->name, .op = kernel->op, .findings = {finding}});
    };
    Checker& checker = opened.opened.checker();
    const Explorer::Outcome outcome =
        explorer.Run(bytes, checker, Certainty::kConfirmed);
    take(outcome, /*of_invalid=*/false);
    if (outcome.verdict.outcome != Verdict::Outcome::kPassed) return true;
    if (const auto invalid_case =
            explorer.RunInvalidCase(checker, Certainty::kConfirmed))
      take(*invalid_case, /*of_invalid=*/true);
    return true;
  }

  std::string Vary(std::string_view bytes, std::string_view other,
                   uint64_t seed) override {
    Random random(seed);
    // Only so does a kernel get its first input.
    const size_t place = random.Chance(0.03)
                             ? Below(random.Next(), explorers_.size())
                             : PlaceOf(FromBytes(bytes).key, targets_.keys);
    Explorer& explorer = explorers_[place];
    return other.empty() ? explorer.Mutate(bytes, random.Next())
                         : explorer.CrossOver(bytes, other, random.Next());
  }

 private:
  struct Opened {
    explicit Opened(const Kernel& kernel)
        : space(RequireOp(kernel.op), kernel.contract()),
          opened(kernel, space, {WithVariables({}), TraceCrossing}) {}

    CaseSpace space;
    OpenKernel opened;
  };

  const Backend backend_;
  const Targets targets_;
  std::function<void(const KernelResult&)> on_finding_;
  std::map<const Kernel*, Opened> opened_;
  std::vector<Explorer> explorers_;
};

}  // namespace

void StandAlone(Backend backend, const Filters& filters,
                std::function<void(const KernelResult&)> on_finding) {
  // It is never destroyed, since libFuzzer exits from within.
  SetTarget(
      new StandaloneTarget(std::move(backend), filters, std::move(on_finding)));
}

}  // namespace tc
