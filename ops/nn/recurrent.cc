// Recurrent cells, and stacks of them. Gates come in PyTorch's order.
#include <algorithm>
#include <cmath>

#include "gen/attrs.h"
#include "ops/common/layers.h"
#include "ops/core/families.h"

namespace tc {
namespace {

constexpr int64_t kMostSteps = 64;

Expr Logistic(const Expr& x) {
  return WithRule(OrFromTheOtherGate(Map(Fn::kSigmoid, {x}), false), {x},
                  [](const Expr& y, const Expr& g) {
                    const Expr saved = Map(Fn::kStored, {y});
                    return Exprs{g * saved * (1 - saved)};
                  });
}

Expr Tanh(const Expr& x) {
  return WithRule(OrFromTheOtherGate(Map(Fn::kTanh, {x}), true), {x},
                  [](const Expr& y, const Expr& g) {
                    return Exprs{g * (1 - Square(Map(Fn::kStored, {y})))};
                  });
}

struct Cell {
  const char* name;
  int gates;
  int states;
  // From x w_x^T + b_x, h w_h^T + b_h and the states, the next states.
  Exprs (*step)(const Expr& of_x, const Expr& of_h, const Exprs& states,
                const Attrs&);
};

Expr Gate(const Expr& all, int gate, const Expr& h) {
  return Slice(all, 1, gate * h.dim(1), (gate + 1) * h.dim(1));
}

Exprs RnnStep(const Expr& of_x, const Expr& of_h, const Exprs&,
              const Attrs& attrs) {
  const Expr sum = Kept(of_x + of_h);
  return {Kept(attrs.Text("activation") == "tanh" ? Tanh(sum) : Positive(sum))};
}

Exprs GruStep(const Expr& of_x, const Expr& of_h, const Exprs& states,
              const Attrs&) {
  const Expr& h = states[0];
  const Expr gates =
      Kept(Logistic(Kept(Slice(of_x + of_h, 1, 0, 2 * h.dim(1)))));
  const Expr update = Gate(gates, 1, h);
  const Expr fresh =
      Kept(Tanh(Gate(of_x, 2, h) + Gate(gates, 0, h) * Kept(Gate(of_h, 2, h))));
  return {Kept((1 - update) * fresh + update * h)};
}

Exprs LstmStep(const Expr& of_x, const Expr& of_h, const Exprs& states,
               const Attrs&) {
  const Expr sums = Kept(of_x + of_h);
  const auto open = [&](int gate) {
    return Kept(Logistic(Gate(sums, gate, states[0])));
  };
  const Expr c = Kept(open(1) * states[1] +
                      open(0) * Kept(Tanh(Gate(sums, 2, states[0]))));
  return {Kept(open(3) * Kept(Tanh(c))), c};
}

constexpr Cell kRnn = {"rnn", 1, 1, RnnStep};
constexpr Cell kGru = {"gru", 3, 1, GruStep};
constexpr Cell kLstm = {"lstm", 4, 2, LstmStep};

// The weights are w_x, w_h, b_x and b_h.
Exprs Step(const Cell& cell, const Expr& x, const Exprs& states,
           const Exprs& weights, const Attrs& attrs) {
  return cell.step(Dots(x, weights[0]) + weights[2],
                   Dots(states[0], weights[1]) + weights[3], states, attrs);
}

// Takes the states on through the steps of x. Returns h after each.
Exprs ExhaustiveCases(const Cell& cell, const Exprs& x, const Ints& lengths,
                      bool backwards, Exprs& states, const Exprs& weights,
                      const Attrs& attrs) {
  Exprs y = x;
  for (int64_t i = 0; i < std::ssize(x); ++i) {
    const int64_t t = backwards ? std::ssize(x) - 1 - i : i;
    Exprs next = Step(cell, x[t], states, weights, attrs);
    y[t] = next[0];
    Ints running;
    for (const int64_t length : lengths) running.push_back(t < length);
    if (std::ranges::count(running, 0) > 0) {
      const Expr runs =
          IntegerLiteral(running, {std::ssize(running), 1}, boolean);
      y[t] = Select(runs, y[t], 0);
      for (size_t k = 0; k < next.size(); ++k)
        next[k] = Kept(Select(runs, next[k], states[k]));
    }
    states = std::move(next);
  }
  return y;
}

Exprs Stack(const Cell& cell, int directions, const Inputs& in,
            const Attrs& attrs) {
  const int64_t cells = in[2].dim(0);
  const Ints lengths = IndicesOf(in[1], in[0].dim(0) + 1, 1);
  Exprs x = Unstacked(in[0]);
  std::vector<Exprs> states;
  states.reserve(cell.states);
  for (int k = 0; k < cell.states; ++k) states.push_back(Unstacked(in[2 + k]));
  for (int64_t first = 0; first < cells; first += directions) {
    std::vector<Exprs> outputs;
    for (int64_t index = first; index < first + directions; ++index) {
      Exprs own;
      Exprs weights;
      for (const Exprs& state : states) own.push_back(state[index]);
      for (int k = 0; k < 4; ++k)
        weights.push_back(in[2 + cell.states + k * cells + index]);
      outputs.push_back(ExhaustiveCases(cell, x, lengths, index > first, own,
                                        weights, attrs));
      for (int k = 0; k < cell.states; ++k) states[k][index] = own[k];
    }
    for (size_t t = 0; t < x.size(); ++t)
      x[t] = directions == 1 ? outputs[0][t]
                             : Concat({outputs[0][t], outputs[1][t]}, 1);
  }
  Exprs results = {Stacked(x, 0)};
  for (const Exprs& state : states) results.push_back(Stacked(state, 0));
  return results;
}

// Scales each row by a power of two, until its magnitudes add up to `most`.
void Shrink(Tensor& w, const Domain& domain, double most) {
  const int64_t width = w.shape()[1];
  for (int64_t first = 0; first < w.size(); first += width) {
    double sum = 0;
    for (int64_t i = first; i < first + width; ++i) sum += std::abs(w[i]);
    if (sum <= most || !std::isfinite(sum)) continue;
    const int halvings = std::ilogb(sum / most) + 1;
    for (int64_t i = first; i < first + width; ++i)
      WritePart(w, i, domain.Conform(std::ldexp(w[i], -halvings)));
  }
}

Op Recurrent(const Cell& cell, Op op) {
  if (&cell == &kRnn)
    op.schema.attrs.push_back(TextAttr("activation", {"tanh", "relu"}));
  op.schema.dim_names.insert(op.schema.dim_names.end(), {"n", "k", "u"});
  // Past these, the gates are shut or wide open, and show no fault.
  op.values.hints = [](const Form&, size_t, const Format&) {
    return Hints{.likely = {-2, 2}, .safe_magnitude = 4};
  };
  return op;
}

struct CellAxes {
  explicit CellAxes(const Cell& cell) { rows.factor = cell.gates; }

