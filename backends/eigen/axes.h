// Dense shapes, brought to the fixed ranks that Eigen's tensors need by merging
// adjacent axes.
#ifndef TENSORCHECK_BACKENDS_EIGEN_AXES_H_
#define TENSORCHECK_BACKENDS_EIGEN_AXES_H_

#include <array>
#include <cstdint>
#include <span>
#include <vector>

namespace tc::eigen {

using Extents = std::span<const int64_t>;

inline constexpr int kMaxRank = 8;

int64_t Product(Extents extents);

// A shape seen as [outer, length, inner] around one axis.
struct Lines {
  int64_t outer;
  int64_t length;
  int64_t inner;

  int64_t count() const { return outer * inner; }
  int64_t size() const { return outer * length * inner; }
};

Lines LinesAlong(Extents shape, int64_t axis);

// A shape whose axes are by turns kept and reduced.
class ReductionShape {
 public:
  // Half of these axes are reduced, which any shape can be padded to.
  struct Padded {
    std::array<int64_t, kMaxRank> extents;
    std::array<int64_t, kMaxRank / 2> reduced_axes;
    std::array<int64_t, kMaxRank / 2> kept_extents;
  };

  ReductionShape(Extents shape, Extents axes);
  explicit ReductionShape(const Lines& lines);

  // Whether the reduced axes are adjacent, as AsLines requires.
  bool IsLines() const;
  Lines AsLines() const;
  Padded AsPadded() const;

 private:
  struct Axis {
    int64_t extent;
    bool reduced;
  };

  void Append(Axis axis);

  std::vector<Axis> axes_;
};

}  // namespace tc::eigen

#endif  // TENSORCHECK_BACKENDS_EIGEN_AXES_H_
