#include "gen/signature.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "gen/extents.h"
#include "tensor/contract.h"
#include "tensor/text.h"

namespace tc {
namespace {

// Past this many elements' worth of work a case is not drawn, unless the
// contract allows none that is smaller.
constexpr int64_t kMostWork = int64_t{1} << 20;

using AxisSets = std::vector<std::vector<ExtentSet>>;

AxisSets AllowedExtents(const Signature& signature, const Contract& contract) {
  AxisSets sets;
  for (const Axes& axes : signature.inputs) {
    sets.emplace_back();
    for (const Axis& axis : axes) {
      sets.back().emplace_back(std::max<int64_t>(axis.least, !contract.empty),
                               axis.most);
    }
  }
  for (const auto& [key, limits] : contract.dims) {
    for (const auto [input, axis] : AxesUnder(signature, key)) {
      // Its whole extent is checked once it is drawn.
      if (AxisNumber(key) && signature.inputs[input][axis].extra > 0) continue;
      sets[input][axis] = sets[input][axis].Intersect(ExtentSet(limits));
    }
  }
  return sets;
}

// Turns some axes into axes of extent 1, leaving each dim at least one.
void DrawBroadcasts(Choices& choices, const Contract& contract,
                    const AxisSets& allowed, Signature& signature) {
  std::vector<int> holders(DimCount(signature));
  for (const Axes& axes : signature.inputs) {
    for (const Axis& axis : axes) {
      if (axis.broadcasts) ++holders[axis.dim];
    }
  }
  for (const auto& [key, limits] : contract.dims) {
    if (limits.equals.empty()) continue;
    for (const std::string& tied : {key, limits.equals}) {
      for (const auto [input, axis] : AxesUnder(signature, tied)) {
        signature.inputs[input][axis].broadcasts = false;
      }
    }
  }
  Random* planner = choices.random();
  const bool any = planner != nullptr && planner->Chance(0.5);
  // From the last input, which is the one that is most often a scalar.
  for (size_t input = signature.inputs.size(); input-- > 0;) {
    const double chance = any ? planner->OneOf({0.0, 0.4, 0.4, 1.0}) : 0;
    for (size_t i = 0; i < signature.inputs[input].size(); ++i) {
      Axis& axis = signature.inputs[input][i];
      if (axis.broadcasts && choices.Flag(chance) && holders[axis.dim] > 1 &&
          allowed[input][i].Contains(1)) {
        --holders[axis.dim];
        axis.dim = kUnitDim;
      }
    }
  }
}

Budget BudgetOf(const Axes& axes, const std::vector<int>& tied, int64_t groups,
                int64_t limit) {
  Budget budget = {{}, 1, limit};
  for (const Axis& axis : axes) {
    if (axis.dim != kUnitDim) budget.dims.push_back(tied[axis.dim]);
    budget.factor *= axis.Multiple(groups);
  }
  return budget;
}

std::vector<Budget> BudgetsOf(const Signature& signature,
                              const Contract& contract,
                              const std::vector<int>& tied,
                              const std::vector<ExtentSet>& sets) {
  // A quarter of the limit, so that the case fits in a file.
  const int64_t limit =
      std::min(MostOrdinaryElements(contract), kElementLimit / 4);
  std::vector<Budget> budgets;
  for (const auto* tensors : {&signature.inputs, &signature.outputs}) {
    for (const Axes& axes : *tensors) {
      budgets.push_back(BudgetOf(axes, tied, signature.groups, limit));
      budgets.back().is_output = tensors == &signature.outputs;
    }
  }
  for (const Work& work : signature.work) {
    Budget budget = BudgetOf(work.axes, tied, signature.groups, 0);
    budget.factor *= work.factor;
    budget.weight = work.steps_per_element;
    budget.is_work = true;
    budget.limit = std::max(kMostWork * budget.weight,
                            SaturatingProduct(LeastProduct(budget, sets), 4));
    budgets.push_back(std::move(budget));
  }
  return budgets;
}

// The limits of a large case are what it aims at, or else the least that the
// contract allows.
void AimAtScale(const Scale& scale, const Signature& signature,
                const Contract& contract, std::vector<ExtentSet>& sets,
                std::vector<Budget>& budgets) {
  constexpr int64_t kMostFullInputs = 6;
  // A kernel may hold such a product in memory, as attention's scores.
  constexpr int64_t kMostHeldWork = int64_t{1} << 28;
  const int64_t elements =
      std::min(contract.max_elements,
               scale.elements * kMostFullInputs /
                   std::max(std::ssize(signature.inputs), kMostFullInputs));
  // So that square matrices, of that many elements, just fit.
  const auto reuse = static_cast<int64_t>(std::sqrt(scale.elements) / 16) + 1;
  Ints least;
  for (ExtentSet& set : sets) {
    const int64_t count = set.CountUpTo(kShapeLimit);
    if (scale.listed >= 0 && count > 1 && count <= kLongestList) {
      const int64_t extent = set.At(count - 1 - scale.listed % count);
      set = ExtentSet(extent, extent);
    }
    least.push_back(set.Nearest(1));
  }
  for (Budget& budget : budgets) {
    int64_t aim = elements;
    if (budget.is_work) {
      aim = scale.elements * budget.weight * reuse;
      if (budget.weight == 1)
        aim = std::min(aim, std::max(kMostHeldWork, 8 * elements));
    }
    const int64_t needed = Product(budget, least);
    budget.limit = std::max(aim, needed);
    // Beside a model's weights there must be room for more than one token.
    if (scale.listed >= 0 && needed < kShapeLimit) {
      const int64_t with_tokens = needed * (scale.elements >> 15);
      budget.limit = std::max(
          budget.limit,
          budget.is_work ? with_tokens : std::min(with_tokens, 8 * elements));
    }
    if (!budget.is_work)
      budget.limit =
          std::min({budget.limit, contract.max_elements, MostSpan(contract)});
  }
}

DimRoles RolesOf(const Signature& signature, const std::vector<int>& tied) {
  DimRoles roles = {.is_named = std::vector<bool>(tied.size())};
  roles.typical.resize(tied.size());
  for (const int64_t dim : signature.tiled) roles.tiled.push_back(tied[dim]);
  for (const Axes& axes : signature.inputs) {
    for (const Axis& axis : axes) {
      if (axis.dim == kUnitDim) continue;
      if (!axis.name.empty()) roles.is_named[tied[axis.dim]] = true;
      if (axis.name == "spatial") roles.spatial.push_back(tied[axis.dim]);
      if (!axis.typical.empty()) roles.typical[tied[axis.dim]] = axis.typical;
    }
  }
  return roles;
}

}  // namespace

Axes PlainAxes(int count, int first, const char* name) {
  Axes axes;
  axes.reserve(count);
  for (int i = 0; i < count; ++i) axes.push_back({first + i, name});
  return axes;
}

Axes operator+(Axes a, const Axes& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Signature BroadcastSignature(const Ints& ranks) {
  const int most = static_cast<int>(std::ranges::max(ranks));
  Signature signature = {.outputs = {PlainAxes(most)}};
  for (int64_t rank : ranks) {
    Axes axes = PlainAxes(rank, most - rank);
    for (Axis& axis : axes) axis.broadcasts = ranks.size() > 1;
    signature.inputs.push_back(std::move(axes));
  }
  return signature;
}

int DimCount(const Signature& signature) {
  int count = 0;
  for (const Axes& axes : signature.inputs) {
    for (const Axis& axis : axes) count = std::max(count, axis.dim + 1);
  }
  return count;
}

Frame FrameOf(const Shape& shape) {
  return {shape, Ints(shape.size()), Iota(std::ssize(shape))};
}

std::optional<std::vector<Frame>> DrawFrames(Choices& choices,
                                             const Signature& signature,
                                             const Contract& contract) {
  const AxisSets allowed = AllowedExtents(signature, contract);
  const std::vector<int> tied = TiedDims(signature, contract);
  Signature drawn = signature;
  choices.NextSection();
  std::vector<ExtentSet> sets(tied.size(), ExtentSet(1, 1));
  if (contract.broadcast) DrawBroadcasts(choices, contract, allowed, drawn);
  std::vector<bool> used(tied.size());
  for (size_t input = 0; input < drawn.inputs.size(); ++input) {
    for (size_t i = 0; i < drawn.inputs[input].size(); ++i) {
      const Axis& axis = drawn.inputs[input][i];
      const ExtentSet set =
          allowed[input][i].DividedBy(axis.Multiple(drawn.groups));
      if (axis.dim == kUnitDim) {
        if (!set.Contains(1)) return std::nullopt;
        continue;
      }
      const int dim = tied[axis.dim];
      sets[dim] = used[dim] ? sets[dim].Intersect(set) : set;
      used[dim] = true;
      if (sets[dim].empty()) return std::nullopt;
    }
  }
  choices.NextSection();
  std::vector<Budget> budgets = BudgetsOf(drawn, contract, tied, sets);
  if (choices.scale())
    AimAtScale(*choices.scale(), drawn, contract, sets, budgets);
  const auto extents = DrawExtents(
      choices, sets, budgets,
      choices.scale() ? RolesOf(drawn, tied) : DimRoles{drawn.tiled});
  if (!extents) return std::nullopt;
  std::vector<Frame> frames;
  for (const Axes& axes : drawn.inputs) {
    Frame& frame = frames.emplace_back();
    for (const Axis& axis : axes) {
      const Extent extent =
          axis.dim == kUnitDim ? Extent{1, 0} : (*extents)[tied[axis.dim]];
      frame.shape.push_back(extent.extent * axis.Multiple(drawn.groups) +
                            axis.extra);
      frame.origins.push_back(extent.origin);
      frame.dims.push_back(axis.dim);
    }
  }
  return frames;
}

Ints BindDims(const Signature& signature, const std::vector<Shape>& shapes) {
  constexpr int64_t kUnbound = -1;
  Ints dims(DimCount(signature), kUnbound);
  for (size_t input = 0; input < shapes.size(); ++input) {
    const Axes& axes = signature.inputs[input];
    const Shape& shape = shapes[input];
    const auto refuse = [&](const auto&... reason) {
      Fail("input ", input, " has the shape ", ToText(shape), ", but ",
           reason...);
    };
    if (axes.size() != shape.size()) refuse("its rank must be ", axes.size());
    for (size_t i = 0; i < axes.size(); ++i) {
      const Axis& axis = axes[i];
      const int64_t own = shape[i] - axis.extra;
      if (own < axis.least && axis.least + axis.extra > 1)
        refuse("its axis ", i, " must be at least ", axis.least + axis.extra);
      if (own < axis.least) refuse("its axis ", i, " must not be empty");
      if (axis.estimated || (axis.broadcasts && own == 1)) continue;
      const int64_t groups = axis.Multiple(signature.groups);
      if (own % groups != 0) {
        refuse("its axis ", i, " must be ",
               axis.extra > 0 ? absl::StrCat(axis.extra, " more than ") : "",
               "a multiple of ", groups);
      }
      if (axis.dim != kUnitDim && dims[axis.dim] == kUnbound) {
        dims[axis.dim] = own / groups;
      }
      const int64_t wanted =
          groups * (axis.dim == kUnitDim ? 1 : dims[axis.dim]) + axis.extra;
      if (shape[i] != wanted) {
        refuse("its axis ", i, " must be ", wanted, " to match the others");
      }
    }
  }
  std::ranges::replace(dims, kUnbound, 1);
  return dims;
}

Shape ShapeOf(const Axes& axes, const Ints& dims, int64_t groups) {
  Shape shape;
  shape.reserve(axes.size());
  for (const Axis& axis : axes) {
    shape.push_back((axis.dim == kUnitDim ? 1 : dims[axis.dim]) *
                        axis.Multiple(groups) +
                    axis.extra);
  }
  return shape;
}

std::optional<int> AxisNumber(const std::string& key) {
  int number = 0;
  if (!absl::SimpleAtoi(key, &number)) return std::nullopt;
  return number;
}

std::vector<AxisOfInput> AxesUnder(const Signature& signature,
                                   const std::string& key) {
  std::vector<AxisOfInput> found;
  if (const std::optional<int> number = AxisNumber(key)) {
    const int64_t rank = std::ssize(signature.inputs[0]);
    if (*number >= -rank && *number < rank) {
      found.push_back({0, static_cast<size_t>((*number + rank) % rank)});
    }
    return found;
  }
  for (size_t input = 0; input < signature.inputs.size(); ++input) {
    for (size_t axis = 0; axis < signature.inputs[input].size(); ++axis) {
      const Axis& own = signature.inputs[input][axis];
      if (!own.follows && (key == "*" || key == own.name)) {
        found.push_back({input, axis});
      }
    }
  }
  return found;
}

std::vector<int> TiedDims(const Signature& signature,
                          const Contract& contract) {
  std::vector<int> tied(DimCount(signature));
  std::iota(tied.begin(), tied.end(), 0);
  for (const auto& [key, limits] : contract.dims) {
    if (limits.equals.empty()) continue;
    for (const AxisOfInput& one : AxesUnder(signature, key)) {
      for (const AxisOfInput& other : AxesUnder(signature, limits.equals)) {
        const Axis& a = signature.inputs[one.input][one.axis];
        const Axis& b = signature.inputs[other.input][other.axis];
        if (a.dim == kUnitDim || b.dim == kUnitDim) continue;
        const int kept = std::min(tied[a.dim], tied[b.dim]);
        const int merged = std::max(tied[a.dim], tied[b.dim]);
        std::ranges::replace(tied, merged, kept);
      }
    }
  }
  return tied;
}

}  // namespace tc
