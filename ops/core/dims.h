// The dims of a definition, such as "... 2*n", and the signature they make.
#ifndef OPS_CORE_DIMS_H_
#define OPS_CORE_DIMS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "gen/signature.h"

namespace tc {

struct Dims {
  enum class Lead { kNone, kShared, kBroadcast };

  struct Word {
    std::string text;
    std::string name;  // Empty for an axis whose extent is the factor.
    int64_t factor = 1;
    int64_t least = 0;
    int64_t extra = 0;
  };

  // Throws if the text is malformed.
  explicit Dims(const std::string& text);

  int count() const { return static_cast<int>(words.size()); }

  Lead lead = Lead::kNone;
  std::vector<Word> words;
};

// Letters, digits and underscores, and no digit first.
bool IsName(const std::string& text);

// leads has the number of axes before each input's words.
Signature SignatureOf(const std::vector<Dims>& inputs,
                      const std::vector<Dims>& outputs, const Ints& leads);

}  // namespace tc

#endif  // OPS_CORE_DIMS_H_
