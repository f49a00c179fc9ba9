#include "fuzz/search/input.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "tensor/layout.h"

namespace tc {
namespace {

static_assert(std::endian::native == std::endian::little);

// Past this many elements, they cost more than the rest of a case does.
constexpr int64_t kMostElementsOfSmallCase = 2048;

// A choice is a tag, and then its value in as few bytes as will do. The tag has
// how many sections to move on, the kind, and the number of those bytes.
constexpr int kStepShift = 6;
constexpr int kKindShift = 4;
constexpr int kLongStep = 3;  // A tag with this has no choice.

class Reader {
 public:
  explicit Reader(std::string_view bytes) : bytes_(bytes) {}

  bool empty() const { return bytes_.empty(); }

  // What is missing is 0.
  uint64_t Take(size_t size) {
    uint64_t value = 0;
    size = std::min({size, sizeof(value), bytes_.size()});
    if (size > 0) std::memcpy(&value, bytes_.data(), size);
    bytes_.remove_prefix(size);
    return value;
  }

 private:
  std::string_view bytes_;
};

void Put(std::string& bytes, uint64_t value, size_t size) {
  bytes.append(reinterpret_cast<const char*>(&value), size);
}

int PartBytes(DType dtype) { return Info(PartType(dtype)).bytes; }

void Apply(const Patch& patch, const Domain& domain, Tensor& tensor) {
  const int64_t parts = PartCount(tensor);
  Tensor scalar(PartType(tensor.dtype()), {});
  const auto put = [&](int64_t part, uint64_t bits) {
    std::memcpy(scalar.data(), &bits, scalar.byte_size());
    // As a number, since a case file cannot hold a NaN's payload.
    Scalar value = ReadScalar(scalar, 0);
    if (std::isnan(value)) value = std::copysign(Scalar{kNan}, value);
    if (domain.Contains(value)) WriteScalar(tensor, part, value);
  };
  if (patch.spread > 0) {
    const uint64_t width = uint64_t{1} << (patch.spread - 1) % 64;
    for (int64_t part = 0; part < parts; ++part) {
      const uint64_t hash = Combine(Combine(patch.bits, patch.part), part);
      put(part, patch.bits + Below(hash, width) - width / 2);
    }
  }
  put(patch.part % parts, patch.bits);
  RepeatAlongExpandedAxes(tensor);
}

Trial DrawFrom(Choices choices, const CaseSpace& space, DType dtype,
               FuzzInput input) {
  Case c = space.Draw(choices, dtype);
  // A rule over a whole input may be past repair.
  const Case drawn = space.op().values.rule.empty() ? Case() : c;
  for (const Patch& patch : input.patches) {
    const size_t i = patch.input % c.inputs.size();
    if (c.inputs[i].size() > 0)
      Apply(patch, space.DomainOf(FormOf(c), i), c.inputs[i]);
  }
  if (!input.patches.empty() && !space.Repair(c)) c = drawn;
  int64_t elements = c.InputElements();
  for (const Output& output : c.outputs) elements += ElementCount(output.shape);
  input.is_large = elements > kMostElementsOfSmallCase;
  input.choices = choices.record();
  return {std::move(input), std::move(c)};
}

}  // namespace

FuzzInput FromBytes(std::string_view bytes) {
  Reader reader(bytes);
  reader.Take(sizeof(kInputMark));
  FuzzInput input;
  input.key = reader.Take(sizeof(input.key));
  input.invalid_case_seed = reader.Take(sizeof(input.invalid_case_seed));
  const uint64_t flags = reader.Take(1);
  input.is_large = flags >> 7;
  input.patches.resize(flags % (kMostPatches + 1));
  for (Patch& patch : input.patches) {
    patch.input = reader.Take(sizeof(patch.input));
    patch.part = reader.Take(sizeof(patch.part));
    patch.bits = reader.Take(sizeof(patch.bits));
    patch.spread = reader.Take(sizeof(patch.spread));
  }
  constexpr int kMostSections = 1 << 20;
  for (int section = 0; !reader.empty() && section < kMostSections;) {
    const auto tag = static_cast<int>(reader.Take(1));
    section += tag >> kStepShift;
    if (tag >> kStepShift == kLongStep) continue;
    input.choices.push_back({reader.Take(tag & 15), section,
                             static_cast<ChoiceKind>(tag >> kKindShift & 3)});
  }
  return input;
}

std::string ToBytes(const FuzzInput& input) {
  std::string bytes(1, kInputMark);
  Put(bytes, input.key, sizeof(input.key));
  Put(bytes, input.invalid_case_seed, sizeof(input.invalid_case_seed));
  Put(bytes, input.patches.size() | size_t{input.is_large} << 7, 1);
  for (const Patch& patch : input.patches) {
    Put(bytes, patch.input, sizeof(patch.input));
    Put(bytes, patch.part, sizeof(patch.part));
    Put(bytes, patch.bits, sizeof(patch.bits));
    Put(bytes, patch.spread, sizeof(patch.spread));
  }
  int section = 0;
  for (const Choice& choice : input.choices) {
    for (; choice.section - section >= kLongStep; section += kLongStep)
      Put(bytes, kLongStep << kStepShift, 1);
    const int size = (static_cast<int>(std::bit_width(choice.value)) + 7) / 8;
    Put(bytes,
        (choice.section - section) << kStepShift |
            static_cast<int>(choice.kind) << kKindShift | size,
        1);
    Put(bytes, choice.value, size);
    section = choice.section;
  }
  return bytes;
}

uint32_t KeyOf(const std::string& kernel, DType dtype) {
  return static_cast<uint32_t>(
      CombineText(CombineText(0, kernel), Name(dtype)));
}

size_t PlaceOf(uint32_t key, const std::vector<uint32_t>& keys) {
  const auto found = std::ranges::find(keys, key);
  return found == keys.end() ? key % keys.size() : found - keys.begin();
}

Trial Draw(const CaseSpace& space, DType dtype, FuzzInput input) {
  Choices choices(std::move(input.choices));
  return DrawFrom(std::move(choices), space, dtype, std::move(input));
}

Trial Draw(const CaseSpace& space, DType dtype, FuzzInput input, uint64_t seed,
           int64_t size) {
  Choices choices(std::move(input.choices), seed, size);
  return DrawFrom(std::move(choices), space, dtype, std::move(input));
}

uint64_t BitsOfPart(const Tensor& tensor, int64_t part) {
  const int size = PartBytes(tensor.dtype());
  uint64_t bits = 0;
  std::memcpy(&bits, tensor.data() + part * size, size);
  return bits;
}

uint64_t BitsOf(Scalar value, DType dtype) {
  Tensor scalar(PartType(dtype), {});
  const bool fits = Is(dtype, kInexact) || std::abs(value) < 0x1p64L;
  WriteScalar(scalar, 0, fits ? value : 0);
  return BitsOfPart(scalar, 0);
}

}  // namespace tc
