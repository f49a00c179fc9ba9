// The data behind the pictures of a report.
#ifndef RUN_RESULTS_PLOT_DATA_H_
#define RUN_RESULTS_PLOT_DATA_H_

#include <cstdint>
#include <string>
#include <tuple>
#include <vector>

#include "oracle/judge.h"

namespace tc {

// An output as a grid, with its last long axis across. A cell may stand for
// several elements, and has the worst of their grades.
struct WrongMap {
  auto fields() {
    return std::tie(output, shape, columns, cells, wrong, looked_at,
                    is_of_shrunk_case);
  }

  std::string output = {};
  Shape shape = {};
  int64_t columns = 0;
  std::vector<Grade> cells = {};
  int64_t wrong = 0;      // Elements.
  int64_t looked_at = 0;  // For a large case, one element of each cell.
  bool is_of_shrunk_case = false;
};

// How many cases had one trait, such as the rank 2.
struct Covered {
  auto fields() { return std::tie(topic, trait, cases); }

  std::string topic = {};
  std::string trait = {};
  int64_t cases = 0;
};

// The worst of the elements whose first input is near this one.
struct ErrorPoint {
  auto fields() { return std::tie(input, error); }

  double input = 0;
  ElementGrade error = {};
};

struct PlotData {
  auto fields() { return std::tie(coverage, errors); }

  std::vector<Covered> coverage = {};   // Always the same traits, in one order.
  std::vector<ErrorPoint> errors = {};  // In order of input.
};

// Where a value lies on an axis from -1 to 1 that holds all of a float dtype,
// with most room for the magnitudes near 1.
double PlaceOnAxis(double value, DType dtype);

}  // namespace tc

#endif  // RUN_RESULTS_PLOT_DATA_H_
