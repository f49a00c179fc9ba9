#include "base/json.h"

#include <cmath>
#include <limits>

namespace tc {
namespace {

// Makes a value of the parser's events. The library's own way to do so under
// limits takes quadratic time over a list of objects, and copies a tensor's
// values each time an object around them grows.
class TreeBuilder {
 public:
  explicit TreeBuilder(Json& root) : next_(&root) {}

  bool null() { return Add(nullptr); }
  bool boolean(bool flag) { return Add(flag); }
  bool number_integer(int64_t number) { return Add(number); }
  bool number_unsigned(uint64_t number) { return Add(number); }
  bool number_float(double number, const std::string&) { return Add(number); }
  bool string(std::string& text) { return Add(text); }
  bool binary(Json::binary_t&) { return false; }
  bool start_array(size_t) { return Open(Json::value_t::array); }
  bool start_object(size_t) { return Open(Json::value_t::object); }
  bool end_array() { return Close(); }
  bool end_object() { return Close(); }

  bool key(const std::string& name) {
    auto& members = open_.back()->get_ref<Json::object_t&>();
    if (members.size() == kMostKeys) {
      Fail("an object has more than ", kMostKeys, " keys");
    }
    if (members.size() == members.capacity()) {
      Json::object_t grown;
      grown.reserve(2 * members.size() + 1);
      for (auto& member : members) grown.emplace_back(std::move(member));
      members.swap(grown);
    }
    next_ = &members[name];
    return true;
  }

  bool parse_error(size_t, const std::string&, const Json::exception& error) {
    const std::string what = error.what();
    Fail("not valid JSON: ", what.substr(what.find("] ") + 2, 300));
  }

 private:
  // Copying a value recurses, and adding a key searches all those before it.
  static constexpr size_t kMostDepth = 32;
  static constexpr size_t kMostKeys = 4096;

  Json& Place(Json value) {
    if (open_.empty() || open_.back()->is_object()) {
      return *next_ = std::move(value);
    }
    return open_.back()->get_ref<Json::array_t&>().emplace_back(
        std::move(value));
  }

  bool Add(Json value) {
    Place(std::move(value));
    return true;
  }

  bool Open(Json::value_t type) {
    if (open_.size() > kMostDepth) {
      Fail("it nests more than ", kMostDepth, " deep");
    }
    open_.push_back(&Place(type));
    return true;
  }

  bool Close() {
    open_.pop_back();
    return true;
  }

  std::vector<Json*> open_;
  Json* next_;  // Where a value goes, unless it is in a list.
};

}  // namespace

Json ParseJson(const std::string& text) {
  Json root;
  TreeBuilder builder(root);
  Json::sax_parse(text, &builder);
  return root;
}

std::string ToText(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

void FailExpecting(const std::string& expected, const Json& json) {
  Fail("expected ", expected, ", but got ",
       json.is_primitive() ? ToText(json).substr(0, 80)
                           : std::string("an ") + json.type_name());
}

const Json& AsObject(const Json& json) {
  if (!json.is_object()) FailExpecting("an object", json);
  return json;  // NOLINT(bugprone-return-const-ref-*): it only checks.
}

const Json& AsArray(const Json& json) {
  if (!json.is_array()) FailExpecting("an array", json);
  return json;  // NOLINT(bugprone-return-const-ref-*): it only checks.
}

void RequireKeys(const Json& json, const std::vector<std::string>& keys) {
  for (const auto& item : AsObject(json).items()) {
    RequireKnown("key", item.key(), keys);
  }
}

bool AsBool(const Json& json) {
  if (!json.is_boolean()) FailExpecting("true or false", json);
  return json.get<bool>();
}

int64_t AsInt(const Json& json) {
  if (json.is_number_float()) {
    const double real = json.get<double>();
    if (real == std::trunc(real) && std::abs(real) < 0x1p63) {
      return static_cast<int64_t>(real);
    }
  } else if (json.is_number_unsigned()) {
    if (json.get<uint64_t>() <= std::numeric_limits<int64_t>::max()) {
      return json.get<int64_t>();
    }
  } else if (json.is_number_integer()) {
    return json.get<int64_t>();
  }
  FailExpecting("a 64-bit integer", json);
}

double AsNumber(const Json& json) {
  if (json.is_number_float() || json.is_number_unsigned()) {
    return json.get<double>();
  }
  // Only a minus sign makes an integer signed, so this keeps that of "-0".
  if (json.is_number_integer()) return std::copysign(json.get<double>(), -1);
  if (const auto* text = json.get_ptr<const std::string*>()) {
    if (*text == "inf") return INFINITY;
    if (*text == "-inf") return -INFINITY;
    if (*text == "nan") return std::nan("");
    if (*text == "-nan") return std::copysign(std::nan(""), -1);
  }
  FailExpecting(R"(a number, "nan", "-nan", "inf" or "-inf")", json);
}

std::string AsText(const Json& json) {
  if (!json.is_string()) FailExpecting("a string", json);
  return json.get<std::string>();
}

std::vector<int64_t> AsInts(const Json& json) { return AsList(json, AsInt); }

}  // namespace tc
