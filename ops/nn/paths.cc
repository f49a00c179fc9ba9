// Sums and maxima over the paths through a sequence: CTC and linear-chain CRFs.
#include <algorithm>
#include <cmath>

#include "ops/core/families.h"
#include "ops/nn/losses.h"
#include "oracle/bounds/model.h"
#include "oracle/grad/compounds.h"

namespace tc {
namespace {

// A gradient's bound grows with the square of the length.
constexpr int64_t kMostPathSteps = 256;

// The states of an alignment are the labels, with a blank around each.
struct Alignment {
  int64_t states() const { return 2 * std::ssize(labels) + 1; }
  // Whether a path may come to it from the label before, past the blank.
  bool Skips(int64_t state) const {
    return state % 2 == 1 && state >= 3 && state < states() &&
           labels[state / 2] != labels[state / 2 - 1];
  }
  // For each state, the steps at which some whole path is in it.
  std::vector<std::pair<int64_t, int64_t>> Lifetimes() const {
    std::vector<std::pair<int64_t, int64_t>> times(states(), {0, steps - 1});
    for (int64_t s = 2; s < states(); ++s)
      times[s].first = times[Skips(s) ? s - 2 : s - 1].first + 1;
    for (int64_t s = states() - 3; s >= 0; --s)
      times[s].second = times[Skips(s + 2) ? s + 2 : s + 1].second - 1;
    return times;
  }

  Ints labels;
  int64_t steps;
};

std::vector<Alignment> AlignmentsOf(const Inputs& in) {
  const int64_t most = in[1].dim(1);
  const Ints labels = IndicesOf(in[1], in[0].dim(2));
  const Ints lengths = IndicesOf(in[3], most + 1);
  std::vector<Alignment> all;
  for (const int64_t steps : IndicesOf(in[2], in[0].dim(0) + 1, 1)) {
    const auto first = labels.begin() + std::ssize(all) * most;
    all.push_back({{first, first + lengths[all.size()]}, steps});
  }
  return all;
}

// The states that paths go through, step by step. No other has a finite score.
struct Trellis {
  Trellis(const Inputs& in, int64_t blank) {
    const int64_t n = in[0].dim(1), classes = in[0].dim(2);
    const std::vector<Alignment> alignments = AlignmentsOf(in);
    std::vector<std::vector<Node>> nodes(in[0].dim(0));
    for (int64_t row = 0; row < n; ++row) {
      const Alignment& alignment = alignments[row];
      const auto lifetimes = alignment.Lifetimes();
      Ints before;
      for (int64_t t = 0; t < alignment.steps; ++t) {
        Ints places(alignment.states(), kOutside);
        for (int64_t s = 0; s < alignment.states(); ++s) {
          if (t < lifetimes[s].first || t > lifetimes[s].second) continue;
          places[s] = std::ssize(nodes[t]);
          Node& node = nodes[t].emplace_back();
          node.emission = (t * n + row) * classes +
                          (s % 2 == 0 ? blank : alignment.labels[s / 2]);
          if (t > 0)
            node.sources = {before[s], s > 0 ? before[s - 1] : kOutside,
                            alignment.Skips(s) ? before[s - 2] : kOutside};
        }
        before = std::move(places);
      }
      ends.insert(ends.end(),
                  {before.back(),
                   before.size() > 1 ? before[before.size() - 2] : kOutside});
      if (std::max(ends.back(), before.back()) == kOutside)
        Fail("row ", row, " has more labels than its steps can hold");
    }
    Ints starts;
    for (const auto& step : nodes) {
      if (step.empty()) break;
      starts.push_back(std::ssize(emissions));
      counts.push_back(std::ssize(step));
      Ints& from = sources.emplace_back();
      for (const Node& node : step) {
        emissions.push_back(node.emission);
        from.insert(from.end(), node.sources.begin(), node.sources.end());
      }
    }
    for (size_t i = 0; i < ends.size(); ++i) {
      if (ends[i] != kOutside) ends[i] += starts[alignments[i / 2].steps - 1];
    }
  }

  struct Node {
    int64_t emission;
    std::array<int64_t, 3> sources;
  };

