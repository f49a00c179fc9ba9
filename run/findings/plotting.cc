#include "run/findings/plotting.h"

#include <algorithm>
#include <map>

#include "ops/judging/judging.h"
#include "tensor/layout.h"

namespace tc {
namespace {

class CoverageCount {
 public:
  void Add(const CaseSpace& space, const Case& c) {
    next_ = 0;
    int64_t size = 0;
    unsigned layouts = c.in_place ? unsigned{kInPlace} : 0;
    for (size_t i = 0; i < c.inputs.size(); ++i) {
      const Tensor& x = c.inputs[i];
      size = std::max(size, x.size());
      layouts |=
          KindsOf(x.shape(), x.dtype(), x.layout(), space.InputOrder(c, i));
    }
    for (const Output& y : c.outputs) {
      if (!y.layout.strides.empty()) layouts |= kStridedOutput;
    }
    for (int rank = 0; rank <= kMaxRank; ++rank)
      Note("rank", std::to_string(rank), c.inputs[0].rank() == rank);
    int64_t least = 0;
    for (const auto& [most, name] : kSizes) {
      Note("elements", name, size >= least && size <= most);
      least = most + 1;
    }
    Note("layout", "plain", layouts == 0);
    for (const auto& [kind, name] : kLayouts)
      Note("layout", name, (layouts & kind) != 0);
    NoteValues(c);
  }

  const std::vector<Covered>& counts() const { return counts_; }

 private:
  static constexpr std::pair<int64_t, const char*> kSizes[] = {
      {0, "0"},
      {1, "1"},
      {16, "to 16"},
      {256, "to 256"},
      {4096, "to 4,096"},
      {65536, "to 65,536"},
      {kShapeLimit, "more"}};
  static constexpr std::pair<unsigned, const char*> kLayouts[] = {
      {kStrided, "strided"},     {kExpanded, "expanded"},
      {kReversed, "reversed"},   {kStridedOutput, "strided output"},
      {kUnaligned, "unaligned"}, {kInPlace, "in place"}};

  void NoteValues(const Case& c) {
    bool nan = false;
    bool infinity = false;
    bool zero = false;
    bool minus_zero = false;
    bool subnormal = false;
    bool limit = false;
    for (const Tensor& x : c.inputs) {
      const Format* format = Info(x.dtype()).format;
      const double most =
          format ? format->max : static_cast<double>(Greatest(x.dtype()));
      const double tiny = format ? format->min_normal() : 0;
      for (int64_t i = 0, count = PartCount(x); i < count; ++i) {
        const double value = ReadPart(x, i);
        nan |= std::isnan(value);
        infinity |= std::isinf(value);
        (std::signbit(value) ? minus_zero : zero) |= value == 0;
        subnormal |= value != 0 && std::abs(value) < tiny;
        limit |= std::isfinite(value) && std::abs(value) >= most;
      }
    }
    Note("edge value", "NaN", nan);
    Note("edge value", "infinity", infinity);
    Note("edge value", "0", zero);
    Note("edge value", "-0", minus_zero);
    Note("edge value", "subnormal", subnormal);
    Note("edge value", "type's limit", limit);
  }

  void Note(const char* topic, const std::string& trait, bool holds) {
    if (next_ == counts_.size()) counts_.push_back({topic, trait});
    counts_[next_++].cases += holds;
  }

  std::vector<Covered> counts_;
  size_t next_ = 0;
};

class ErrorPlot {
 public:
  explicit ErrorPlot(Worker& worker) : worker_(worker) {}

  // Returns false if the kernel crashed or hung, and so is best left alone.
  bool Add(const Case& c) {
    const ElementGrades grades = worker_.GradeElements(c);
    if (grades.lost_worker) return false;
    if (grades.outputs.empty() || !Is(*c.outputs[0].dtype, kFloat) ||
        !Is(c.inputs[0].dtype(), kFloat) ||
        c.inputs[0].shape() != c.outputs[0].shape ||
        std::ssize(grades.outputs[0]) != c.inputs[0].size()) {
      return true;
    }
    for (int64_t i = 0; i < c.inputs[0].size(); ++i)
      Add({c.inputs[0][i], grades.outputs[0][i]}, c.inputs[0].dtype());
    return true;
  }

  std::vector<ErrorPoint> Points() const {
    std::vector<ErrorPoint> points;
    points.reserve(bins_.size());
    for (const auto& [bin, point] : bins_) points.push_back(point);
    return points;
  }

