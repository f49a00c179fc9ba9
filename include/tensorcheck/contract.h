// What a kernel takes and what it promises. The fields have the names, the
// order and the values of the JSON keys, which docs/contract.md explains.
#ifndef TENSORCHECK_CONTRACT_H_
#define TENSORCHECK_CONTRACT_H_

#include <tensorcheck/tensor.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace tc {

struct Range {
  double low;
  double high;
};

struct TensorLimits {
  std::optional<DType> dtype = {};
  std::vector<int64_t> order = {};
  std::optional<Range> range = {};
  bool destroyed = false;
  std::optional<int64_t> int8_block = {};
};

struct DimLimits {
  int64_t min = 0;
  int64_t max = std::numeric_limits<int64_t>::max();
  int64_t multiple = 1;
  std::vector<int64_t> in = {};
  std::string equals = {};
};

// A result may be off by the greatest of these.
struct MaxError {
  double ulps = 0;
  double absolute = 0;
  double relative = 0;
};

struct Contract {
  std::vector<DType> dtypes = {};
  std::map<std::string, TensorLimits> tensors = {};
  std::string device = "cpu";
  std::array<int, 2> rank = {0, 8};
  std::map<std::string, std::vector<Attr>> attrs = {};
  std::map<std::string, DimLimits> dims = {};
  bool broadcast = true;
  bool empty = true;
  int64_t max_elements = std::numeric_limits<int64_t>::max();
  std::vector<std::string> layouts = {};
  std::string values = "any";
  std::optional<double> ulps = {};
  std::string accumulate = {};
  std::string multiply = {};
  std::string subnormals = "keep";
  bool signed_zeros = false;
  bool deterministic = true;
  bool validates = false;
  std::string algorithm = "direct";
  int64_t overread = 0;
  int64_t offset_bits = 64;
  std::optional<MaxError> max_error = {};
  bool needless_overflow = true;
};

// The preset "model", for a kernel that is meant only for a model's ordinary
// inputs. Its values are ordinary unless the contract already limits them.
inline Contract ForModelInputs(Contract contract) {
  contract.empty = false;
  contract.rank[0] = std::max(contract.rank[0], 1);
  if (contract.values == "any") contract.values = "ordinary";
  contract.subnormals = "flush";
  return contract;
}

}  // namespace tc

#endif  // TENSORCHECK_CONTRACT_H_
