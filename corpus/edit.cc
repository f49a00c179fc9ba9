#include "corpus/edit.h"

#include <absl/strings/str_split.h>

#include <algorithm>
#include <optional>
#include <vector>

#include "base/json.h"

namespace tc {
namespace {

constexpr char kSpace[] = " \t\r\n";
constexpr char kBetweenReasons[] = " | ";

struct Member {
  std::string key;
  std::string space;  // Before the key.
  size_t at;          // Of the value.
  std::string value;
};

// Where the first of `stops` is that lies outside all strings and brackets.
size_t Skip(const std::string& json, size_t at, std::string_view stops) {
  for (int depth = 0;; ++at) {
    const char c = json.at(at);
    if (depth == 0 && stops.find(c) != std::string_view::npos) return at;
    depth += (c == '[' || c == '{') - (c == ']' || c == '}');
    if (c != '"') continue;
    while (json.at(++at) != '"') at += json[at] == '\\';
  }
}

std::vector<Member> MembersOf(const std::string& object) {
  std::vector<Member> members;
  for (size_t at = object.find('{'); object.at(at) != '}';) {
    const size_t key = Skip(object, at + 1, "\"}");
    if (object[key] == '}') break;
    const size_t colon = Skip(object, key, ":");
    const size_t value = object.find_first_not_of(kSpace, colon + 1);
    const size_t next = Skip(object, value, ",}");
    const size_t end = object.find_last_not_of(kSpace, next - 1) + 1;
    members.push_back({AsText(ParseJson(object.substr(key, colon - key))),
                       object.substr(at + 1, key - at - 1), value,
                       object.substr(value, end - value)});
    at = next;
  }
  return members;
}

// Of a repeated key the parser takes the last.
std::optional<Member> Find(const std::string& object, const std::string& key) {
  std::optional<Member> last;
  for (Member& member : MembersOf(object)) {
    if (member.key == key) last = std::move(member);
  }
  return last;
}

// The object is not empty.
std::string With(std::string object, const std::string& key,
                 const std::string& value) {
  if (const auto old = Find(object, key))
    return object.replace(old->at, old->value.size(), value);
  const Member last = MembersOf(object).back();
  return object.insert(
      last.at + last.value.size(),
      absl::StrCat(",", last.space, ToText(Json(key)), ": ", value));
}

std::optional<std::string> KnownIn(const std::string& text) {
  const auto known = Find(text, "known");
  return known ? std::optional(AsText(ParseJson(known->value))) : std::nullopt;
}

std::string WithReasonsOf(const std::string& text, const std::string& other) {
  const auto ours = KnownIn(text);
  const auto theirs = KnownIn(other);
  if (!theirs) return text;
  std::string all = ours.value_or("");
  for (const auto reason :
       absl::StrSplit(*theirs, kBetweenReasons, absl::SkipEmpty())) {
    const auto fenced = [](absl::string_view part) {
      return absl::StrCat(kBetweenReasons, part, kBetweenReasons);
    };
    if (fenced(all).find(fenced(reason)) == std::string::npos)
      absl::StrAppend(&all, all.empty() ? "" : kBetweenReasons, reason);
  }
  return ours == all ? text : WithKnown(text, all);
}

// A second value of "ticket" is kept as "ticket#2".
std::string WithNote(const std::string& found, const Member& note) {
  const auto stem = [](const std::string& key) {
    return key.substr(0, key.find('#'));
  };
  const auto says_it = [&](const Member& ours) {
    return stem(ours.key) == stem(note.key) &&
           ParseJson(ours.value) == ParseJson(note.value);
  };
  if (std::ranges::any_of(MembersOf(found), says_it)) return found;
  std::string key = note.key;
  for (int copy = 2; Find(found, key); ++copy)
    key = absl::StrCat(stem(note.key), "#", copy);
  return With(found, key, note.value);
}

}  // namespace

std::string WithKnown(const std::string& text, const std::string& reason) {
  return With(text, "known", ToText(Json(reason)));
}

std::string WithNotesOf(const std::string& text, const std::string& other) {
  std::string marked = WithReasonsOf(text, other);
  const auto theirs = Find(other, "found");
  if (!theirs || MembersOf(theirs->value).empty()) return marked;
  const auto ours = Find(text, "found");
  if (!ours || MembersOf(ours->value).empty())
    return With(marked, "found", theirs->value);
  std::string found = ours->value;
  for (const Member& note : MembersOf(theirs->value)) {
    if (note.key == kBaselineKey || note.key == kIntermittentKey) {
      // These say how much a mark excuses, so they go where it goes.
      if (KnownIn(other) && !Find(found, note.key))
        found = With(found, note.key, note.value);
    } else if (note.key != "backend" && note.key != "kernel" &&
               note.key != "property" && note.key != "message") {
      found = WithNote(found, note);
    }
  }
  return With(marked, "found", found);
}

std::string WithValuesInline(const std::string& text, const CaseFile& file) {
  const auto points = [](const Json& input) { return input.contains("npy"); };
  const Json inputs = ParseJson(Find(text, "inputs")->value);
  if (std::none_of(inputs.begin(), inputs.end(), points)) return text;
  return With(text, "inputs", Find(FormatCaseFile(file), "inputs")->value);
}

}  // namespace tc
