#include "ops/core/dims.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>

namespace tc {
namespace {

Dims::Word ParseWord(const std::string& given) {
  const size_t plus = given.find('+');
  if (int64_t extra = 0; plus != std::string::npos && plus > 0 &&
                         absl::ascii_isdigit(given[plus + 1]) &&
                         absl::SimpleAtoi(given.substr(plus + 1), &extra) &&
                         extra <= kElementLimit) {
    Dims::Word word = ParseWord(given.substr(0, plus));
    word.extra = extra;
    if (!word.name.empty()) return word;
  }
  const bool filled = given.ends_with('+');
  const std::string text = given.substr(0, given.size() - filled);
  const size_t star = text.find('*');
  const bool is_number =
      absl::ascii_isdigit(text[0]) && star == std::string::npos;
  Dims::Word word = {text, is_number ? "" : text.substr(star + 1), 1, filled};
  const bool has_factor = is_number || star != std::string::npos;
  if ((!is_number && !IsName(word.name)) ||
      (has_factor && !(absl::SimpleAtoi(text.substr(0, star), &word.factor) &&
                       word.factor > 0 && word.factor <= kElementLimit))) {
    Fail("'", given,
         "' is no dim; write a name, a number, or a form such as 2*n or n+1, "
         "with "
         "... or * only first");
  }
  return word;
}

}  // namespace

bool IsName(const std::string& text) {
  return !text.empty() && !absl::ascii_isdigit(text[0]) &&
         std::ranges::all_of(
             text, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

Dims::Dims(const std::string& text) {
  const std::vector<std::string> parts =
      absl::StrSplit(text, absl::ByAnyChar(" ,\t\n"), absl::SkipEmpty());
  for (const std::string& part : parts) {
    if (&part == parts.data() && (part == "..." || part == "*")) {
      lead = part == "*" ? Lead::kBroadcast : Lead::kShared;
    } else {
      words.push_back(ParseWord(part));
    }
  }
  if (count() > kMaxRank)
    Fail("'", text, "' is past the limit of rank ", kMaxRank);
}

Signature SignatureOf(const std::vector<Dims>& inputs,
                      const std::vector<Dims>& outputs, const Ints& leads) {
  const int most = static_cast<int>(std::ranges::max(leads));
  const bool broadcasts =
      std::ranges::count(inputs, Dims::Lead::kBroadcast, &Dims::lead) > 1;
  std::vector<std::string> names;
  const auto axes_of = [&](const Dims& dims, int64_t lead, bool is_input) {
    if (dims.lead != Dims::Lead::kBroadcast || !is_input) {
      lead = dims.lead == Dims::Lead::kNone ? 0 : most;
    }
    Axes axes =
        PlainAxes(static_cast<int>(lead), most - static_cast<int>(lead));
    for (Axis& axis : axes) axis.broadcasts = is_input && broadcasts;
    for (const Dims::Word& word : dims.words) {
      if (word.name.empty()) {
        axes.push_back(
            {.dim = kUnitDim, .factor = word.factor, .follows = true});
        continue;
      }
      if (std::ranges::count(names, word.name) == 0) names.push_back(word.name);
      const auto number = std::ranges::find(names, word.name) - names.begin();
      axes.push_back({.dim = most + static_cast<int>(number),
                      .name = word.text,
                      .least = word.least,
                      .factor = word.factor,
                      .extra = word.extra});
    }
    return axes;
  };
  Signature signature;
  for (size_t i = 0; i < inputs.size(); ++i) {
    signature.inputs.push_back(axes_of(inputs[i], leads[i], true));
  }
  for (const Dims& dims : outputs)
    signature.outputs.push_back(axes_of(dims, most, false));
  // Dims that no one tensor has together are those of a contraction.
  const auto count = static_cast<int>(names.size());
  if (count > 1) signature.work = {{PlainAxes(most + count), 16}};
  return signature;
}

}  // namespace tc
