// Text that may hold any bytes.
#ifndef BASE_UTF8_H_
#define BASE_UTF8_H_

#include <cstdint>
#include <string>
#include <string_view>

namespace tc {

// Writes \xNN for each byte that is not UTF-8, and for each byte of a character
// that is_unwanted picks.
std::string EscapedUtf8(std::string_view text,
                        bool (*is_unwanted)(uint32_t code) = nullptr);

}  // namespace tc

#endif  // BASE_UTF8_H_
