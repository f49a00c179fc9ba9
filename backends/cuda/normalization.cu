// Softmax and the norms. A team reads a line twice for its statistics, and a
// third time to write it. Each element stays with one thread, so they can work
// in place.
#include <cstdint>

#include "backends/cuda/catalog.h"
#include "backends/cuda/indexer.cuh"
#include "backends/cuda/team.cuh"

namespace tc::cuda {
namespace {

// A thread's share of one line, which is empty for a team past the last.
template <typename T>
class Share {
 public:
  __device__ Share(const Lines& lines, Team team, int64_t line, const T* x,
                   T* y)
      : team_(team), x_step_(lines.x_step), y_step_(lines.y_step) {
    if (line >= lines.starts.size) return;
    const Offsets<2> start = lines.starts.At(line);
    x_ = x + start.of[0];
    y_ = y + start.of[1];
    length_ = lines.length;
  }

  // Merges term(x) over the whole line.
  template <typename Merge, typename Term>
  __device__ Wide<T> Reduce(Wide<T> identity, Merge merge, Term term) const {
    Wide<T> result = identity;
    TC_NO_UNROLL
    for (int64_t i = team_.member(); i < length_; i += team_.size) {
      result = merge(result, term(Widen(x_[i * x_step_])));
    }
    return team_.Reduce(result, merge);
  }

  // Sets y to result(x, index).
  template <typename Result>
  __device__ void Write(Result result) const {
    TC_NO_UNROLL
    for (int64_t i = team_.member(); i < length_; i += team_.size) {
      y_[i * y_step_] = static_cast<T>(result(Widen(x_[i * x_step_]), i));
    }
  }

 private:
  Team team_;
  int64_t x_step_;
  int64_t y_step_;
  int64_t length_ = 0;
  const T* x_ = nullptr;
  T* y_ = nullptr;
};

template <typename T>
__global__ void SoftmaxKernel(Lines lines, Team team, bool logarithm,
                              const T* input, T* output) {
  using W = Wide<T>;
  for (int64_t first = team.FirstRow(); first < lines.starts.size;
       first += team.RowsPerTurn()) {
    const Share<T> line(lines, team, first + team.index(), input, output);
    const W top = line.Reduce(-INFINITY, Greatest(), [](W x) { return x; });
    const W sum = line.Reduce(0, Plus(), [=](W x) { return exp(x - top); });
    if (logarithm) {
      const W log_sum = log(sum);
      line.Write([=](W x, int64_t) { return (x - top) - log_sum; });
    } else {
      line.Write([=](W x, int64_t) { return exp(x - top) / sum; });
    }
  }
}

template <typename T>
struct Affine {
  const T* scale;
  int64_t scale_step;
  const T* bias = nullptr;  // Null for rms_norm, which takes no mean either.
  int64_t bias_step = 0;
};

template <typename T>
__global__ void NormKernel(Lines lines, Team team, Wide<T> epsilon,
                           Affine<T> affine, const T* input, T* output) {
  using W = Wide<T>;
  const W count = static_cast<W>(lines.length);
  for (int64_t first = team.FirstRow(); first < lines.starts.size;
       first += team.RowsPerTurn()) {
    const Share<T> line(lines, team, first + team.index(), input, output);
    W mean = 0;
    if (affine.bias != nullptr) {
      mean = line.Reduce(0, Plus(), [](W x) { return x; }) / count;
    }
    const W squares =
        line.Reduce(0, Plus(), [=](W x) { return (x - mean) * (x - mean); });
    const W factor = rsqrt(squares / count + epsilon);
    line.Write([=](W x, int64_t i) {
      const W y =
          (x - mean) * factor * Widen(affine.scale[i * affine.scale_step]);
      if (affine.bias == nullptr) return y;
      return y + Widen(affine.bias[i * affine.bias_step]);
    });
  }
}

void Softmax(const Call& call, int logarithm) {
  const Lines lines(In(call, 0), Out(call), call.Int("axis"));
  const Team team = Team::For(lines.starts.size, lines.length, lines.x_step);
  VisitFloat(Out(call).dtype, [&]<typename T>(T) {
    Launch(call, SoftmaxKernel<T>, team.Blocks(lines.starts.size), lines, team,
           logarithm != 0, call.Input<T>(0).data(), call.Output<T>(0).data());
  });
}

void Norm(const Call& call, int centered) {
  const Lines lines(In(call, 0), Out(call), Out(call).ndim - 1);
  const Team team = Team::For(lines.starts.size, lines.length, lines.x_step);
  VisitFloat(Out(call).dtype, [&]<typename T>(T) {
    Affine<T> affine = {call.Input<T>(1).data(), call.Input<T>(1).stride(0)};
    if (centered) {
      affine.bias = call.Input<T>(2).data();
      affine.bias_step = call.Input<T>(2).stride(0);
    }
    Launch(call, NormKernel<T>, team.Blocks(lines.starts.size), lines, team,
           static_cast<Wide<T>>(call.Real("epsilon")), affine,
           call.Input<T>(0).data(), call.Output<T>(0).data());
  });
}

}  // namespace

void AddNormalization(Catalog& catalog) {
  catalog.Add({"softmax", Softmax, /*logarithm=*/false});
  catalog.Add({"log_softmax", Softmax, /*logarithm=*/true});
  catalog.Add({"layer_norm", Norm, /*centered=*/true});
  catalog.Add({"rms_norm", Norm, /*centered=*/false});
}

}  // namespace tc::cuda