  Axis n = {0, "n"};
  Axis k = {1, "k", 1};
  Axis u = {2, "u", 1};
  Axis rows = {.dim = 2, .least = 1};
};

void AddStatesAndWeights(const Cell& cell, bool repeats, Op& op) {
  for (int k = 0; k < cell.states; ++k) {
    op.schema.operands.push_back({k == 0 ? "h" : "c"});
    op.schema.outputs.push_back({k == 0 ? "h_next" : "c_next"});
  }
  for (const char* name : {"w_x", "w_h", "b_x", "b_h"})
    op.schema.operands.push_back({name, Role::kData, true, repeats});
}

Op CellOp(const Cell& cell) {
  Op op = {.name = std::string(cell.name) + "_cell",
           .schema = {.outputs = {}, .ranks = {2, 2}}};
  AddStatesAndWeights(cell, false, op);
  op.shapes.signature = [&cell](const Form&) {
    const auto [n, k, u, rows] = CellAxes(cell);
    Signature signature = {{{n, k}},
                           std::vector(cell.states, Axes{n, u}),
                           {{{n, rows, k}, 8}, {{n, rows, u}, 8}}};
    signature.inputs.resize(1 + cell.states, {n, u});
    signature.inputs.insert(signature.inputs.end(),
                            {{rows, k}, {rows, u}, {rows}, {rows}});
    return signature;
  };
  op.shapes.draw = [](Draft& draft) {
    draft.form.shapes = {{1, 1}};
    return DrawAttrsAndFrames(draft);
  };
  op.judging.reference = [&cell](const Inputs& in, const Attrs& attrs) {
    const auto weights = in.end() - 4;
    return Step(cell, in[0], {in.begin() + 1, weights}, {weights, in.end()},
                attrs);
  };
  return Layer(Recurrent(cell, std::move(op)), 0, 8);
}

int64_t CellCount(const Cell& cell, size_t inputs) {
  return (static_cast<int64_t>(inputs) - 2 - cell.states) / 4;
}

Signature StackSignature(const Cell& cell, int directions, const Form& form) {
  const int64_t cells = CellCount(cell, form.shapes.size());
  if (cells % directions != 0)
    Fail("it needs weights for both directions of each layer");
  const auto [n, k, u, rows] = CellAxes(cell);
  const Axis t = {3, "t", 1, kMostSteps};
  const Axis joined = {.dim = u.dim, .least = 1, .factor = directions};
  const Axes state = {Fixed(cells), n, u};
  Signature signature = {
      {{t, n, k}, {n}},
      {{t, n, joined}},
      // Each step is a few hundred nodes, however small it is.
      {{{t}, 1, 512 * cells},
       {{t, n, rows}, 1, cells},
       {{t, rows, k}, 2, cells},
       {{t, rows, u}, 2, cells},
       {{t, n, rows, k}, 16, cells},
       {{t, n, rows, u}, 16, cells}}};
  std::vector<Axes>& inputs = signature.inputs;
  signature.outputs.resize(1 + cell.states, state);
  inputs.insert(inputs.end(), cell.states, state);
  inputs.insert(inputs.end(), directions, {rows, k});
  inputs.insert(inputs.end(), cells - directions, {rows, joined});
  inputs.insert(inputs.end(), cells, {rows, u});
  inputs.insert(inputs.end(), 2 * cells, {rows});
  return signature;
}

Op StackOp(const Cell& cell, int directions) {
  Op op = {.name = std::string(directions == 2 ? "bi" : "") + cell.name,
           .schema = {.operands = {{"x"}, {"lengths", Role::kIndices}},
                      .attrs = {FlagAttr("ragged")},
                      .dim_names = {"t"},
                      .ranks = {3, 3}}};
  AddStatesAndWeights(cell, true, op);
  op.shapes.signature = [&cell, directions](const Form& form) {
    return StackSignature(cell, directions, form);
  };
  op.judging.reference = [&cell, directions](const Inputs& in,
                                             const Attrs& attrs) {
    return Stack(cell, directions, in, attrs);
  };
  op.shapes.draw = [directions](Draft& draft) {
    const size_t layers = 1 + draft.choices.Weighted({65, 28, 7});
    draft.form.shapes.assign(draft.op.schema.InputCount(layers * directions),
                             {1, 1, 1});
    return DrawAttrsAndFrames(draft);
  };
  // An error grows by a row's sum of w_h with each step, in a kernel as in its
  // bound. Below 1, it dies away.
  op.values.steer = [&cell](Case& c, const std::vector<Domain>& domains) {
    const int64_t cells = c.inputs[2].shape()[0];
    const double most =
        std::min(1.0, 8 / static_cast<double>(c.inputs[0].shape()[0]));
    for (int64_t i = 0; i < 2 * cells; ++i) {
      const int64_t input = 2 + cell.states + i;
      Shrink(c.inputs[input], domains[input], i < cells ? 4 : most);
    }
  };
  op = Within(std::move(op), 1, [](const Form& form) {
    const int64_t steps = form.shapes[0][0];
    return Range(form.attrs.Flag("ragged") ? 1 : steps, steps);
  });
  op = Layer(Recurrent(cell, std::move(op)), 0, 32);
  op.judging.cost_of_gradients =
      op.judging.cost;  // Or they would get no long sequence.
  return op;
}

// Of gates [n, 4*u], in which each unit has its four in a row.
Expr Interleaved(const Expr& gates, int gate) {
  return Slice(gates, 1, gate, gates.dim(1), 4);
}

Expr Memory(const Expr& c, const Expr& gates) {
  return Tanh(Interleaved(gates, 0)) * Logistic(Interleaved(gates, 1)) +
         Logistic(Interleaved(gates, 2)) * c;
}

Exprs Shown(const Expr& c, const Expr& gates) {
  return {c, Logistic(Interleaved(gates, 3)) * Tanh(c)};
}

Op OfGates(const char* name, const Entries& inputs,
           decltype(JudgingRules::reference) reference) {
  Op op = Shaped(name, inputs, {{"c_next", "n u"}, {"h", "n u"}}, {},
                 std::move(reference));
  op.values.hints = [](const Form&, size_t, const Format&) {
    return Hints{.likely = {-8, 8}};
  };
  return Layer(std::move(op), 0, 4);
}

}  // namespace

std::vector<Op> RecurrentOps() {
  return {
      CellOp(kRnn).Means("the activation of `x w_x^T + b_x + h w_h^T + b_h`, "
                         "for x [n, k] and h [n, u]"),
      CellOp(kGru).Means("PyTorch's GRUCell: the weights' rows are the gates "
                         "r, z and n, and r multiplies `h w_h^T + b_h`"),
      CellOp(kLstm).Means(
          "PyTorch's LSTMCell: the weights' rows are the gates i, f, g and o"),
      StackOp(kRnn, 1).Means(
          "layers of `rnn_cell` over x [t, n, k], from h [layers, n, u], with "
          "each kind of weight once for each "
          "layer. Gives the last layer's every h, with zeros past a row's "
          "length, and each layer's last. Unless "
          "`ragged`, all lengths are t, which is at most 64",
          "chainer:n_step_rnn"),
      StackOp(kGru, 1).Means("`rnn`, of `gru_cell`", "chainer:n_step_gru"),
      StackOp(kLstm, 1).Means("`rnn`, of `lstm_cell`", "chainer:n_step_lstm"),
      StackOp(kRnn, 2).Means("`rnn`, with a forward and then a backward cell "
                             "in each layer, whose outputs are joined",
                             "chainer:n_step_birnn"),
      StackOp(kGru, 2).Means("`birnn`, of `gru_cell`", "chainer:n_step_bigru"),
      StackOp(kLstm, 2).Means("`birnn`, of `lstm_cell`",
                              "chainer:n_step_bilstm"),
      OfGates("lstm_gates", {{"c", "n u"}, {"gates", "n 4*u"}},
              [](const Inputs& in, const Attrs&) {
                return Shown(Memory(in[0], in[1]), in[1]);
              })
          .Means("`c = tanh(a) * sigmoid(i) + sigmoid(f) * c` and `sigmoid(o) "
                 "* tanh(c)`; each unit has a, i, f and o in a row",
                 "chainer:lstm"),
      OfGates("tree_lstm_gates",
              {{"c1", "n u"},
               {"c2", "n u"},
               {"gates1", "n 4*u"},
               {"gates2", "n 4*u"}},
              [](const Inputs& in, const Attrs&) {
                return Shown(Memory(in[0], in[2]) + Memory(in[1], in[3]),
                             in[2] + in[3]);
              })
          .Means("`lstm_gates` of two children, whose new c and whose o add up",
                 "chainer:slstm"),
  };
}

}  // namespace tc
