// Changing the text of a case file in place. Parsing and printing it anew would
// lose its layout, its digits and the keys that we do not know.
//
// Every `text` here is one that has been read as a case file.
#ifndef CORPUS_EDIT_H_
#define CORPUS_EDIT_H_

#include <cstdint>
#include <string>

#include "corpus/case_file.h"

namespace tc {

// The most that ReadCaseFile takes.
inline constexpr uintmax_t kMostFileBytes = uintmax_t{1} << 28;

std::string WithKnown(const std::string& text, const std::string& reason);

// Adds what people and tools have noted in another file, and text lacks: the
// reasons in `known`, and our unknown keys of `found`. Where the two differ,
// both are kept. It returns text itself if there is nothing to add.
std::string WithNotesOf(const std::string& text, const std::string& other);

// Puts the inputs' values in place of any pointers to other files. file is
// what text was read as.
std::string WithValuesInline(const std::string& text, const CaseFile& file);

}  // namespace tc

#endif  // CORPUS_EDIT_H_
