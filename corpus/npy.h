// Reading NumPy's .npy format, in two steps, so that a caller can weigh several
// files before it allocates for any.
#ifndef CORPUS_NPY_H_
#define CORPUS_NPY_H_

#include <tensorcheck/tensor.h>

#include <filesystem>
#include <fstream>
#include <istream>
#include <optional>
#include <string>

namespace tc {

struct NpyHeader {
  std::string descr = {};
  // None for raw elements, whose type NumPy does not know.
  std::optional<DType> dtype = {};
  int element_bytes = 0;
  bool swapped = false;  // Its byte order is not this machine's.
  bool fortran_order = false;
  Shape shape = {};
};

// Refuses all but a regular file, since opening a FIFO may never return.
std::ifstream OpenNpy(const std::filesystem::path& path);

// Also checks that the shape is within a tensor's limits, and that exactly its
// data follows. Leaves the stream, which must be able to seek, at that data.
NpyHeader ReadNpyHeader(std::istream& stream);

// A dtype that is given must be the file's own, or one that NumPy lacks and
// whose bits the file holds as integers or raw elements.
Tensor ReadNpyData(std::istream& stream, const NpyHeader& header,
                   std::optional<DType> dtype = {});

}  // namespace tc

#endif  // CORPUS_NPY_H_