  Ints counts;     // Of each step's states.
  Ints emissions;  // Each state's element of the logits.
  std::vector<Ints>
      sources;  // Three for each state, among those of the step before.
  Ints ends;    // Two for each row, among all states.
};

Expr SumOfPaths(const Expr& scores, const Ints& sources, int64_t each) {
  return Flattened(SteadyLogSumExp(Reshape(Take(scores, 0, sources, -kInfinity),
                                           {std::ssize(sources) / each, each}),
                                   {1}));
}

Expr Ctc(const Inputs& in, const Attrs& attrs) {
  if (in[0].dim(1) == 0) return Constant(0, {0});
  const Trellis trellis(in, attrs.Flag("blank_last") ? in[0].dim(2) - 1 : 0);
  Exprs scores = Pieces(
      Kept(Take(Flattened(Kept(LogSoftmax(in[0], {2}))), 0, trellis.emissions)),
      trellis.counts);
  for (size_t t = 1; t < scores.size(); ++t)
    scores[t] =
        Kept(SumOfPaths(scores[t - 1], trellis.sources[t], 3) + scores[t]);
  return -SumOfPaths(Concat(scores, 0), trellis.ends, 2);
}

// Cuts each row's labels to what its steps can hold.
bool ShortenLabels(Case& c) {
  const Ints labels = IntegersOf(c.inputs[1]);
  const Ints steps = IntegersOf(c.inputs[2]);
  const int64_t most = c.inputs[1].shape()[1];
  Ints lengths = IntegersOf(c.inputs[3]);
  for (int64_t row = 0; row < std::ssize(lengths); ++row) {
    for (int64_t i = 0, needed = 0; i < std::min(lengths[row], most); ++i) {
      needed +=
          i > 0 && labels[row * most + i] == labels[row * most + i - 1] ? 2 : 1;
      if (needed > steps[row]) lengths[row] = i;
    }
  }
  return Assign(c.inputs[3], lengths);
}

// Its first input is [t, n, k], and a step goes through all of its second.
Op OverTime(Op op, size_t lengths) {
  op.judging.cost = 32;
  op.judging.cost_of_gradients = 128;
  op = Hinting(std::move(op), 0,
               {.likely = {-8, 8}, .safe_magnitude = 16, .safe_specials = 0});
  op = Refining(std::move(op), [](const Form&, Signature& signature) {
    Axes& x = signature.inputs[0];
    x[0].most = kMostPathSteps;
    signature.work = {
        {{x[0], x[1], signature.inputs[1][1],
          signature.inputs[1][0].dim == x[1].dim ? Axis{kUnitDim} : x[2]},
         1,
         2}};
  });
  return Within(std::move(op), lengths,
                [](const Form& form) { return Range(1, form.shapes[0][0]); });
}

Op CtcOp() {
  Op op = Loss("ctc_loss",
               {{"logits", "t+ n k+"},
                {"labels", "n l", Role::kIndices},
                {"input_lengths", "n", Role::kIndices},
                {"label_lengths", "n", Role::kIndices}},
               "n", {FlagAttr("blank_last")}, Ctc);
  op.values.repair = ShortenLabels;
  op.values.rule =
      "each row's steps must hold its labels, with a blank between equal ones";
  op = Refining(std::move(op), [](const Form&, Signature& signature) {
    signature.inputs[0][2].least = 2;
  });
  op = Within(std::move(op), 1, [](const Form& form) {
    const int64_t first = form.attrs.Flag("blank_last") ? 0 : 1;
    return Range(first, first + form.shapes[0][2] - 2);
  });
  op = Within(std::move(op), 3,
              [](const Form& form) { return Range(0, form.shapes[1][1]); });
  return OverTime(std::move(op), 2);
}

// All paths of each row, joined by a sum or by a maximum.
Expr OverChains(const Expr& x, const Expr& transitions, const Ints& lengths,
                Expr (*join)(const Expr&, const Ints&)) {
  const int64_t n = x.dim(1), k = x.dim(2);
  if (n == 0) return Constant(0, {0});
  Exprs scores = Unstacked(Slice(x, 0, 0, std::ranges::max(lengths)));
  const Expr arriving = SwapLastTwo(transitions);
  for (size_t t = 1; t < scores.size(); ++t) {
    const Expr ways = Reshape(scores[t - 1], {n, 1, k}) + arriving +
                      Reshape(scores[t], {n, k, 1});
    scores[t] = Kept(Reshape(join(ways, {2}), {n, k}));
  }
  Ints last;
  for (const int64_t length : lengths)
    last.push_back((length - 1) * n + std::ssize(last));
  return Flattened(join(Take(Concat(scores, 0), 0, last), {1}));
}

Expr ScoresOfPaths(const Expr& x, const Expr& transitions, const Ints& paths,
                   const Ints& lengths) {
  const int64_t n = x.dim(1), k = x.dim(2);
  Ints states(paths.size(), kOutside);
  Ints moves = states;
  for (int64_t i = 0; i < std::ssize(paths); ++i) {
    if (i / n >= lengths[i % n]) continue;
    states[i] = i * k + paths[i];
    if (i >= n) moves[i] = paths[i - n] * k + paths[i];
  }
  return SumAlong(Reshape(Take(Flattened(x), 0, states) +
                              Take(Flattened(transitions), 0, moves),
                          {x.dim(0), n}),
                  0);
}

Expr Crf(const Inputs& in, const Attrs&) {
  const Ints lengths = IndicesOf(in[3], in[0].dim(0) + 1, 1);
  return OverChains(in[0], in[1], lengths, SteadyLogSumExp) -
         Sealed(ScoresOfPaths(in[0], in[1], IndicesOf(in[2], in[0].dim(2)),
                              lengths));
}

// Of equal paths, the least when it is read from its end.
Ints BestPaths(const Tensor& x, const Tensor& transitions,
               const Ints& lengths) {
  const int64_t n = x.shape()[1], k = x.shape()[2];
  Ints paths(x.shape()[0] * n);
  for (int64_t row = 0; row < n; ++row) {
    std::vector<Scalar> scores(lengths[row] * k);
    // The best state of step t, on the way to the state `next`, if any.
    const auto best = [&](int64_t t, int64_t next) {
      std::pair<Scalar, int64_t> found = {-kInfinity, 0};
      for (int64_t i = 0; i < k; ++i) {
        const Scalar score = scores[t * k + i] +
                             (next == kOutside ? 0 : transitions[i * k + next]);
        if (score > found.first) found = {score, i};
      }
      return found;
    };
    for (int64_t i = 0; i < std::ssize(scores); ++i)
      scores[i] = x[(i / k * n + row) * k + i % k] +
                  (i < k ? 0 : best(i / k - 1, i % k).first);
    for (int64_t t = lengths[row] - 1, next = kOutside; t >= 0; --t)
      next = paths[t * n + row] = best(t, next).second;
  }
  return paths;
}

Exprs Viterbi(const Inputs& in, const Attrs&) {
  const Ints lengths = IndicesOf(in[2], in[0].dim(0) + 1, 1);
  const auto greatest = [](const Expr& x, const Ints& axes) {
    return Reduce(Reduction::kMax, x, axes);
  };
  return {OverChains(in[0], in[1], lengths, greatest),
          IntegerLiteral(BestPaths(Given(in[0]), Given(in[1]), lengths),
                         {in[0].dim(0), in[0].dim(1)})};
}

// A path is right if rounding could make it the best.
std::optional<WrongElement> CheckViterbi(const Case& c,
                                         const Contract& contract,
                                         const std::vector<Tensor>& outputs) {
  if (!AllFinite(c.inputs[0]) || !AllFinite(c.inputs[1])) return std::nullopt;
  const Inputs in = InputsOf(c);
  const Expr best = Rearrangeable(Viterbi(in, c.attrs)[0]);
  if (const auto wrong =
          Judge(best, contract, outputs[0], Certainty::kConfirmed).worst)
    return WrongElement{0, *wrong};
  const auto wrong_path = [](int64_t index, std::string why) {
    return WrongElement{1,
                        {.index = index,
                         .ulps = kInfinity,
                         .excess = kInfinity,
                         .expectation = std::move(why)}};
  };
  const Ints lengths = IntegersOf(c.inputs[2]);
  const Ints paths = IntegersOf(outputs[1]);
  const int64_t n = std::ssize(lengths);
  for (int64_t i = 0; i < std::ssize(paths); ++i) {
    const int64_t states = i / n < lengths[i % n] ? in[0].dim(2) : 1;
    if (paths[i] < 0 || paths[i] >= states)
      return wrong_path(i, absl::StrCat("it must be from 0 to ", states - 1));
  }
  const Expr regret =
      Rearrangeable(best - Sealed(ScoresOfPaths(in[0], in[1], paths, lengths)));
  if (const auto wrong =
          Judge(regret, contract, Tensor(f64, {n}), Certainty::kConfirmed)
              .worst)
    return wrong_path(wrong->index,
                      "another path of this column has a higher score");
  return std::nullopt;
}

Op ViterbiOp() {
  Op op =
      Shaped("viterbi",
             {{"x", "t+ n k+"},
              {"transitions", "k k"},
              {"lengths", "n", Role::kIndices}},
             {{"score", "n", Role::kFrozen}, {"path", "t n", Role::kIndices}},
             {}, Viterbi);
  op.judging.check = CheckViterbi;
  return OverTime(Layer(IndicesFrom(1, std::move(op)), 0), 2);
}

}  // namespace

std::vector<Op> PathOps() {
  return {
      CtcOp().Means("minus the log of the chance that logits [t, n, k] spell "
                    "labels [n, l], once repeats and "
                    "then blanks are dropped; the blank is class 0, or the "
                    "last; t is at most 256",
                    "chainer:connectionist_temporal_classification"),
      Hinting(OverTime(Loss("crf_loss",
                            {{"x", "t+ n k+"},
                             {"transitions", "k k"},
                             {"labels", "t n", Role::kIndices, "k"},
                             {"lengths", "n", Role::kIndices}},
                            "n", {}, Crf),
                       3),
              1, {.safe_magnitude = 16, .safe_specials = 0})
          .Means("the logsumexp of the scores of all paths, less that of "
                 "labels [t, n]; a score adds up x [t, n, k] "
                 "and transitions [from, to]; t is at most 256",
                 "chainer:crf1d"),
      ViterbiOp().Means("the best score of those, and an i64 path that has it, "
                        "with zeros past its length",
                        "chainer:argmax_crf1d"),
  };
}

}  // namespace tc
