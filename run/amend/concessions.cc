#include "run/amend/concessions.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include <algorithm>

#include "tensor/contract.h"
#include "tensor/json.h"
#include "tensor/text.h"

namespace tc {
namespace {

using enum Concession::Kind;

// More would leave f32 under half its digits, which is no approximation.
constexpr int kMostUlpsExponent = 13;
// Its exponential is far from the ends of f32.
constexpr double kTameReach = 32;

std::vector<DType> DTypesIn(const Contract& contract) {
  std::vector<DType> dtypes = contract.dtypes;
  for (const auto& [name, limits] : contract.tensors) {
    if (limits.dtype) dtypes.push_back(*limits.dtype);
  }
  return dtypes;
}

// In f16, "moderate" would also leave out ordinary values such as 100.
bool ModerateHoldsOrdinary(const Contract& contract) {
  return std::ranges::none_of(DTypesIn(contract), [](DType dtype) {
    const Format* format = Info(dtype).format;
    return format != nullptr && format->max_exponent() < kF32.max_exponent();
  });
}

}  // namespace

Concessions::Concessions(const CaseSpace& own) : own_(own.contract()) {
  AddInputs(own);
  AddPromises(own.op());
  AddFormats();
}

void Concessions::AddInputs(const CaseSpace& space) {
  const auto add = [&](const char* key, Json value, double cost,
                       const char* what) {
    list_.push_back({kInputs, key, std::move(value), cost, "", what});
  };
  const auto [least, most] = own_.rank;
  if (least < 1 && most >= 1)
    add("rank", Json::array({1, most}), 1, "tensors of rank 0");
  if (least < 2 && most >= 2)
    add("rank", Json::array({2, most}), 2, "tensors of rank 0 and 1");
  if (own_.empty) add("empty", false, 1, "empty tensors");
  if (own_.values == "any") add("values", "finite", 3, "NaN and infinities");
  if ((own_.values == "any" || own_.values == "finite") &&
      ModerateHoldsOrdinary(own_))
    add("values", "moderate", 5, "NaN, infinities, and huge and tiny values");
  if (own_.values != "ordinary")
    add("values", "ordinary", 6,
        "NaN, infinities, and values past 1,024 or below 2^-14");
  if (own_.validates)
    list_.push_back(
        {kInputs, "validates", false, 1, "", "", /*hides_a_fault=*/true});
  list_.push_back(
      {kTameValues, "range", {}, 20, "", "", /*hides_a_fault=*/true});
  for (const Operand& input : space.op().schema.operands) {
    if (input.is_data()) data_inputs_.push_back(input.name);
    if (LimitsOf(own_, input.name).destroyed) continue;
    list_.push_back({kDestruction, input.name, true, 2,
                     absl::StrCat("if it may overwrite ", input.name),
                     absl::StrCat("that ", input.name, " is left as it was")});
  }
}

void Concessions::AddPromises(const Op& op) {
  if (own_.subnormals == "keep")
    list_.push_back({kRange, "subnormals", "flush", 2,
                     "if subnormals are flushed", "subnormal numbers"});
  if (own_.signed_zeros)
    list_.push_back({kRange, "signed_zeros", false, 1, "without `signed_zeros`",
                     "", /*hides_a_fault=*/true});
  if (!own_.needless_overflow)
    list_.push_back({kRange, "needless_overflow", true, 2,
                     "with `needless_overflow`", "", /*hides_a_fault=*/true});
  if (own_.deterministic)
    list_.push_back({kRepetition, "deterministic", false, 2,
                     "if it is not `deterministic`", "that two calls agree"});
  for (int exponent = 0; exponent <= kMostUlpsExponent && !own_.max_error;
       ++exponent) {
    const int64_t ulps = int64_t{1} << exponent;
    if (static_cast<double>(ulps) <= own_.ulps.value_or(0)) continue;
    // Past a few hundred, a narrow format is the likelier cause.
    const std::string amount =
        WithCommas(ulps) + (ulps == 1 ? " ulp" : " ulps");
    list_.push_back({kUlps, "ulps", ulps, 2.5 + 0.6 * exponent,
                     "with " + amount,
                     "errors of up to " + amount + " in each function"});
  }
  if (own_.algorithm != "direct") return;
  double cost = 8;
  for (const std::string& algorithm : op.judging.algorithms) {
    list_.push_back({kArithmetic, "algorithm", algorithm, cost += 0.1,
                     "if `algorithm` is " + algorithm,
                     "the errors of that algorithm"});
  }
}

void Concessions::AddFormats() {
  const auto add = [&](const char* key, const std::string& own,
                       const std::string& name, double cost) {
    if (name == own) return;
    const bool is_named = name != kOwnDType;
    const std::string format = is_named ? name : "its data's dtype";
    const bool is_of_factors = key == std::string_view("multiply");
    list_.push_back(
        {kArithmetic, key, name, cost,
         (is_of_factors ? "if `multiply` is " : "if it accumulates in ") +
             format,
         absl::StrCat("the rounding of each ",
                      is_of_factors ? "factor" : "step", " to ", format,
                      is_named
                          ? absl::StrFormat(", by up to %.2g%%",
                                            100 * ParseFormat(name).epsilon())
                          : "")});
  };
  const std::vector<DType> dtypes = DTypesIn(own_);
  const auto has = [&](DType dtype) {
    return std::ranges::count(dtypes, dtype, PartType) > 0;
  };
  const auto fp8 = std::ranges::find_if(dtypes, [](DType dtype) {
    return Info(dtype).format != nullptr && IsFp8(*Info(dtype).format);
  });
  // A kernel most likely computes in the format of its own data.
  const auto cost_of = [&](DType dtype, double usual) {
    return has(dtype) ? 3.5 : usual;
  };
  if (has(f64)) add("multiply", own_.multiply, "f32", 3.9);
  add("multiply", own_.multiply, "tf32", 4);
  add("multiply", own_.multiply, "f16", 5);
  add("multiply", own_.multiply, "bf16", 5.5);
  if (fp8 != dtypes.end()) add("multiply", own_.multiply, Name(*fp8), 5.8);

  if (has(f64)) add("accumulate", own_.accumulate, "f32", 6.2);
  if (fp8 != dtypes.end()) add("accumulate", own_.accumulate, "e8m13", 3.3);
  // It spares the wide dtypes what only the narrow ones need.
  if (own_.dtypes.size() > 1 && (has(f16) || has(bf16)))
    add("accumulate", own_.accumulate, kOwnDType, 3.4);
  for (const DType dtype :
       has(bf16) && !has(f16) ? std::array{bf16, f16} : std::array{f16, bf16})
    add("accumulate", own_.accumulate, Name(dtype),
        cost_of(dtype, dtype == f16 ? 6.5 : 7));
}

Ints Concessions::Joined(const Ints& a, const Ints& b) const {
  Ints all = a;
  all.insert(all.end(), b.begin(), b.end());
  std::ranges::sort(all);
  Ints joined;
  for (const int64_t place : all) {
    const Concession& later = list_[place];
    std::erase_if(joined, [&](int64_t i) {
      return list_[i].kind == later.kind && list_[i].key == later.key;
    });
    joined.push_back(place);
  }
  return joined;
}

double Concessions::CostOf(const Ints& amendment) const {
  double cost = 0;
  for (const int64_t place : amendment) cost += list_[place].cost;
  return cost;
}

Json Concessions::KeysOf(const Ints& amendment) const {
  Json keys = Json::object();
  Contract limited = own_;
  for (const int64_t place : amendment) {
    const Concession& one = list_[place];
    if (one.kind == kDestruction) {
      limited.tensors[one.key].destroyed = true;
    } else if (one.kind == kTameValues) {
      for (const std::string& name : data_inputs_) {
        std::optional<Range>& range = limited.tensors[name].range;
        range = {std::max(range ? range->low : -kInfinity, -kTameReach),
                 std::min(range ? range->high : kInfinity, kTameReach)};
      }
    } else {
      keys[one.key] = one.value;
      continue;
    }
    keys["tensors"] = ParseJson(TensorsJson(limited));
  }
  return keys;
}

Contract Concessions::ContractOf(const Ints& amendment) const {
  return WithKeys(own_, ToText(KeysOf(amendment)));
}

}  // namespace tc
