// The passes of the shrinker. Each offers candidates to the gate, and is
// declared with the least example that needs it.
#ifndef SHRINK_PASSES_H_
#define SHRINK_PASSES_H_

#include "gen/choices/choices.h"
#include "shrink/search.h"

namespace tc {

// Stage one. A convolution whose groups, channels and pads must fall together.
void LowerChoices(Search& search, ChoiceSequence choices, DType dtype);

// Stage two, on the case itself.

// [5, nan, 7] -> [nan]
void HalveDims(Search& search);
// The same in one step, where each try is dear: [4096, 4096] -> [1, 4096].
void DropWholeDims(Search& search);
// window [269] over 537 elements -> [135] over 269, where neither can go alone.
void HalveWindows(Search& search);
// A few cuts of each dim, where each try is dear: 3,500 -> 2,092.
void TrimDimsRoughly(Search& search);
// A tail that is wrong at 1001 elements is wrong at 9.
void TrySmallExtents(Search& search);
// A count that overflows at 65,520.
void TrimDims(Search& search);
// Two tied maxima, 800 apart.
void DeleteInteriorSlices(Search& search);
// a[8] / b[8] -> a[8] / b[]
void CollapseByBroadcasting(Search& search);
// concat(a, b, c) -> concat(a, c)
void DropInputs(Search& search);

// [1, 9, 1] -> [9]
void DropUnitAxes(Search& search);
// [3, 4] -> [1, 12], which can then be cut to 9.
void MergeAxes(Search& search);
// [1, k] x [k, 4096] -> [64, k] x [k, 64]
void BalanceDims(Search& search);
// a[4096] + b[] -> a[64] + b[64, 1]
void SpreadByBroadcasting(Search& search);

// strides [-7, 2] -> strides [2, 1]
void MakeLayoutsPlain(Search& search);
// padding same_lower -> explicit, strides [3] -> [1]
void LowerAttributes(Search& search);
// window [3] over 3 elements -> window [1] over 1, where neither can go alone.
void CutWithAttributes(Search& search);

// [0.3, nan, 8] -> [0, nan, 0]
void ClearValues(Search& search);
// A million values -> the first thousand, again and again.
void RepeatValues(Search& search);
// Those thousand -> three.
void ShortenPeriods(Search& search);
// 91.73 -> 128
void SimplifyValues(Search& search);
// [0, 0, 0, 1] -> [1, 0, 0, 0], which can then be cut.
void MoveValuesForward(Search& search);
// a = [0, 3], b = [0, 7] -> a = [3, 0], b = [7, 0]. This also frees a value
// that is in a vector's lane only thanks to an offset.
void RotateDims(Search& search);

// 300 ones overflow a bf16 total's digits, but so do [256, 1, -256].
void RedrawSmaller(Search& search, DType dtype);

// Runs stage two until no pass but RedrawSmaller helps.
void ShrinkCase(Search& search);
// Alternates the two.
void ShrinkAndRedraw(Search& search, DType dtype);

}  // namespace tc

#endif  // SHRINK_PASSES_H_
