#include "ops/core/structured_inputs.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "ops/core/dims.h"

namespace tc {
namespace {

size_t EntryNamed(const OpDefinition& definition, const std::string& name) {
  std::vector<std::string> names;
  names.reserve(definition.inputs.size());
  for (const auto& entry : definition.inputs) names.push_back(entry.name);
  RequireKnown("input", name, names);
  return std::ranges::find(names, name) - names.begin();
}

std::vector<Structure::Place> PlacesOfDims(const OpDefinition& definition,
                                           const std::string& text) {
  std::vector<Structure::Place> places;
  for (const Dims::Word& wanted : Dims(text).words) {
    const size_t found = places.size();
    for (size_t i = 0; i < definition.inputs.size() && places.size() == found;
         ++i) {
      const Dims dims(definition.inputs[i].dims);
      const auto word =
          std::ranges::find_if(dims.words, [&](const Dims::Word& one) {
            return one.text == wanted.text && one.extra == 0;
          });
      if (word != dims.words.end())
        places.push_back({i, static_cast<int>(word - dims.words.end())});
    }
    if (places.size() == found)
      Fail("no input has an axis '", wanted.text, "'");
  }
  if (places.empty()) Fail("it names no dim");
  return places;
}

void AddPools(const OpDefinition& definition, const OpDefinition::Entry& entry,
              Structure& table) {
  table.lengths = EntryNamed(definition, entry.lengths);
  if (entry.pools.empty()) Fail("it names no pool");
  std::vector<std::string> first;
  for (const std::string& name : entry.pools) {
    table.pools.push_back(EntryNamed(definition, name));
    const Dims dims(definition.inputs[table.pools.back()].dims);
    if (dims.lead != Dims::Lead::kNone || dims.count() < 2)
      Fail("the dims of ", name, " must start with its pages and their slots");
    const std::vector own = {dims.words[0].text, dims.words[1].text};
    if (first.empty()) first = own;
    if (own != first) Fail("its pools must have the same first two dims");
  }
  table.into = {{table.pools[0], 0}};
  const OpDefinition::Entry& lengths = definition.inputs[table.lengths];
  const Dims own(entry.dims);
  if (own.lead != Dims::Lead::kNone || own.count() != 2)
    Fail("it must have two dims");
  const std::string most = own.words[1].text + " " + first[1];
  const auto texts = [](const std::string& dims) {
    std::vector<std::string> words;
    for (const Dims::Word& word : Dims(dims).words) words.push_back(word.text);
    return words;
  };
  if (lengths.structure != Structure::Kind::kLengths ||
      texts(*lengths.into) != texts(most))
    Fail(lengths.name, " must be Lengths of at most '", most, "'");
}

void RaiseLeast(Signature& signature, const Structure::Place& place,
                int64_t least) {
  Axes& axes = signature.inputs[place.input];
  const int64_t index =
      place.axis < 0 ? place.axis + std::ssize(axes) : place.axis;
  if (index < 0 || index >= std::ssize(axes) || axes[index].dim == kUnitDim)
    return;
  Axis& axis = axes[index];
  axis.least = std::max(axis.least, std::min(least, axis.most));
}

// Kernels limit their sequences, and their indices and splits, at powers of
// two.
void RaiseOnePastALimit(Choices& choices, const Structure& structure,
                        Signature& signature) {
  const auto past = [&](int64_t least, int64_t most) {
    return (int64_t{9} << (least + choices.UpTo(most - least))) / 8;
  };
  if (choices.Flag(0.3)) {
    RaiseLeast(signature, {structure.input, 0}, past(7, 10));
  } else {
    // A second dim is a page's, of 16 slots or so.
    RaiseLeast(signature, structure.into[0],
               structure.into.size() > 1 ? past(8, 13) : past(12, 16));
  }
}

}  // namespace

Frames DrawFramesWithRoom(Draft& draft, Signature signature) {
  using enum Structure::Kind;
  Choices& choices = draft.choices;
  const std::vector<Structure>& structures = draft.op.values.structures;
  if (structures.empty() || !choices.Flag(0.6))
    return DrawFrames(choices, signature, draft.contract);
  if (choices.scale() && choices.scale()->elements > 1 && choices.Flag(0.7)) {
    RaiseOnePastALimit(choices, choices.OneOf(structures), signature);
    return DrawFrames(choices, signature, draft.contract);
  }
  const int64_t count = 2 + choices.Weighted({30, 30, 20, 10, 10});
  const int64_t each = int64_t{1} << choices.Weighted({20, 30, 30, 15, 5});
  for (const Structure& structure : structures) {
    RaiseLeast(signature, {structure.input, 0}, count);
    // Pages are costly, and their slots make up for them.
    const int64_t pages = std::min<int64_t>(each, 2);
    RaiseLeast(signature, structure.into[0],
               structure.kind == kOffsets ? count * each
               : structure.kind == kLengths && structure.into.size() > 1 ? pages
               : structure.kind == kPageTable ? count * pages
                                              : 2 * each);
  }
  return DrawFrames(choices, signature, draft.contract);
}

void AddStructures(std::vector<Structure> structures, Op& op) {
  if (structures.empty()) return;
  op.values.narrow = [structures, others = op.values.narrow](
                         const Form& form, size_t input, Domain& domain) {
    if (others) others(form, input, domain);
    const auto own = std::ranges::find(structures, input, &Structure::input);
    if (own == structures.end()) return;
    const Range range = RangeOf(*own, form.shapes);
    domain.KeepRange(range.low, range.high);
  };
  op.values.repair = [structures, others = op.values.repair](Case& c) {
    bool has_changed = false;
    for (const Structure& structure : structures)
      has_changed |= RepairStructure(structure, c.inputs);
    return (others && others(c)) || has_changed;
  };
  std::vector<std::string> rules;
  for (const Structure& structure : structures) {
    using enum Structure::Kind;
    const std::string& name = op.schema.operands[structure.input].name;
    if (structure.kind == kOffsets)
      rules.push_back(name + " must rise from 0 to the extent that it divides");
    if (structure.kind == kDistinct || structure.kind == kExperts)
      rules.push_back(name + " must have no index twice" +
                      (structure.kind == kExperts ? " in a row" : ""));
  }
  if (!op.values.rule.empty()) rules.push_back(op.values.rule);
  op.values.rule = rules.empty() ? "its indices must be valid"
                                 : absl::StrJoin(rules, ", and ");
  op.values.structures = std::move(structures);
}

std::vector<Structure> StructuresOf(const OpDefinition& definition) {
  std::vector<Structure> structures;
  for (size_t i = 0; i < definition.inputs.size(); ++i) {
    const OpDefinition::Entry& entry = definition.inputs[i];
    if (!entry.structure) continue;
    WithContext(entry.name, [&] {
      if (!definition.like.empty())
        Fail("an op that is Like another can add no structured input");
      Structure& structure = structures.emplace_back(
          Structure{*entry.structure, i, {}, entry.may_skip});
      if (structure.kind == Structure::Kind::kPageTable)
        return AddPools(definition, entry, structure);
      structure.into = PlacesOfDims(definition, *entry.into);
    });
  }
  return structures;
}

}  // namespace tc
