// The kernels that the plug-in offers, with their contracts.
#ifndef TENSORCHECK_BACKENDS_ONEDNN_CATALOG_H_
#define TENSORCHECK_BACKENDS_ONEDNN_CATALOG_H_

#include <tensorcheck/kernel_list.h>

#include <functional>
#include <string>
#include <vector>

#include "backends/onednn/tensor.h"

namespace tc::onednn {

struct Terms {
  // oneDNN's manual rules out NaN, but not the infinities. These are the inputs
  // that may have them. With none, all values are finite, as for a gradient,
  // which is unjudged elsewhere.
  std::vector<std::string> unbounded = {};
  // Further members of the contract's JSON object.
  std::string json = {};
  // Whether there is a kernel for each Layout, or only for the plain one.
  bool every_layout = false;
  bool in_place = false;
  // oneDNN does no work on an empty tensor, so a sum of nothing is not written.
  bool empty = false;
  // Whether there is a bf16 kernel too, on a processor that has one.
  bool bf16 = false;
  std::string dtypes = R"("f32")";
  // Follows the op in the name of its second kernel.
  std::string variant = {};
};

class Catalog {
 public:
  using Body = std::function<void(const Job&)>;

  explicit Catalog(KernelList& kernels) : kernels_(kernels) {}

  void Add(const std::string& op, const Body& body, const Terms& terms);

 private:
  KernelList& kernels_;
};

// One for each family of primitives, in the file of that name.
void AddConvolution(Catalog& catalog);
void AddEltwise(Catalog& catalog);
void AddNormalization(Catalog& catalog);
void AddPooling(Catalog& catalog);
void AddProduct(Catalog& catalog);
void AddRecurrent(Catalog& catalog);
void AddReduction(Catalog& catalog);
void AddResampling(Catalog& catalog);
void AddSoftmax(Catalog& catalog);

}  // namespace tc::onednn

#endif  // TENSORCHECK_BACKENDS_ONEDNN_CATALOG_H_
