// The order of the passes, and the two that draw cases.
#include <algorithm>
#include <bit>

#include "gen/choices/shrink.h"
#include "shrink/edits.h"
#include "shrink/passes.h"

namespace tc {
namespace {

using Pass = void (*)(Search&);

// Returns whether any helped.
bool RunPasses(Search& search, std::initializer_list<Pass> passes) {
  const int64_t before = search.accepted();
  for (Pass pass : passes) {
    try {
      if (!search.exhausted()) pass(search);
    } catch (const TooLarge&) {
      continue;  // A candidate that cannot be built must not cost the finding.
    }
  }
  return search.accepted() > before;
}

// Values are left to stage two: made simple too early, they would hold an error
// just past its bound, where no cut keeps it.
size_t ShapeChoiceCount(const ChoiceSequence& choices) {
  int last_section = -1;
  for (const Choice& choice : choices) {
    if (choice.kind == ChoiceKind::kExtent) last_section = choice.section;
  }
  return std::ranges::count_if(choices, [&](const Choice& choice) {
    return choice.section <= last_section;
  });
}

Case CutAtRandom(const Search& search, Random& random) {
  Case c = search.best();
  std::vector<Dim> dims = DimsOf(search.space(), c);
  std::erase_if(dims, [](const Dim& dim) { return dim.extent < 2; });
  if (dims.empty()) return c;
  const Dim& dim = dims[random.Between(0, std::ssize(dims) - 1)];
  const int64_t most = dim.extent - 1;
  const int64_t any = random.Between(1, most);
  const int64_t extent = random.OneOf<int64_t>(
      {any, (most + 1) / 2, random.Between(1, std::min<int64_t>(most, 17)),
       std::min<int64_t>(std::bit_floor<uint64_t>(any) + random.Between(0, 1),
                         most)});
  return Sliced(search.space(), c, dim, Iota(extent));
}

// The usual passes list a dim's slices, and copy the case for each try.
bool SuitsEveryPass(const Case& c) { return c.InputElements() <= 1 << 24; }

// First comes what makes each try cheaper, and then what makes its file small,
// since there may be no time for more.
void ShrinkLargeCase(Search& search) {
  RunPasses(search, {RepeatValues});
  while (search.is_costly() &&
         RunPasses(search, {DropWholeDims, HalveDims, HalveWindows,
                            MakeLayoutsPlain, DropUnitAxes})) {
  }
  for (const Pass pass :
       {TrimDimsRoughly, RepeatValues, LowerAttributes, ShortenPeriods}) {
    if (search.is_costly()) RunPasses(search, {pass});
  }
  if (search.is_costly() &&
      !std::ranges::any_of(search.best().inputs, &Tensor::repeats))
    RunPasses(search, {ClearValues});
}

}  // namespace

void LowerChoices(Search& search, ChoiceSequence choices, DType dtype) {
  const auto lower = [&](size_t i) {
    for (ChoiceSequence& candidate : Simplifications(choices, i)) {
      if (search.exhausted()) return false;
      Choices replay(std::move(candidate));
      Case c = search.space().Draw(replay, dtype);
      if (IsSimpler(replay.record(), choices) &&
          search.ConsiderDrawn(std::move(c))) {
        choices = replay.record();
        return true;
      }
    }
    return false;
  };
  // Extents first, which makes every later try cheaper.
  for (bool extents : {true, false}) {
    for (size_t i = 0; i < ShapeChoiceCount(choices); ++i) {
      while (i < choices.size() &&
             (choices[i].kind == ChoiceKind::kExtent) == extents && lower(i)) {
      }
    }
  }
}

void RedrawSmaller(Search& search, DType dtype) {
  const CaseSpace& space = search.space();
  const int64_t elements = search.best().InputElements();
  if (elements <= std::ssize(search.best().inputs) ||
      !SuitsEveryPass(search.best()) || space.is_large_only())
    return;
  const int64_t tries = std::clamp<int64_t>(4'000'000 / elements, 20, 600);
  Random random(search.calls());
  for (int64_t i = 0; i < tries && !search.exhausted(); ++i) {
    Choices choices(random.Next(),
                    std::max<int64_t>(elements / random.Between(1, 4), 1));
    Case candidate;
    // A wholly new case may well show another fault.
    if (i % 2 == 1 && !search.cautious()) {
      candidate = space.Draw(choices, dtype);
    } else {
      candidate = CutAtRandom(search, random);
      if (space.Complete(candidate) || !space.DrawValues(choices, candidate))
        continue;
    }
    if (candidate.InputElements() < elements &&
        search.ConsiderDrawn(std::move(candidate))) {
      return;
    }
  }
}

void ShrinkCase(Search& search) {
  if (search.is_costly()) ShrinkLargeCase(search);
  if (!SuitsEveryPass(search.best())) return;
  // Cheap passes run to their end before a dearer one gets a turn.
  while (RunPasses(search,
                   {HalveDims, DropInputs, MakeLayoutsPlain, DropUnitAxes}) ||
         RunPasses(search, {HalveWindows, TrySmallExtents, LowerAttributes,
                            CollapseByBroadcasting, MergeAxes}) ||
         RunPasses(search, {TrimDims, DeleteInteriorSlices}) ||
         RunPasses(search, {ClearValues, RotateDims, MoveValuesForward}) ||
         RunPasses(search,
                   {BalanceDims, SpreadByBroadcasting, CutWithAttributes}) ||
         RunPasses(search, {ShortenPeriods, SimplifyValues})) {
  }
}

void ShrinkAndRedraw(Search& search, DType dtype) {
  for (int64_t before = -1; search.accepted() > before;) {
    ShrinkCase(search);
    before = search.accepted();
    RedrawSmaller(search, dtype);
  }
}

}  // namespace tc
