// The pictures of the HTML report, as SVG. They hold no text of a user's.
#ifndef REPORT_FIGURES_H_
#define REPORT_FIGURES_H_

#include <string>
#include <vector>

#include "run/results/plot_data.h"

namespace tc {

// There must be a point.
std::string ErrorFigure(const std::vector<ErrorPoint>& points, DType dtype);
std::string MapFigure(const WrongMap& map);

}  // namespace tc

#endif  // REPORT_FIGURES_H_
