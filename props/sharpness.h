// How small an error an op's check catches on one group of cases.
#ifndef PROPS_SHARPNESS_H_
#define PROPS_SHARPNESS_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kernel/verdict.h"
#include "ops/space/space.h"

namespace tc {

class Sharpness {
 public:
  explicit Sharpness(const CaseSpace& space) : space_(space) {}

  // So that an output which is all zeros here does not pass unseen.
  void ExpectOutputsOf(const Sharpness& other);

  // verdict is that of the right outputs. Where it says that an error of the
  // target's size would be caught, such an error is made and judged.
  void Add(const Case& c, const std::vector<Tensor>& right,
           const Verdict& verdict);

  // The greatest of any output's, in either direction.
  std::optional<double> least_error() const;
  std::optional<double> target() const;
  // "y that is 0.01 too small", for each that has never been caught.
  std::vector<std::string> Misses() const;

 private:
  struct OutputRecord {
    LeastError least;
    std::optional<double> target;
    bool caught_too_large = false;
    bool caught_too_small = false;
  };

  bool Catches(const Case& c, std::vector<Tensor> outputs, size_t output,
               double error) const;

  const CaseSpace& space_;
  std::map<std::string, OutputRecord> records_;  // By name.
};

}  // namespace tc

#endif  // PROPS_SHARPNESS_H_
