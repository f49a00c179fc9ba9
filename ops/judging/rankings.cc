#include "ops/judging/rankings.h"

#include <algorithm>

#include "oracle/expr/node.h"
#include "tensor/elements.h"

namespace tc {

namespace {

const Node* RankedUnder(const Node* node) {
  while (node->is<MapNode>() && !node->as<MapNode>().ranking &&
         (node->fn() == Fn::kIdentity || node->fn() == Fn::kToInteger))
    node = node->args[0].get();
  return node->is<MapNode>() && node->as<MapNode>().ranking ? node : nullptr;
}

}  // namespace

Expr WithRightAnswers(const Expr& reference, const Tensor& output) {
  const Node* ranked = Is(output.dtype(), kIntegers)
                           ? RankedUnder(reference.node().get())
                           : nullptr;
  if (ranked == nullptr) return reference;
  const auto& [source, values, axis] = *ranked->as<MapNode>().ranking;
  const int64_t extent = source.dim(axis);
  const int64_t count = values.dim(axis);
  const int64_t inner =
      ElementCount(std::span(values.shape()).subspan(axis + 1));
  Ints sources(output.size(), kOutside);
  std::vector<uint8_t> times_named(source.node()->size);
  for (int64_t i = 0; i < output.size(); ++i) {
    const Int128 place = ReadInteger(output, i);
    if (place < 0 || place >= extent) continue;
    sources[i] =
        (i / (count * inner) * extent + static_cast<int64_t>(place)) * inner +
        i % inner;
    times_named[sources[i]] = std::min(times_named[sources[i]] + 1, 2);
  }
  Tensor is_own(boolean, {output.size()});
  for (int64_t i = 0; i < output.size(); ++i)
    WriteInteger(is_own, i,
                 sources[i] != kOutside && times_named[sources[i]] == 1);
  const Expr equal = Map(
      Fn::kEqual, {Take(Flat(source.node()), 0, sources), Flat(values.node())});
  const Expr may_equal =
      Map(Fn::kMaximum, {equal, Map(Fn::kIsUnsure, {equal})});
  const Expr is_right =
      AsReal(Map(Fn::kMinimum, {may_equal, Literal(std::move(is_own))}));
  const Expr exact = Flat(ranked->args[0]->args[0]);
  return Reshape(Select(is_right, Flat(Literal(output).node()), exact),
                 output.shape());
}

}  // namespace tc
