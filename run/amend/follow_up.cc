#include "run/amend/follow_up.h"

#include <algorithm>

#include "ops/core/validate.h"
#include "run/amend/amender.h"
#include "run/amend/survey.h"
#include "run/check/check_task.h"
#include "run/results/conclusion.h"
#include "tensor/contract.h"

namespace tc {
namespace {

using enum Concession::Kind;

bool IsOrdinaryInexact(const Witness& witness) {
  return witness.input_class == InputClass::kOrdinary && witness.is_steady &&
         witness.verdict.property == Property::kAccuracy;
}

// A task under another contract, which saves nothing.
class Trial {
 public:
  Trial(const Task& own, Contract contract)
      : space_(own.space->op(), contract),
        drawing_space_(own.space->op(), WithLimitOf(own, std::move(contract))),
        task_(own) {
    task_.space = &space_;
    task_.drawing_space = &drawing_space_;
    task_.is_trial = true;
    task_.keeps_going = task_.wants_plots = task_.shares_corpus = false;
    if (const auto& tell = own.worker.on_progress) {
      task_.worker.on_progress =
          [tell, end = own.first_case + own.cases](int64_t) { tell(end); };
    }
    worker_.emplace(*task_.kernel, drawing_space_, task_.worker);
  }

  KernelResult Run() {
    KernelResult result = {.may_decline =
                               space_.op().values.examples != nullptr};
    Investigator investigator(task_, *worker_, result);
    CheckTask(task_, *worker_, investigator, result);
    result.dtypes.push_back({.dtype = task_.stream.dtype,
                             .was_to_draw = true,
                             .counts = result.counts});
    Conclude(result, /*is_exhaustive_shard=*/false);
    return result;
  }

  const CaseSpace& drawing_space() const { return drawing_space_; }
  Worker& worker() { return *worker_; }

 private:
  static Contract WithLimitOf(const Task& own, Contract contract) {
    contract.max_elements = own.drawing_space->contract().max_elements;
    return contract;
  }

  CaseSpace space_;
  CaseSpace drawing_space_;
  Task task_;
  std::optional<Worker> worker_;
};

class Follower {
 public:
  Follower(const Task& task, Worker& worker, Investigator& investigator,
           KernelResult& result)
      : task_(task),
        worker_(worker),
        investigator_(investigator),
        result_(result),
        concessions_(*task.space),
        amender_(task, concessions_, worker) {}

  void Run() {
    bool is_explained = true;
    for (size_t i = 0; i < result_.findings.size(); ++i)
      is_explained &= Explain(WitnessOf(result_.findings[i]), i, worker_);
    // Each key has a few steps, and rare errors may call for one after another.
    constexpr int kMostTrials = 12;
    for (int i = 0; is_explained && i < kMostTrials; ++i) {
      amender_.Prune();
      const Ints amendment = amender_.amendment();
      // A failure that does not recur is accounted for by no change at all.
      if (amendment.empty() || !tried_.insert(amendment).second) return;
      Announce("checking it under " + ToText(concessions_.KeysOf(amendment)));
      Trial trial(task_, concessions_.ContractOf(amendment));
      KernelResult outcome = trial.Run();
      if (outcome.status() == Status::kPassed) {
        if (!IsBlindWhereItWasWrong(outcome.counts))
          NotePass(trial.drawing_space(), outcome.counts);
        for (Finding& finding : result_.findings) NoteNeeds(amendment, finding);
        return;
      }
      is_explained = !outcome.findings.empty();
      for (Finding& finding : outcome.findings)
        is_explained &= TakeOver(std::move(finding), trial.worker());
    }
  }

 private:
  void Announce(std::string doing) const {
    if (task_.worker.activity != nullptr)
      task_.worker.activity->Set(std::move(doing));
  }

  Witness WitnessOf(const Finding& finding) const {
    Witness witness = {finding.subject, finding.verdict, finding.input_class,
                       finding.is_steady() && !finding.is_sampled};
    if (finding.invalid) return witness;
    // It was stored to stand alone.
    Form form = FormOf(witness.subject);
    NormalizeForm(task_.space->op(), form);
    witness.subject.attrs = form.attrs;
    task_.space->Complete(witness.subject);
    return witness;
  }

  Survey Surveyed(Worker& judging) const {
    Announce("looking for the worst form of a failure");
    Contract ordinary = task_.drawing_space->contract();
    ordinary.values = "ordinary";
    ordinary.empty = false;
    auto [least, most] = concessions_.ContractOf(amender_.amendment()).rank;
    ordinary.rank = {std::clamp(1, least, most), most};
    try {
      return SurveyOf(task_, CaseSpace(task_.space->op(), ordinary), judging);
    } catch (const Error&) {
      return {};  // Its contract has no such case.
    }
  }

  // Returns whether the amendment now accounts for a failure that judging saw.
  // It is one of the fault of that finding, if there is one.
  bool Explain(const Witness& witness, std::optional<size_t> number,
               Worker& judging) {
    Finding unsaved;
    Finding& finding = number ? result_.findings[*number] : unsaved;
    if (!IsOrdinaryInexact(witness))
      return finding.is_accounted_for = amender_.Add(witness);
    // The survey is spared where the fault is plain and beyond any amendment.
    if (witness.verdict.error_beside_output > kPlainError &&
        !amender_.CouldAdd(witness)) {
      NoteGrossForm({witness.subject, witness.verdict}, finding);
      return finding.is_accounted_for = false;
    }
    const Survey survey = Surveyed(judging);
    amender_.Note(survey);
    Announce("looking for a contract that it meets");
    const bool is_explained = amender_.Add(witness);
    // One that is not accounted for may be of another fault, which the next
    // trial finds and shrinks.
    if (const auto& worst = survey.furthest_past_bound; worst && is_explained)
      amender_.Add({worst->subject, worst->verdict});
    const std::optional<FailingCase>& gross = survey.grossest;
    if (gross &&
        (!is_explained || amender_.Admits(amender_.amendment(),
                                          {gross->subject, gross->verdict})))
      NoteGrossForm(*gross, finding);
    return finding.is_accounted_for = is_explained;
  }

