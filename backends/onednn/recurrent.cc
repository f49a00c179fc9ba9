// Recurrent stacks. Each layer is a primitive of its own, since in oneDNN's
// stacks the two directions do not meet until the end.
#include <algorithm>
#include <string>

#include "backends/onednn/catalog.h"
#include "backends/onednn/primitive.h"

namespace tc::onednn {
namespace {

enum class Cell { kPlain, kGru, kLstm };

float* Floats(const Tensor& x) { return static_cast<float*>(x.data); }

class Stack {
 public:
  Stack(const Job& job, Cell cell, int64_t directions)
      : job_(job), cell_(cell), directions_(directions) {}

  void Run() const {
    Tensor x = job_.In(0);
    for (int64_t first = 0; first < cells_; first += directions_) {
      const bool is_last = first + directions_ == cells_;
      const Tensor y = is_last ? job_.Out(0) : job_.Scratch(job_.Out(0).desc);
      RunLayer(first, x, y);
      x = y;
    }
  }

 private:
  // The inputs after the states come in these runs, with one for each cell.
  enum Parameter { kInputWeights, kStateWeights, kInputBias, kStateBias };

  Tensor Of(Parameter parameter, int64_t cell) const {
    return job_.In((cell_ == Cell::kLstm ? 4 : 3) + parameter * cells_ + cell);
  }

  // Which of our gates is oneDNN's gate g. Its GRU has the update gate first.
  int64_t OurGate(int64_t g) const {
    return cell_ == Cell::kGru && g < 2 ? 1 - g : g;
  }

  // [1, directions, inputs, gates, units]
  Tensor LayerWeights(Parameter parameter, int64_t first) const {
    const int64_t inputs = Of(parameter, first).dim(1);
    const int64_t size = units_ * inputs;
    const Tensor packed =
        job_.Scratch(Dense({1, directions_, gates_, units_, inputs}));
    for (int64_t i = 0; i < directions_ * gates_; ++i) {
      const float* from = Floats(Of(parameter, first + i / gates_));
      std::copy_n(from + OurGate(i % gates_) * size, size,
                  Floats(packed) + i * size);
    }
    return packed.Swapped(3, 4).Swapped(2, 3);
  }

  // oneDNN has one bias for our two, but for the last gate of a GRU, where the
  // state's bias is reset with the state.
  Tensor LayerBias(int64_t first) const {
    const bool is_gru = cell_ == Cell::kGru;
    const int64_t rows = gates_ + (is_gru ? 1 : 0);
    const Tensor packed = job_.Scratch(Dense({1, directions_, rows, units_}));
    for (int64_t i = 0; i < directions_ * gates_; ++i) {
      const int64_t direction = i / gates_;
      const int64_t gate = i % gates_;
      const int64_t at = OurGate(gate) * units_;
      const float* input = Floats(Of(kInputBias, first + direction)) + at;
      const float* state = Floats(Of(kStateBias, first + direction)) + at;
      float* to = Floats(packed) + (direction * rows + gate) * units_;
      if (is_gru && gate == 2) {
        std::copy_n(state, units_, std::copy_n(input, units_, to));
      } else {
        std::transform(input, input + units_, state, to, std::plus());
      }
    }
    return packed;
  }

  // One layer's part of [cells, n, units].
  Tensor LayerState(const Tensor& all, int64_t first) const {
    return {Dense({1, directions_, all.dim(1), units_}),
            Floats(all) + first * all.dim(1) * units_};
  }

  Op LayerOp(const Desc& x, const Desc& state, const Desc& w_x, const Desc& w_h,
             const Desc& bias, const Desc& y) const {
    constexpr dnnl_prop_kind_t kKind = dnnl_forward_inference;
    const dnnl_rnn_direction_t direction = directions_ == 2
                                               ? dnnl_bidirectional_concat
                                               : dnnl_unidirectional_left2right;
    if (cell_ == Cell::kLstm) {
      return Describe(dnnl_lstm_forward_primitive_desc_create, kKind, direction,
                      x, state, state, w_x, w_h, nullptr, nullptr, bias, y,
                      state, state, 0);
    }
    if (cell_ == Cell::kGru) {
      return Describe(dnnl_lbr_gru_forward_primitive_desc_create, kKind,
                      direction, x, state, w_x, w_h, bias, y, state, 0);
    }
    const bool is_relu = job_.Text("activation") == "relu";
    return Describe(dnnl_vanilla_rnn_forward_primitive_desc_create, kKind,
                    is_relu ? dnnl_eltwise_relu : dnnl_eltwise_tanh, direction,
                    x, state, w_x, w_h, bias, y, state, 0, 0.0F, 0.0F);
  }

  void RunLayer(int64_t first, const Tensor& x, const Tensor& y) const {
    const Tensor h = LayerState(job_.In(2), first);
    const Tensor w_x = LayerWeights(kInputWeights, first);
    const Tensor w_h = LayerWeights(kStateWeights, first);
    const Tensor bias = LayerBias(first);
    Arguments inputs = {{DNNL_ARG_SRC_LAYER, x},
                        {DNNL_ARG_SRC_ITER, h},
                        {DNNL_ARG_WEIGHTS_LAYER, w_x},
                        {DNNL_ARG_WEIGHTS_ITER, w_h},
                        {DNNL_ARG_BIAS, bias}};
    Arguments outputs = {{DNNL_ARG_DST_LAYER, y},
                         {DNNL_ARG_DST_ITER, LayerState(job_.Out(1), first)}};
    if (cell_ == Cell::kLstm) {
      inputs.push_back({DNNL_ARG_SRC_ITER_C, LayerState(job_.In(3), first)});
      outputs.push_back({DNNL_ARG_DST_ITER_C, LayerState(job_.Out(2), first)});
    }
    Primitive(LayerOp(x.desc, h.desc, w_x.Any(), w_h.Any(), bias.desc, y.desc))
        .Run(job_, inputs, outputs);
  }

  const Job& job_;
  Cell cell_;
  int64_t directions_;
  int64_t cells_ = job_.In(2).dim(0);
  int64_t units_ = job_.In(2).dim(2);
  int64_t gates_ = Of(kInputWeights, 0).dim(0) / units_;
};

template <Cell kCell>
void AddBothWays(Catalog& catalog, const std::string& op) {
  const Terms terms = {.json = R"("attrs": {"ragged": [false]})"};
  catalog.Add(op, [](const Job& job) { Stack(job, kCell, 1).Run(); }, terms);
  catalog.Add(
      "bi" + op, [](const Job& job) { Stack(job, kCell, 2).Run(); }, terms);
}

}  // namespace

void AddRecurrent(Catalog& catalog) {
  AddBothWays<Cell::kPlain>(catalog, "rnn");
  AddBothWays<Cell::kGru>(catalog, "gru");
  AddBothWays<Cell::kLstm>(catalog, "lstm");
}

}  // namespace tc::onednn
