// The back end's kernels, by family.
#ifndef TENSORCHECK_BACKENDS_OPENCL_CATALOG_H_
#define TENSORCHECK_BACKENDS_OPENCL_CATALOG_H_

#include <tensorcheck/kernel_list.h>

#include <string>
#include <utility>

namespace tc_opencl {

// `keys` is the rest of the contract. OpenCL lets a device flush subnormals.
inline void Add(tc::KernelList& kernels, std::string name, std::string op,
                const std::string& keys, tc::KernelList::Body body) {
  kernels.Add(std::move(name), std::move(op),
              R"({"device": "opencl", "subnormals": "flush", )" + keys + "}",
              std::move(body));
}

// Our own.
void AddMatmul(tc::KernelList& kernels);
void AddSoftmax(tc::KernelList& kernels);
void AddSum(tc::KernelList& kernels);

// CLBlast's.
void AddMatrixRoutines(tc::KernelList& kernels);
void AddVectorRoutines(tc::KernelList& kernels);
void AddWindowRoutines(tc::KernelList& kernels);

}  // namespace tc_opencl

#endif  // TENSORCHECK_BACKENDS_OPENCL_CATALOG_H_
