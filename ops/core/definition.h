// What an OpBuilder was told, and the op that it makes.
#ifndef OPS_CORE_DEFINITION_H_
#define OPS_CORE_DEFINITION_H_

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "ops/core/op.h"

namespace tc {

struct OpDefinition {
  struct Entry {
    std::string name;
    std::string dims;
    Role role = Role::kData;
    std::optional<std::string> into = {};  // The dim that indices point into.
    std::optional<DType> dtype = {};
    std::string updates = {};  // The input that an output is written into.
    std::optional<Structure::Kind> structure = {};
    // As in Structure, but by name.
    bool may_skip = false;
    std::string lengths = {};
    std::vector<std::string> pools = {};

    bool operator==(const Entry&) const = default;
  };

  std::string name;
  std::string like = {};
  std::vector<Entry> inputs = {};
  std::vector<Entry> outputs = {};
  std::vector<std::pair<std::string, std::vector<Attr>>> attrs = {};
  decltype(JudgingRules::reference) reference = {};
  // By the names of inputs.
  std::vector<std::string> destroyed = {};
  std::map<std::string, Range> ranges = {};
  std::map<std::string, std::vector<double>> hard_points = {};
  // In place of all the above, for an op whose shapes no dims can say.
  std::function<Op()> make = {};
  bool is_stored = false;  // As in Op.
};

// Whether all but their references are equal.
bool SameShape(const OpDefinition& a, const OpDefinition& b);

// These throw if the definition has a mistake.
Op ShapesOf(const OpDefinition& definition);  // With no reference yet.
Op Build(const OpDefinition& definition);
// The same, with what ops of the catalogue or of users get besides.
Op BuiltIn(const OpBuilder& builder, unsigned kinds);
Op BuildUserOp(const OpDefinition& definition);

// Inside a user's op, its own name stands for the built-in op that it hides.
bool IsBeingDefined(const std::string& name);

size_t UserOpCount();
// And not only by the formulas of saved cases.
bool IsDefinedByUser(const std::string& name);

// Registers an op in place of any user's op of its name, as a notebook must.
void Redefine(const OpDefinition& definition);

}  // namespace tc

#endif  // OPS_CORE_DEFINITION_H_
