// Any text is refused, or is a case file that can be written and read back,
// before and after it is normalised.
#include <cstddef>
#include <cstdint>
#include <string>

#include "corpus/case_file.h"
#include "ops/core/validate.h"
#include "tests/parsers/mutate.h"
#include "tests/parsers/require.h"

namespace tc {
namespace {

// More would only be slower.
constexpr int64_t kMostElementsChecked = 1024;

// With no slash, an "npy" can name nothing but one of the seeds.
bool MayHoldASlash(const std::string& text) {
  return text.find('/') != std::string::npos ||
         text.find("\\u002") != std::string::npos;
}

// Text is compared, since a .npy file's NaNs lose their payloads.
CaseFile ReadBack(const CaseFile& file) {
  const std::string text = FormatCaseFile(file);
  CaseFile read = ParseCaseFile(text);
  Require(FormatCaseFile(read) == text, "a file reads back as it was written");
  Require(read.content.op == file.content.op &&
              read.content.attrs == file.content.attrs &&
              read.content.in_place == file.content.in_place &&
              read.found == file.found && read.known == file.known &&
              read.invalid == file.invalid,
          "no key is lost");
  Require(ParseCaseFile(FormatCaseLine(file.content)).content == read.content,
          "the sparse and the listed form agree");
  return read;
}

void CheckCaseFile(const std::string& text) {
  CaseFile file;
  // tests/parsers/run starts us in its own folder.
  if (!Accepts([&] { file = ParseCaseFile(text, "npy_seeds"); })) return;
  if (file.content.InputElements() > kMostElementsChecked) return;
  file = ReadBack(file);
  const auto normalize = file.invalid ? NormalizeInvalid : Normalize;
  if (!Accepts([&] { normalize(file.content); })) return;
  Case again = ParseCaseFile(FormatCaseFile(file)).content;
  normalize(again);
  Require(again == file.content, "a normalised case is saved as itself");
}

}  // namespace
}  // namespace tc

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string text(data, data + size);
  if (tc::MayHoldASlash(text)) return -1;
  tc::CheckCaseFile(text);
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t most, unsigned seed) {
  return tc::MutateText(data, size, most, seed, R"("op":")");
}
