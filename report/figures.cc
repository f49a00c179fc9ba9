#include "report/figures.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>
#include <cmath>

#include "tensor/dtype.h"

namespace tc {
namespace {

using absl::StrAppend;
using absl::StrAppendFormat;

std::string Path(const char* style, const std::string& steps) {
  return steps.empty()
             ? ""
             : absl::StrCat("<path class=\"", style, "\" d=\"", steps, "\"/>");
}

class Plot {
 public:
  Plot(const std::vector<ErrorPoint>& points, DType dtype)
      : points_(points), dtype_(dtype) {
    double most = 1;
    for (const auto& [input, error] : points)
      most = std::max<double>({most, error.ulps, error.allowed_ulps});
    top_ = std::min(static_cast<int>(std::log10(std::min(most, 1e30))) + 1,
                    kMostDecades);
  }

  std::string Svg() const {
    std::string right;
    std::string wrong;
    std::string bound;
    for (const auto& [input, error] : points_) {
      // One with no measure, such as a NaN, goes at the top.
      const bool measured = error.allowed_ulps > 0;
      StrAppendFormat(error.grade == Grade::kWrong ? &wrong : &right,
                      "M%.0f %.0fh0", X(input),
                      measured ? Y(error.ulps) : kTop);
      if (measured) {
        StrAppendFormat(&bound, "%c%.0f %.0f", bound.empty() ? 'M' : 'L',
                        X(input), Y(error.allowed_ulps));
      }
    }
    return absl::StrCat(
        R"(<svg class="plot" viewBox="0 0 520 200" role="img" aria-label="error against input">)",
        Axes(), Path("bound", bound), Path("dots right", right),
        Path("dots wrong", wrong), "</svg>");
  }

 private:
  static constexpr int kLeastDecade = -2;
  static constexpr int kMostDecades = 8;
  static constexpr double kLeft = 46;
  static constexpr double kRight = 506;
  static constexpr double kTop = 10;
  static constexpr double kBottom = 176;

  double X(double input) const {
    return kLeft + (PlaceOnAxis(input, dtype_) + 1) / 2 * (kRight - kLeft);
  }
  double Y(double ulps) const {
    const double decade =
        std::clamp<double>(std::log10(ulps), kLeastDecade, top_);
    return kBottom -
           (decade - kLeastDecade) / (top_ - kLeastDecade) * (kBottom - kTop);
  }

  std::string Axes() const {
    std::string lines;
    std::string labels;
    for (int decade = kLeastDecade; decade <= top_;
         decade += top_ > 4 ? 2 : 1) {
      const double ulps = std::pow(10.0, decade);
      StrAppendFormat(&lines, "M%.0f %.0fH%.0f", kLeft, Y(ulps), kRight);
      StrAppendFormat(&labels,
                      R"(<text x="%.0f" y="%.0f" text-anchor="end">%s</text>)",
                      kLeft - 6, Y(ulps) + 3, Label(ulps));
    }
    const double max = Info(dtype_).format->max;
    std::vector<double> ticks = {0};
    for (const double size : {1e-3, 1.0, max > 1e6 ? 100.0 : 10.0, max}) {
      if (std::abs(X(size) - X(0)) > 30)
        ticks.insert(ticks.end(), {size, -size});
    }
    for (const double input : ticks) {
      StrAppendFormat(&lines, "M%.0f %.0fV%.0f", X(input), kTop, kBottom);
      StrAppendFormat(
          &labels, R"(<text x="%.0f" y="192" text-anchor="middle">%s</text>)",
          X(input),
          std::abs(input) < max ? Label(input)
          : input < 0           ? "-max"
                                : "max");
    }
    return Path("grid", lines) + labels;
  }

  static std::string Label(double value) {
    return value >= 1e4 ? absl::StrCat("1e", std::lround(std::log10(value)))
                        : absl::StrCat(value);
  }

  const std::vector<ErrorPoint>& points_;
  DType dtype_;
  int top_;
};

}  // namespace

std::string ErrorFigure(const std::vector<ErrorPoint>& points, DType dtype) {
  return Plot(points, dtype).Svg();
}

std::string MapFigure(const WrongMap& map) {
  const int64_t rows = std::ssize(map.cells) / map.columns;
  const int64_t width = std::clamp<int64_t>(640 / map.columns, 5, 18);
  const int64_t height = std::clamp<int64_t>(240 / rows, 5, 18);
  std::string svg = absl::StrFormat(
      R"(<svg class="map" width="%1$d" height="%2$d" viewBox="0 0 %1$d %2$d" )"
      R"(role="img" aria-label="wrong elements">)",
      width * map.columns, height * rows);
  constexpr const char* kStyles[] = {"right", "unjudged", "wrong"};
  for (const Grade grade : {Grade::kRight, Grade::kUnjudged, Grade::kWrong}) {
    std::string cells;
    for (int64_t i = 0; i < std::ssize(map.cells); ++i) {
      if (map.cells[i] != grade) continue;
      StrAppendFormat(&cells, "M%d %dh%dv%dh-%dz", i % map.columns * width,
                      i / map.columns * height, width - 1, height - 1,
                      width - 1);
    }
    StrAppend(&svg, Path(kStyles[static_cast<int>(grade)], cells));
  }
  return svg + "</svg>";
}

}  // namespace tc
