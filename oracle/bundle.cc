#include "oracle/bundle.h"

#include <algorithm>

#include "oracle/estimate.h"
#include "oracle/expr/node.h"

namespace tc {
namespace {

// All that a Model reads from such a root.
bool HaveOneModel(const Node& a, const Node& b) {
  return (a.regime == Regime::kGradient ||
          a.regime == Regime::kRearrangeable) &&
         a.regime == b.regime && a.rounds && b.rounds &&
         a.underflow_reach == b.underflow_reach &&
         a.has_computed_factors == b.has_computed_factors &&
         a.has_running_mean == b.has_running_mean &&
         a.input_dtypes == b.input_dtypes;
}

Tensor JoinedOutputs(const Bundle& bundle, const std::vector<Tensor>& outputs) {
  Tensor joined(bundle.dtype, bundle.joined.shape(), kShapeLimit);
  std::byte* next = joined.data();
  for (const size_t i : bundle.members)
    next = std::copy_n(outputs[i].data(), outputs[i].byte_size(), next);
  return joined;
}

}  // namespace

std::vector<Bundle> Bundled(const std::vector<Expr>& references,
                            const std::vector<DType>& dtypes) {
  std::vector<Bundle> bundles;
  for (size_t i = 0; i < references.size(); ++i) {
    const auto alike = std::ranges::find_if(bundles, [&](const Bundle& bundle) {
      return bundle.dtype == dtypes[i] &&
             HaveOneModel(*bundle.joined.node(), *references[i].node());
    });
    if (alike == bundles.end()) {
      bundles.push_back({references[i], dtypes[i], {i}});
    } else {
      alike->members.push_back(i);
    }
  }
  for (Bundle& bundle : bundles) {
    if (bundle.members.size() == 1) continue;
    std::vector<Expr> parts;
    parts.reserve(bundle.members.size());
    // Each sum is then closed just where it would be alone.
    for (const size_t i : bundle.members)
      parts.push_back(Distinct(Flat(references[i].node()->args[0])));
    Node root = *bundle.joined.node();
    root.args = {Concat(parts, 0).node()};
    for (int64_t end = 0; const Expr& part : parts)
      root.output_ends.push_back(end += part.node()->size);
    const int64_t size = root.size = root.args[0]->size;
    bundle.joined = Finish(std::move(root), {size});
  }
  return bundles;
}

std::vector<Tensor> ResultsOf(const std::vector<Expr>& references,
                              const std::vector<DType>& dtypes,
                              Tensor (*evaluate)(const Expr&, DType)) {
  std::vector<Tensor> results;
  results.reserve(references.size());
  for (const Expr& y : references)
    results.emplace_back(dtypes[results.size()], y.shape());
  for (const Bundle& bundle : Bundled(references, dtypes)) {
    const Tensor joined = evaluate(bundle.joined, bundle.dtype);
    const std::byte* next = joined.data();
    for (const size_t i : bundle.members) {
      std::copy_n(next, results[i].byte_size(), results[i].data());
      next += results[i].byte_size();
    }
  }
  return results;
}

std::vector<Judgement> JudgeAll(const std::vector<Expr>& references,
                                const Contract& contract,
                                const std::vector<Tensor>& outputs,
                                Certainty certainty, bool finds_closest,
                                const Effort* effort,
                                const std::vector<Bundle>* bundles) {
  const auto known = [](const Bundle& bundle) {
    return bundle.bounds ? &*bundle.bounds : nullptr;
  };
  if (outputs.size() == 1)
    return {Judge(references[0], contract, outputs[0], certainty, finds_closest,
                  effort, bundles ? known(bundles->front()) : nullptr)};
  std::vector<DType> dtypes;
  dtypes.reserve(outputs.size());
  for (const Tensor& output : outputs) dtypes.push_back(output.dtype());
  std::vector<Judgement> judgements(outputs.size());
  std::vector<Bundle> own;
  if (bundles == nullptr) bundles = &(own = Bundled(references, dtypes));
  for (const Bundle& bundle : *bundles) {
    Judgement whole;
    // A sample needs each output's shape.
    const bool is_sampled =
        effort != nullptr &&
        StepsOfFastTier(bundle.joined, bundle.dtype) > effort->most_for_all;
    if (bundle.members.size() > 1 && !is_sampled) {
      whole = Judge(bundle.joined, contract, JoinedOutputs(bundle, outputs),
                    Certainty::kFastTier, finds_closest, effort, known(bundle));
      if (!whole.worst) {
        judgements[bundle.members[0]] = whole;
        for (size_t k = 0; k < bundle.members.size(); ++k)
          judgements[bundle.members[k]].least_errors = {
              {whole.least_errors.of(k)}};
        continue;
      }
    }
    std::optional<Effort> share;
    if (effort != nullptr) share = *effort;
    if (is_sampled) {
      share->most_for_all /= static_cast<double>(bundle.members.size());
      share->for_sample /= static_cast<double>(bundle.members.size());
    }
    for (const size_t i : bundle.members) {
      judgements[i] =
          Judge(references[i], contract, outputs[i], certainty, finds_closest,
                share ? &*share : nullptr,
                bundle.members.size() == 1 ? known(bundle) : nullptr);
      if (!judgements[i].worst || !whole.worst) continue;
      for (const size_t other : bundle.members) judgements[other].unjudged = 0;
      judgements[i].unjudged = whole.unjudged;
      judgements[i].wrong = whole.wrong;
      break;
    }
  }
  return judgements;
}

}  // namespace tc
