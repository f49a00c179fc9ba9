// The files of the catalogue. The registry lists them, and each defines its
// own.
#ifndef OPS_CORE_FAMILIES_H_
#define OPS_CORE_FAMILIES_H_

#include <vector>

#include "ops/core/op.h"

namespace tc {

std::vector<Op> UnaryOps();
std::vector<Op> BinaryOps();
std::vector<Op> ActivationOps();
std::vector<Op> SpecialOps();
std::vector<Op> CompositeOps();
std::vector<Op> BackwardOps();
std::vector<Op> QuantizationOps();
std::vector<Op> ReductionOps();
std::vector<Op> ScanOps();
std::vector<Op> SegmentOps();
std::vector<Op> CountingOps();
std::vector<Op> OrderingOps();
std::vector<Op> NormalizationOps();
std::vector<Op> ContractionOps();
std::vector<Op> EinsumOps();
std::vector<Op> MatrixOps();
std::vector<Op> FourierOps();
std::vector<Op> AttentionOps();
std::vector<Op> TransformerOps();
std::vector<Op> RaggedAttentionOps();
std::vector<Op> CacheOps();
std::vector<Op> QuantizedProductOps();
std::vector<Op> DynamicQuantizationOps();
std::vector<Op> RoutingOps();
std::vector<Op> ExpertOps();
std::vector<Op> OptimizerOps();
std::vector<Op> ChannelNormOps();
std::vector<Op> ConvolutionOps();
std::vector<Op> LocalConvolutionOps();
std::vector<Op> PoolOps();
std::vector<Op> SamplingOps();
std::vector<Op> RegionOps();
std::vector<Op> LossOps();
std::vector<Op> ClassLossOps();
std::vector<Op> PathOps();
std::vector<Op> MetricOps();
std::vector<Op> RecurrentOps();
std::vector<Op> NoiseOps();
std::vector<Op> MovementOps();
std::vector<Op> ReshapingOps();
std::vector<Op> JoiningOps();
std::vector<Op> SlicingOps();
std::vector<Op> BlockOps();
std::vector<Op> DiagonalOps();
std::vector<Op> IndexingOps();
std::vector<Op> CreationOps();
std::vector<Op> ShapeOps();

}  // namespace tc

#endif  // OPS_CORE_FAMILIES_H_
