#include "fuzz/search/trace.h"

#include <algorithm>
#include <bit>
#include <cstring>

// The hooks call nothing that is not inlined, since the linker may have chosen
// an instrumented copy of it. A kernel's threads may race in them, which can
// only blur the guidance.
#define TC_HOOK extern "C" __attribute__((flatten))
// Relative, so that it is the same wherever the program is loaded.
#define TC_CALLER                                             \
  (reinterpret_cast<uintptr_t>(__builtin_return_address(0)) - \
   reinterpret_cast<uintptr_t>(&tc::trace))

namespace tc {
namespace {

constexpr int kSiteBits = 11;
constexpr int kEdgeBits = 14;
constexpr size_t kSites = size_t{1} << kSiteBits;

struct Site {
  Comparison nearest;
  uint64_t distance;
  uint32_t case_number;
  bool was_equal;
};

struct Counters {
  uint8_t* begin;
  uint8_t* end;
};

// It needs no constructor, since hooks are called before main.
struct Trace {
  bool on;
  bool has_run;
  uint32_t case_number;
  size_t modules;
  Counters clangs[256];
  // GCC only reports each block, so edges are counted here.
  uint8_t gccs[1 << kEdgeBits];
  uint64_t last_block;
  Site sites[kSites];
  size_t touched_count;
  uint16_t touched[kSites];
  // Of the first call for this case. The others do the same.
  Features* edges;
} trace;

void Compare(uintptr_t caller, Comparison operands, uint64_t distance) {
  const auto index =
      static_cast<uint16_t>(caller * kGoldenGamma >> (64 - kSiteBits));
  Site& site = trace.sites[index];
  if (site.case_number != trace.case_number) {
    site = {{}, UINT64_MAX, trace.case_number, false};
    trace.touched[trace.touched_count++ % kSites] = index;
  }
  site.was_equal |= distance == 0;
  site.nearest.has_constant = operands.has_constant;
  if (distance == 0 || distance >= site.distance) return;
  site.nearest = operands;
  site.distance = distance;
}

template <typename Signed>
void CompareIntegers(uintptr_t caller, Signed wanted, Signed seen,
                     bool has_constant) {
  if (!trace.on) return;
  const auto a = static_cast<uint64_t>(int64_t{wanted});
  const auto b = static_cast<uint64_t>(int64_t{seen});
  Compare(caller, {a, b, false, has_constant}, std::min(a - b, b - a));
}

void CompareReals(uintptr_t caller, double one, double other) {
  if (!trace.on) return;
  // GCC puts a constant second, and does not say whether there is one.
  const auto wanted = std::bit_cast<uint64_t>(other);
  const auto seen = std::bit_cast<uint64_t>(one);
  Compare(caller, {wanted, seen, true, true},
          std::min(wanted - seen, seen - wanted));
}

// Counts wrap, so finer classes would be noise.
void CountEdges(Counters counters, uint64_t module) {
  constexpr ptrdiff_t kRun = 32;
  constexpr uint8_t kZeros[kRun] = {};
  for (uint8_t* run = counters.begin; run < counters.end; run += kRun) {
    const ptrdiff_t length = std::min(kRun, counters.end - run);
    if (length == kRun && std::memcmp(run, kZeros, kRun) == 0) continue;
    for (const uint8_t* count = run; count < run + length; ++count) {
      if (*count != 0)
        trace.edges->Add("edge", module, count - counters.begin,
                         *count < 3 ? *count : 3);
    }
  }
}

template <typename Visit>
void ForEachSite(Visit visit) {
  for (size_t i = 0; i < std::min(trace.touched_count, kSites); ++i)
    visit(trace.touched[i], trace.sites[trace.touched[i]]);
}

}  // namespace

void StartTrace() {
  static Features edges;
  edges = {};
  trace.edges = &edges;
  trace.has_run = false;
  trace.touched_count = 0;
  ++trace.case_number;
}

void TraceCrossing(bool inside) {
  if (trace.has_run) return;
  if (inside) {
    for (size_t i = 0; i < trace.modules; ++i)
      std::memset(trace.clangs[i].begin, 0,
                  trace.clangs[i].end - trace.clangs[i].begin);
    if (trace.last_block != 0) std::memset(trace.gccs, 0, sizeof(trace.gccs));
    trace.last_block = 0;
    trace.on = true;
    return;
  }
  trace.on = false;
  trace.has_run = true;
  if (trace.last_block != 0)
    CountEdges({std::begin(trace.gccs), std::end(trace.gccs)}, 0);
  for (size_t i = 0; i < trace.modules; ++i) CountEdges(trace.clangs[i], i + 1);
}

void AddTraceFeatures(Features& features) {
  features.Add(*trace.edges);
  int equal = 0;
  ForEachSite([&](uint16_t index, const Site& site) {
    // The others are mostly the ends of loops.
    if (!site.nearest.has_constant) return;
    if (site.was_equal) {
      features.Add("equal", index);
      ++equal;
    }
    // Chance finds a small integer, and a large one takes steps.
    if (site.nearest.is_real || site.nearest.wanted + 16 > 32)
      features.Add("near", index, std::bit_width(site.distance) / 2);
  });
  // A conjunction that was compiled without branches has no other steps.
  if (equal > 0) features.Add("equals", equal);
}

std::vector<Comparison> TracedComparisons() {
  std::vector<Comparison> comparisons;
  ForEachSite([&](uint16_t, const Site& site) {
    if (site.distance != UINT64_MAX &&
        (site.nearest.has_constant || !site.was_equal))
      comparisons.push_back(site.nearest);
  });
  return comparisons;
}

bool HoldsCounters(std::span<const uint8_t> memory) {
  return std::any_of(trace.clangs, trace.clangs + trace.modules,
                     [&](Counters counters) {
                       return reinterpret_cast<uintptr_t>(counters.begin) -
                                  reinterpret_cast<uintptr_t>(memory.data()) <
                              memory.size();
                     });
}

}  // namespace tc

