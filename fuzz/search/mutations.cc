#include "fuzz/search/mutations.h"

#include <algorithm>
#include <bit>

namespace tc {
namespace {

template <typename Items>
auto& AnyOf(Random& random, Items& items) {
  return items[random.Between(0, std::ssize(items) - 1)];
}

template <typename Predicate>
Choice* AnyChoice(Mutation& m, Predicate holds) {
  std::vector<Choice*> found;
  for (Choice& choice : m.input.choices) {
    if (holds(choice)) found.push_back(&choice);
  }
  return found.empty() ? nullptr : AnyOf(m.random, found);
}

bool IsExtent(const Choice& choice) {
  return choice.kind == ChoiceKind::kExtent;
}

// The sections up to this one make the attributes and the shapes.
int LastSectionOfForm(const FuzzInput& input) {
  int last = 0;
  for (const Choice& choice : input.choices) {
    if (IsExtent(choice)) last = choice.section;
  }
  return last;
}

// The form has few of the choices, and most of the say in what a kernel does.
Choice* AnyChoice(Mutation& m) {
  const int last =
      m.random.Chance(0.5) ? LastSectionOfForm(m.input) : INT32_MAX;
  return AnyChoice(m, [&](const Choice& choice) {
    return choice.section <= last &&
           (choice.kind != ChoiceKind::kOpaque || last == INT32_MAX);
  });
}

// Makes each 1, and returns the choice that it took for that. It is 0 if the
// contract allows no empty tensor.
uint64_t FlattenExtents(Mutation& m) {
  const uint64_t one = m.random.Chance(0.75);
  for (Choice& choice : m.input.choices) {
    if (IsExtent(choice)) choice.value = one;
  }
  return one;
}

// A long axis among others that are not tiny is slow, or is cut short.
void Set(Mutation& m, Choice& choice, int64_t value) {
  const bool of_form = choice.section <= LastSectionOfForm(m.input);
  if (value < 0 || (of_form && value > m.most_extent)) return;
  if (IsExtent(choice) && value > 64 && m.random.Chance(0.7)) FlattenExtents(m);
  choice.value = value;
}

void AddPatch(Mutation& m, Patch patch) {
  std::vector<Patch>& patches = m.input.patches;
  if (patches.size() == kMostPatches)
    patches.erase(patches.begin() + m.random.Between(0, kMostPatches - 1));
  patches.push_back(patch);
}

// Some part of the subject, as it is.
Patch AnyPart(Mutation& m) {
  Patch patch = {.input = static_cast<uint8_t>(m.random.Next()),
                 .part = static_cast<uint32_t>(m.random.Next()),
                 .bits = m.random.Next()};
  if (m.subject == nullptr) return patch;
  const Tensor& x = m.subject->inputs[patch.input % m.subject->inputs.size()];
  if (x.size() == 0) return patch;
  patch.part %= PartCount(x);
  patch.bits = BitsOfPart(x, patch.part);
  return patch;
}

int BitsOfAPart(DType dtype) { return Width(PartType(dtype)); }

uint64_t Nudged(Mutation& m, uint64_t bits) {
  const uint64_t step = uint64_t{1}
                        << m.random.Between(0, BitsOfAPart(m.dtype) - 1);
  return m.random.Chance(0.5) ? bits + step : bits - step;
}

// A choice counts from its least value, and may count in steps, as with a
// contract's `multiple` or a product of extents.
bool MeetByChoice(Mutation& m, int64_t seen, int64_t wanted) {
  const auto in_range = [](int64_t number) {
    return number >= 0 && number <= kElementLimit;
  };
  if (!in_range(seen) || !in_range(wanted)) return false;
  if (wanted > 0 && wanted <= m.most_extent && m.random.Chance(0.25)) {
    // It may be a product of extents, and then one can have all of it.
    Choice* longest = AnyChoice(m, IsExtent);
    if (longest == nullptr) return false;
    const uint64_t one = FlattenExtents(m);
    longest->value = wanted - 1 + one;
    return true;
  }
  const int last = LastSectionOfForm(m.input);
  const auto shows = [&](const Choice& choice) {
    return choice.section <= last && choice.kind != ChoiceKind::kOpaque &&
           static_cast<uint64_t>(seen) - choice.value <= 1;
  };
  Choice* choice = m.random.Chance(0.7) ? AnyChoice(m, shows) : nullptr;
  const bool direct = choice != nullptr;
  if (!direct) choice = AnyChoice(m, IsExtent);
  if (choice == nullptr || choice->value > kElementLimit) return false;
  const auto value = static_cast<int64_t>(choice->value);
  const int64_t steps = value + m.random.Between(0, 1);
  const bool in_steps =
      !direct && steps > 0 && seen >= steps && seen % steps == 0;
  Set(m, *choice, value + (wanted - seen) / (in_steps ? seen / steps : 1));
  return true;
}

// Where the subject has what was seen, or else anywhere.
void MeetByValue(Mutation& m, const Comparison& comparison) {
  Patch patch = AnyPart(m);
  const auto bits = [&](uint64_t operand, DType dtype) {
    const uint64_t mask = ~uint64_t{0} >> (64 - BitsOfAPart(dtype));
    return comparison.is_real ? BitsOf(std::bit_cast<double>(operand), dtype)
                              : operand & mask;
  };
  DType dtype = m.dtype;
  const size_t inputs = m.subject == nullptr ? 0 : m.subject->inputs.size();
  for (size_t i = 0, matches = 0; i < inputs; ++i) {
    const Tensor& x = m.subject->inputs[i];
    const uint64_t seen = bits(comparison.seen, x.dtype());
    for (int64_t part = 0; part < std::min<int64_t>(PartCount(x), 4096);
         ++part) {
      if (BitsOfPart(x, part) != seen || Below(m.random.Next(), ++matches) != 0)
        continue;
      patch = {static_cast<uint8_t>(i), static_cast<uint32_t>(part)};
      dtype = x.dtype();
    }
  }
  // An integer may be a float's bits, or what a float was converted to.
  const bool converted = !comparison.is_real && m.random.Chance(0.2);
  patch.bits = converted
                   ? BitsOf(static_cast<int64_t>(comparison.wanted), dtype)
                   : bits(comparison.wanted, dtype);
  patch.bits += m.random.OneOf({0, 0, 0, 0, 1, -1});
  patch.spread = m.random.OneOf<uint8_t>({0, 0, 0, 0, 1, 4});
  AddPatch(m, patch);
}

}  // namespace

void RedrawChoice(Mutation& m) {
  if (Choice* choice = AnyChoice(m)) choice->kind = ChoiceKind::kBlank;
}

void RedrawSection(Mutation& m) {
  if (m.input.choices.empty()) return;
  const int section = AnyOf(m.random, m.input.choices).section;
  std::erase_if(m.input.choices, [&](const Choice& choice) {
    return choice.section == section;
  });
}

void RedrawExtents(Mutation& m) {
  const int last = LastSectionOfForm(m.input);
  std::erase_if(m.input.choices,
                [&](const Choice& choice) { return choice.section == last; });
}

void RedrawValues(Mutation& m) {
  const int last = LastSectionOfForm(m.input);
  std::erase_if(m.input.choices,
                [&](const Choice& choice) { return choice.section > last; });
  m.input.patches.clear();
}

void NudgeChoice(Mutation& m) {
  Choice* choice = AnyChoice(m);
  if (choice == nullptr) return;
  const auto value = static_cast<int64_t>(choice->value % kElementLimit);
  Set(m, *choice,
      m.random.OneOf<int64_t>({0, value - 1, value + 1,
                               value + m.random.Between(-4, 4), value / 2,
                               2 * value, m.random.Between(0, 16)}));
}

void SetExtent(Mutation& m) {
  Choice* choice = AnyChoice(m, IsExtent);
  if (choice == nullptr) return;
  const int64_t power =
      int64_t{1} << m.random.Between(
          1, std::min<int>(std::bit_width<uint64_t>(m.most_extent) - 1, 16));
  Set(m, *choice,
      m.random.Chance(0.5) ? power + m.random.Between(-2, 1)
                           : m.random.Between(power / 2, power));
}

void ChangePatches(Mutation& m) {
  std::vector<Patch>& patches = m.input.patches;
  if (patches.empty() || m.random.Chance(0.4)) {
    Patch patch = AnyPart(m);
    patch.bits = m.random.Chance(0.3) ? AnyPart(m).bits : Nudged(m, patch.bits);
    return AddPatch(m, patch);
  }
  Patch& patch = AnyOf(m.random, patches);
  switch (m.random.Weighted({50, 20, 30})) {
    case 0:
      patch.bits = Nudged(m, patch.bits);
      break;
    case 1:
      patch.part = AnyPart(m).part;
      break;
    default:
      std::erase(patches, Patch(patch));
  }
}

void ChangeNumber(Mutation& m, const std::function<void(uint64_t&)>& change) {
  Choice* choice = AnyChoice(m);
  if (choice != nullptr && m.random.Chance(0.5)) {
    uint64_t value = choice->value;
    change(value);
    return Set(m, *choice, static_cast<int64_t>(value));
  }
  Patch patch = AnyPart(m);
  change(patch.bits);
  AddPatch(m, patch);
}

void MeetComparison(Mutation& m, const std::vector<Comparison>& comparisons) {
  if (comparisons.empty()) return;
  // Of two, the one that chance is less likely to meet.
  const auto is_rare = [](const Comparison& one) {
    return one.has_constant && one.wanted + 2 > 4;
  };
  Comparison comparison = AnyOf(m.random, comparisons);
  if (!is_rare(comparison)) comparison = AnyOf(m.random, comparisons);
  if (m.random.Chance(!comparison.has_constant ? 0.5
                      : comparison.is_real     ? 0.2
                                               : 0))
    std::swap(comparison.wanted, comparison.seen);
  const uint64_t beside =
      comparison.wanted + m.random.OneOf({0, 0, 0, 0, 1, -1});
  if (comparison.is_real || m.random.Chance(0.3) ||
      !MeetByChoice(m, static_cast<int64_t>(comparison.seen),
                    static_cast<int64_t>(beside))) {
    MeetByValue(m, comparison);
  }
}

void PlantConstants(Mutation& m, const std::vector<double>& constants) {
  if (constants.empty()) return;
  for (int64_t left = m.random.Between(1, kMostPatches); left > 0; --left) {
    Patch patch = AnyPart(m);
    const double constant = AnyOf(m.random, constants);
    // A compiler may have moved a sign, or a kernel compare a magnitude.
    patch.bits = BitsOf(m.random.Chance(0.15) ? -constant : constant, m.dtype) +
                 m.random.OneOf({0, 0, 0, 0, 0, 0, 1, -1});
    AddPatch(m, patch);
  }
}

void Zoom(Mutation& m, const std::vector<uint64_t>& bits) {
  RedrawExtents(m);
  m.input.patches.clear();
  for (size_t i = 0; i < std::min(bits.size(), kMostPatches); ++i) {
    AddPatch(m, {.input = static_cast<uint8_t>(i),
                 .part = static_cast<uint32_t>(m.random.Next()),
                 .bits = bits[i],
                 .spread = static_cast<uint8_t>(
                     m.random.Between(1, BitsOfAPart(m.dtype) - 2))});
  }
}

void CrossWith(Mutation& m, const FuzzInput& other) {
  ChoiceSequence& own = m.input.choices;
  if (other.choices.empty() || own.empty()) return;
  const uint64_t coins = m.random.Next();
  const int cut = AnyOf(m.random, own).section;
  const bool by_coins = m.random.Chance(0.5);
  const auto is_theirs = [&](const Choice& choice) {
    return by_coins ? (coins >> choice.section % 64 & 1) != 0
                    : choice.section > cut;
  };
  if (m.random.Chance(0.3)) {
    // The attributes share a section, so these are taken one by one.
    for (size_t i = 0; i < std::min(own.size(), other.choices.size()); ++i) {
      const Choice& theirs = other.choices[i];
      if (own[i].section == 0 && theirs.section == 0 &&
          (coins >> i % 64 & 1) != 0)
        own[i] = theirs;
    }
  } else {
    ChoiceSequence theirs;
    std::ranges::copy_if(other.choices, std::back_inserter(theirs), is_theirs);
    std::erase_if(own, is_theirs);
    ChoiceSequence both;
    std::ranges::merge(own, theirs, std::back_inserter(both), {},
                       &Choice::section, &Choice::section);
    own = std::move(both);
  }
  for (const Patch& patch : other.patches) {
    if (m.random.Chance(0.5)) AddPatch(m, patch);
  }
}

}  // namespace tc
