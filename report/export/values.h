// A tensor's values as source text that gives each of them back exactly.
#ifndef REPORT_EXPORT_VALUES_H_
#define REPORT_EXPORT_VALUES_H_

#include <tensorcheck/tensor.h>

#include <cstdint>
#include <string>
#include <vector>

namespace tc {

// "1.0", "-0.0", "1e-45", "inf" or "-nan". It may be read as a double first.
std::string Decimal(double part, DType dtype);

// The form that is short to read, and quick to compile.
struct Spelling {
  enum { kListed, kSparse, kPacked } form;
  int64_t fill = 0;  // If sparse, an element that has the common value.
  std::vector<int64_t> elements = {};  // Those to list.
};
Spelling SpellingOf(const Tensor& tensor);

// The elements' bytes as lines of hexadecimal, each after a line break.
std::string HexLines(const Tensor& tensor);

// "1, 2, 3". A long list gets lines of its own, one step further in than
// indent, which is that of its brackets.
std::string Listed(const std::vector<std::string>& items, int indent);

}  // namespace tc

#endif  // REPORT_EXPORT_VALUES_H_