// cmake/fuzz.cmake has the linker give these the names that compilers call.

TC_HOOK void tensorcheck_cov_8bit_counters_init(uint8_t* begin, uint8_t* end) {
  auto& trace = tc::trace;
  const bool again =
      trace.modules > 0 && trace.clangs[trace.modules - 1].begin == begin;
  if (!again && trace.modules < std::size(trace.clangs))
    trace.clangs[trace.modules++] = {begin, end};
}

TC_HOOK void tensorcheck_cov_pcs_init(const uintptr_t*, const uintptr_t*) {}

TC_HOOK void tensorcheck_cov_trace_pc() {
  auto& trace = tc::trace;
  if (!trace.on) return;
  const uint64_t block = TC_CALLER * tc::kGoldenGamma;
  uint8_t& count =
      trace.gccs[(block ^ trace.last_block >> 1) >> (64 - tc::kEdgeBits)];
  count += count < UINT8_MAX;
  trace.last_block = block;
}

#define TC_INTEGER_HOOKS(bytes, bits)                                     \
  TC_HOOK void tensorcheck_cov_trace_cmp##bytes(uint##bits##_t a,         \
                                                uint##bits##_t b) {       \
    tc::CompareIntegers<int##bits##_t>(TC_CALLER, a, b, false);           \
  }                                                                       \
  TC_HOOK void tensorcheck_cov_trace_const_cmp##bytes(uint##bits##_t a,   \
                                                      uint##bits##_t b) { \
    tc::CompareIntegers<int##bits##_t>(TC_CALLER, a, b, true);            \
  }
TC_INTEGER_HOOKS(1, 8)
TC_INTEGER_HOOKS(2, 16)
TC_INTEGER_HOOKS(4, 32)
TC_INTEGER_HOOKS(8, 64)

TC_HOOK void tensorcheck_cov_trace_cmpf(float a, float b) {
  tc::CompareReals(TC_CALLER, a, b);
}
TC_HOOK void tensorcheck_cov_trace_cmpd(double a, double b) {
  tc::CompareReals(TC_CALLER, a, b);
}

// cases has their number, their width, and then each.
TC_HOOK void tensorcheck_cov_trace_switch(uint64_t value,
                                          const uint64_t* cases) {
  for (uint64_t i = 0; i < std::min<uint64_t>(cases[0], 64); ++i)
    tc::CompareIntegers<int64_t>(TC_CALLER + (i << 32), cases[2 + i], value,
                                 true);
}