  void NoteGrossForm(const FailingCase& gross, Finding& finding) const {
    const Verdict& shown =
        finding.gross_form ? finding.gross_form->verdict : finding.verdict;
    constexpr double kLeastShown = 1e-4;
    if (gross.verdict.error_beside_output >
            std::max(2 * shown.error_beside_output, kLeastShown) &&
        std::isfinite(gross.verdict.relative_error)) {
      finding.gross_form = {
          ExtentsText(task_.space->op(), FormOf(gross.subject)), gross.verdict};
    }
  }

  // The finding, if any, that a trial's failure shows again.
  std::optional<size_t> EarlierFinding(const Witness& later) const {
    for (size_t i = 0; i < result_.findings.size(); ++i) {
      const Witness earlier = WitnessOf(result_.findings[i]);
      if (earlier.input_class != later.input_class ||
          !later.verdict.FailsLike(earlier.verdict))
        continue;
      // At the edges, a narrower contract only moves a fault inwards.
      if (later.input_class != InputClass::kOrdinary) return i;
      const Fingerprint one(*task_.space, earlier.subject, earlier.verdict);
      const Fingerprint two(*task_.space, later.subject, later.verdict);
      if (one.HasFormOf(two) && one.symptom == two.symptom) return i;
    }
    return std::nullopt;
  }

  // Returns whether the amendment now accounts for a trial's finding.
  bool TakeOver(Finding finding, Worker& judging) {
    // Its marks allow fewer failures than it has among the cases that are left.
    if (finding.is_sampled) return false;
    const Witness witness = WitnessOf(finding);
    std::optional<size_t> earlier = EarlierFinding(witness);
    const auto is_inexact = [&](const Finding& one) {
      return IsOrdinaryInexact(WitnessOf(one));
    };
    // More rounding than was allowed for is no second fault.
    const auto rounding = std::ranges::find_if(result_.findings, is_inexact);
    if (!earlier && IsOrdinaryInexact(witness) &&
        rounding != result_.findings.end() && amender_.Add(witness))
      earlier = rounding - result_.findings.begin();
    if (!earlier && investigator_.Adopt(std::move(finding), witness.subject))
      earlier = result_.findings.size() - 1;
    if (Explain(witness, earlier, judging)) return true;
    // What looked like the worst of some rounding may well have been this.
    for (Finding& other : result_.findings) {
      if (other.is_accounted_for && IsOrdinaryInexact(witness))
        other.gross_form.reset();
    }
    return false;
  }

  // Such a pass says nothing of a kernel that has been seen to be far off.
  bool IsBlindWhereItWasWrong(const Counts& counts) const {
    return amender_.gross_error() > kPlainError &&
           counts.largest.sensitivity.at_largest().value_or(0) > kPlainError;
  }

  void NotePass(const CaseSpace& space, const Counts& counts) {
    const Ints& amendment = amender_.amendment();
    AmendedPass& pass = result_.amended_pass.emplace(amendment, counts);
    for (const int64_t place : amendment) {
      const Concession& concession = concessions_[place];
      if (!pass.own_sensitivity &&
          (concession.kind == kUlps || concession.kind == kArithmetic)) {
        pass.own_sensitivity =
            SensitivityUnder(task_.space->contract(), space, task_.stream);
      }
    }
  }

  // Gives a finding the conditions that it cannot pass without.
  void NoteNeeds(const Ints& amendment, Finding& finding) {
    const Witness witness = WitnessOf(finding);
    // Those of an earlier amendment go.
    for (int64_t i = 0; i < concessions_.size(); ++i)
      std::erase(finding.passes, concessions_[i].condition);
    std::vector<std::string> conditions;
    for (const int64_t place : amendment) {
      const Concession& concession = concessions_[place];
      Ints rest = amendment;
      std::erase(rest, place);
      if (concession.kind == kTameValues || amender_.Admits(rest, witness))
        continue;
      finding.needs_its_class |= finding.input_class != InputClass::kOrdinary &&
                                 concession.kind <= kRange;
      // Rounding first shows at some size, which is then no tile's edge.
      if (concession.kind == kArithmetic)
        std::erase_if(finding.passes, [](const std::string& edit) {
          return edit.starts_with("at ");
        });
      if (concession.kind != kInputs)
        conditions.push_back(concession.condition);
    }
    finding.passes.insert(finding.passes.begin(), conditions.begin(),
                          conditions.end());
  }

  // Nobody takes an error of this size for a slight one.
  static constexpr double kPlainError = 0.25;

  const Task& task_;
  Worker& worker_;
  Investigator& investigator_;
  KernelResult& result_;
  Concessions concessions_;
  Amender amender_;
  std::set<Ints> tried_;
};

}  // namespace

void FollowUp(const Task& task, Worker& worker, Investigator& investigator,
              KernelResult& result) {
  Follower(task, worker, investigator, result).Run();
}

}  // namespace tc
