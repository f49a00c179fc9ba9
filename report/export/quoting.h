// Any bytes as source text that C++ and Python take for nothing but text.
#ifndef REPORT_EXPORT_QUOTING_H_
#define REPORT_EXPORT_QUOTING_H_

#include <string>

namespace tc {

// Wrapped lines that each start with marker, such as "  // ". What is not
// visible UTF-8 is shown as \xNN.
std::string Comment(const std::string& marker, const std::string& text);

// A string literal of the same bytes, in ASCII.
std::string Quoted(const std::string& text);

}  // namespace tc

#endif  // REPORT_EXPORT_QUOTING_H_