 private:
  void Add(const ErrorPoint& point, DType dtype) {
    constexpr int kBinsOfEachSign = 120;
    const ElementGrade& error = point.error;
    if (std::isnan(point.input) ||
        (error.grade != Grade::kWrong && error.allowed_ulps == 0)) {
      return;
    }
    const auto bin =
        std::lround(PlaceOnAxis(point.input, dtype) * kBinsOfEachSign);
    ErrorPoint& worst = bins_.try_emplace(bin, point).first->second;
    if (std::tie(error.grade, error.ulps) >
        std::tie(worst.error.grade, worst.error.ulps)) {
      worst = point;
    }
  }

  Worker& worker_;
  std::map<int64_t, ErrorPoint> bins_;
};

// A run stops at its first finding, so the plot has cases of its own.
std::vector<ErrorPoint> PlotErrors(const Task& task, const KernelResult& result,
                                   Worker& worker) {
  constexpr int64_t kCases = 300;
  constexpr int64_t kElements = 2048;
  ErrorPlot plot(worker);
  for (const auto* findings : {&result.findings, &result.known}) {
    for (const Finding& finding : *findings) {
      Case c = finding.subject;
      if (finding.verdict.property == Property::kAccuracy &&
          !task.space->Complete(c) && !IsLarge(task.space->op(), c)) {
        plot.Add(c);
      }
    }
  }
  for (int64_t i = 0;
       i < std::min(kCases, task.is_exhaustive ? kCases : task.cases); ++i) {
    Choices choices(Combine(task.stream.seed, i),
                    std::min(kElements, task.stream.most_elements));
    if (!plot.Add(task.drawing_space->Draw(choices, task.stream.dtype))) break;
  }
  return plot.Points();
}

WrongMap MapOf(std::string name, const Shape& shape,
               const std::vector<ElementGrade>& elements) {
  const MapGrid grid(shape);
  const int64_t count = std::ssize(elements);
  WrongMap map = {.output = std::move(name),
                  .shape = shape,
                  .columns = grid.columns,
                  .looked_at = count};
  map.cells.resize(grid.rows * grid.columns);
  for (int64_t i = 0; i < count; ++i) {
    Grade& cell =
        map.cells[count == std::ssize(map.cells)
                      ? i
                      : i / grid.width * grid.rows / grid.height *
                                grid.columns +
                            i % grid.width * grid.columns / grid.width];
    cell = std::max(cell, elements[i].grade);
    map.wrong += elements[i].grade == Grade::kWrong;
  }
  return map;
}

}  // namespace

double PlaceOnAxis(double value, DType dtype) {
  constexpr double kGapAtZero = 0.04;
  if (value == 0) return 0;
  const Format& format = *Info(dtype).format;
  const auto squeezed = [](double x) { return std::asinh(std::log2(x) / 3); };
  const double least = squeezed(format.min_subnormal());
  const double part =
      (squeezed(std::min(std::abs(value), format.max)) - least) /
      (squeezed(format.max) - least);
  return std::copysign(kGapAtZero + (1 - kGapAtZero) * part, value);
}

std::optional<WrongMap> MapWrongElements(const Op& op, const Case& c,
                                         Worker& worker) {
  const ElementGrades grades = worker.GradeElements(c);
  for (size_t i = 0; i < grades.outputs.size(); ++i) {
    const std::vector<ElementGrade>& elements = grades.outputs[i];
    if (std::ranges::count(elements, Grade::kWrong, &ElementGrade::grade) > 0)
      return MapOf(op.schema.OutputName(i, c.inputs.size()), c.outputs[i].shape,
                   elements);
  }
  return std::nullopt;
}

PlotData GatherPlotData(const Task& task, int64_t end,
                        const KernelResult& result, Worker& worker) {
  const CaseSpace& space = *task.drawing_space;
  CoverageCount coverage;
  for (int64_t i = task.first_case; i < end && !task.is_exhaustive; ++i) {
    Choices choices = task.stream.ChoicesOf(i);
    coverage.Add(space, space.Draw(choices, task.stream.dtype));
  }
  PlotData plot_data = {coverage.counts()};
  if (space.op().schema.elementwise && Is(task.stream.dtype, kFloat) &&
      task.first_case == 0 && !space.is_large_only()) {
    plot_data.errors = PlotErrors(task, result, worker);
  }
  return plot_data;
}

}  // namespace tc
