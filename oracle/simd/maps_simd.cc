#include "oracle/bounds/real_maps.h"
#include "oracle/simd/intervals.h"

TC_BEGIN_LANES
namespace {

void StoreExactly(const double* values, int64_t count,
                  tc::Interval<double>* out) {
  for (int64_t i = 0; i < count; i += Reals::kLanes)
    StoreInterval(Interval<Reals>::Exactly(Reals::Load(values + i)),
                  Own(out) + i);
}

void ApplyMap(const Model& model, const Node& node,
              const BlocksOfArguments<tc::Interval<double>>& args,
              tc::Interval<double>* out) {
  Maps<Reals>::Apply(model, node, {Own(args.blocks), args.count, args.uniform},
                     Own(out));
}

void AsInputs(const Model& model, const Format* format,
              tc::Interval<double>* values, int64_t count) {
  Maps<Reals>::AsInputs(model, format, {Own(values), Own(values) + count});
}

void AsResults(const Model& model, tc::Interval<double>* values,
               int64_t count) {
  Maps<Reals>::AsResults(model, {Own(values), Own(values) + count});
}

}  // namespace

const MapRoutines kMapRoutines = {StoreExactly, ApplyMap, AsInputs, AsResults};

TC_END_LANES
