#include "run/merge_tasks.h"

#include <algorithm>
#include <iterator>
#include <span>

namespace tc {
namespace {

template <typename T>
void Append(std::vector<T>& to, std::vector<T>& from) {
  std::ranges::move(from, std::back_inserter(to));
}

// Tasks that share a dtype each tell of the same files.
template <typename T, typename Key>
void AppendNew(std::vector<T>& to, std::vector<T>& from, Key key) {
  const size_t before = to.size();
  for (T& item : from) {
    const std::string& own = std::invoke(key, item);
    if (own.empty() ||
        std::ranges::count(std::span(to).first(before), own, key) == 0)
      to.push_back(std::move(item));
  }
}

void AddTo(Exploration& part, std::optional<Exploration>& whole) {
  if (!whole) whole.emplace();
  whole->features += part.features;
  whole->inputs += part.inputs;
  whole->instrumented |= part.instrumented;
  Append(whole->worst, part.worst);
}

}  // namespace

void Merge(KernelResult part, const Task& task, KernelResult& whole) {
  const DType dtype = task.stream.dtype;
  whole.counts.Add(part.counts);
  whole.seconds += part.seconds;
  AppendNew(whole.findings, part.findings, &Finding::file);
  AppendNew(whole.known, part.known, &Finding::file);
  AppendNew(whole.fixed, part.fixed, std::identity());
  AppendNew(whole.warnings, part.warnings, std::identity());
  AppendNew(whole.doubts, part.doubts, std::identity());
  Append(whole.errors, part.errors);
  if (part.exploration) AddTo(*part.exploration, whole.exploration);
  if (whole.dtypes.empty() || whole.dtypes.back().dtype != dtype)
    whole.dtypes.push_back(
        {.dtype = dtype, .plot_data = std::move(part.plot_data)});
  whole.dtypes.back().counts.Add(part.counts);
  whole.dtypes.back().was_to_draw |= task.cases > 0;
  whole.dtypes.back().amended_pass = std::move(part.amended_pass);
}

void MergeAmended(KernelResult part, const Task& task, KernelResult& whole) {
  const DType dtype = task.stream.dtype;
  whole.seconds += part.seconds;
  // It has its earlier findings too, unless it was lost.
  if (part.findings.size() >= task.earlier_findings.size()) {
    std::erase_if(whole.findings,
                  [&](const Finding& one) { return one.dtype == dtype; });
    Append(whole.findings, part.findings);
  }
  AppendNew(whole.warnings, part.warnings, std::identity());
  Append(whole.errors, part.errors);
  std::ranges::find(whole.dtypes, dtype, &DTypeResult::dtype)->amended_pass =
      std::move(part.amended_pass);
}

}  // namespace tc
