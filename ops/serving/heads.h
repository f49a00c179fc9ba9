// What the attention ops share.
#ifndef OPS_SERVING_HEADS_H_
#define OPS_SERVING_HEADS_H_

#include <algorithm>
#include <cstdint>
#include <optional>

#include "ops/common/layers.h"

namespace tc {

inline constexpr int64_t kHeadSizes[] = {32, 64,  64,  64,  80,
                                         96, 128, 128, 128, 256};

// The keys that the attributes let a query see: from First to before End.
class VisibleKeys {
 public:
  VisibleKeys(const Attrs& attrs, bool bottom_right, int64_t m, int64_t n)
      : n_(n),
        shift_(bottom_right ? n - m : 0),
        behind_(attrs.Int("window") > 0 ? attrs.Int("window") - 1 : m + n),
        ahead_(attrs.Flag("causal") ? 0 : behind_) {}

  int64_t First(int64_t i) const {
    return std::max<int64_t>(i + shift_ - behind_, 0);
  }
  int64_t End(int64_t i) const { return std::min(i + shift_ + ahead_ + 1, n_); }
  bool IsBlind(int64_t i) const { return First(i) >= End(i); }

 private:
  int64_t n_;
  int64_t shift_;
  int64_t behind_;
  int64_t ahead_;
};

// 0 where query i sees key j, and -inf elsewhere.
Expr BandMask(const VisibleKeys& sight, int64_t m, int64_t n);

inline AttrSpec ScoreScaleAttr() {
  return {.name = std::string("scale"),
          .kind = AttrKind::kReal,
          .least = INT64_MIN};
}
inline AttrSpec WindowAttr() {
  return IntAttr("window", {0, 0, 0, 1, 2, 3, 8, 17, 64}, 0);
}

// The dim g. Nothing if the contract allows none.
std::optional<int64_t> DrawKeyHeads(Draft& draft);
void DrawScoreScale(Draft& draft, int64_t head_size);

// Of queries, which are input 0, or of keys.
Hints HintsOfScoreFactors(const Form& form, size_t input,
                          const Format& accumulate);
Hints HintsOfValues(double keys, const Format& accumulate);

}  // namespace tc

#endif  // OPS_SERVING_HEADS_H_
