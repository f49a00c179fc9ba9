#include <algorithm>
#include <iterator>

#include "ops/families.h"
#include "tensor/errors.h"

namespace tc {

const std::vector<Op>& Catalogue() {
  static const std::vector<Op> catalogue = [] {
    std::vector<Op> ops;
    for (auto family :
         {UnaryOps, BinaryOps, ReductionOps, NormalizationOps, ContractionOps,
          WindowOps, OrderingOps, MovementOps, IndexingOps}) {
      std::ranges::move(family(), std::back_inserter(ops));
    }
    std::ranges::sort(ops, {}, &Op::name);
    return ops;
  }();
  return catalogue;
}

const Op* FindOp(const std::string& name) {
  for (const Op& op : Catalogue()) {
    if (op.name == name || std::ranges::count(op.aliases, name) > 0) return &op;
  }
  return nullptr;
}

const Op& RequireOp(const std::string& name) {
  const Op* op = FindOp(name);
  if (op == nullptr) Fail(UnknownName("op", name, OpNames()));
  return *op;
}

std::vector<std::string> OpNames() {
  std::vector<std::string> names;
  for (const Op& op : Catalogue()) {
    names.push_back(op.name);
    names.insert(names.end(), op.aliases.begin(), op.aliases.end());
  }
  return names;
}

std::string OutputKey(size_t output) { return "out" + std::to_string(output); }

}  // namespace tc
