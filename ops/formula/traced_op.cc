#include "ops/formula/traced_op.h"

#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <variant>

#include "ops/common/arrays.h"
#include "ops/core/structured_inputs.h"
#include "ops/formula/steps.h"
#include "ops/formula/stored_ops.h"
#include "tensor/json.h"
#include "tensor/text.h"

namespace tc {

namespace {

struct InputRules {
  bool is_kept = false;      // It always has its example's values.
  bool is_read = false;      // Its values are drawn, and steer the function.
  bool is_distinct = false;  // No index comes twice.
  bool is_structured = false;
  std::optional<int64_t> sentinel = {};  // An index that stands for none.
  std::optional<Range> range = {};
  std::vector<double> hard_points = {};
  Hints hints = {};
};

Axis AsAxis(const Json& json) {
  Axis axis = {static_cast<int>(ReadKey(json, "dim", AsInt))};
  ReadKeyInto(axis.name, json, "name", AsText);
  ReadKeyInto(axis.factor, json, "factor", AsInt);
  ReadKeyInto(axis.least, json, "least", AsInt);
  ReadKeyInto(axis.most, json, "most", AsInt);
  ReadKeyInto(axis.estimated, json, "estimated", AsBool);
  ReadKeyInto(axis.extra, json, "extra", AsInt);
  return axis;
}

Axes AsAxes(const Json& json) { return AsList(json, AsAxis); }

Operand AsOperand(const Json& json) {
  Operand operand = {ReadKey(json, "name", AsText),
                     RoleNamed(ReadKey(json, "role", AsText))};
  ReadKeyInto(operand.usual, json, "dtype", AsDType);
  ReadKeyInto(operand.is_destroyed, json, "destroyed", AsBool);
  ReadKeyInto(operand.stays_plain, json, "plain", AsBool);
  ReadKeyInto(operand.updates, json, "updates", AsInt);
  return operand;
}

InputRules AsRules(const Json& json) {
  const auto numbers = [](const Json& list) { return AsList(list, AsNumber); };
  InputRules rules;
  ReadKeyInto(rules.is_kept, json, "kept", AsBool);
  ReadKeyInto(rules.is_read, json, "read", AsBool);
  ReadKeyInto(rules.is_distinct, json, "distinct", AsBool);
  ReadKeyInto(rules.is_structured, json, "structured", AsBool);
  ReadKeyInto(rules.sentinel, json, "sentinel", AsInt);
  ReadKeyInto(rules.range, json, "range", [&](const Json& ends) {
    return Range{numbers(ends).at(0), numbers(ends).at(1)};
  });
  ReadKeyInto(rules.hard_points, json, "hard_points", numbers);
  ReadKeyInto(rules.hints.in_long_sums, json, "in_long_sums", AsBool);
  ReadKeyInto(rules.hints.in_exponents, json, "in_exponents", AsBool);
  ReadKeyInto(rules.hints.near_one, json, "near_one", AsBool);
  ReadKeyInto(rules.hints.safe_magnitude, json, "safe_magnitude", AsNumber);
  return rules;
}

Structure AsStructure(const Json& json) {
  const auto number = [](const Json& one) {
    return static_cast<size_t>(AsInt(one));
  };
  Structure structure = {
      static_cast<Structure::Kind>(AsInt(json["kind"])), number(json["input"]),
      AsList(json["into"], [&](const Json& place) {
        return Structure::Place{number(place[0]),
                                static_cast<int>(AsInt(place[1]))};
      })};
  ReadKeyInto(structure.lengths, json, "lengths", number);
  ReadKeyInto(structure.pools, json, "pools",
              [&](const Json& list) { return AsList(list, number); });
  return structure;
}

// Each index that is not allowed gives way to one that is.
bool RepairIndices(const InputRules& rules, int64_t limit, Tensor& tensor) {
  if (tensor.repeats() || tensor.size() == 0) return false;
  Ints values = IntegersOf(tensor);
  const int64_t line =
      tensor.size() <= limit ? tensor.size() : tensor.shape().back();
  std::set<int64_t> taken;
  int64_t next_free = 0;
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    if (i % line == 0) taken.clear(), next_free = 0;
    int64_t& index = values[i];
    if (index == rules.sentinel) continue;
    if (index < 0 || index >= limit) {
      index = rules.sentinel && index % 4 == 0 ? *rules.sentinel
                                               : std::abs(index % limit);
      if (index == rules.sentinel) continue;
    }
    while (rules.is_distinct && !taken.insert(index).second)
      index = next_free++;
  }
  return Assign(tensor, values);
}

class TracedFunction {
 public:
  TracedFunction(const Json& description, std::vector<Tensor> examples,
                 Tracer tracer)
      : examples_(
            std::make_shared<const std::vector<Tensor>>(std::move(examples))),
        tracer_(std::move(tracer)) {
    for (const Json& input : description["inputs"]) {
      rules_.push_back(AsRules(input));
      signature_.inputs.push_back(ReadKey(input, "axes", AsAxes));
    }
    for (const Json& output : description["outputs"])
      signature_.outputs.push_back(ReadKey(output, "axes", AsAxes));
    for (const Json& work : description["work"])
      signature_.work.push_back(
          {ReadKey(work, "axes", AsAxes), ReadKey(work, "per_element", AsInt)});
    chance_of_examples_ = ReadKey(description, "chance_of_examples", AsNumber);
  }

  const Signature& signature() const { return signature_; }
  const auto& examples() const { return examples_; }
  const std::vector<InputRules>& rules() const { return rules_; }

  Frames Draw(Draft& draft) const {
    Choices& choices = draft.choices;
    const bool as_examples =
        choices.scale()
            ? choices.scale()->proportions == Proportions::kOfExamples
            : choices.Flag(chance_of_examples_);
    if (!as_examples) return DrawFramesWithRoom(draft, signature_);
    std::vector<Frame> frames;
    for (const Tensor& example : *examples_) {
      Frame frame = FrameOf(example.shape());
      std::ranges::transform(signature_.inputs[frames.size()],
                             frame.dims.begin(), &Axis::dim);
      frames.push_back(std::move(frame));
    }
    return frames;
  }

  std::vector<Shape> OutputShapes(const Form& form) {
    for (size_t i = 0; i < form.shapes.size(); ++i) {
      for (size_t axis = 0; axis < form.shapes[i].size(); ++axis) {
        const int64_t most = signature_.inputs[i][axis].most;
        if (form.shapes[i][axis] - signature_.inputs[i][axis].extra > most)
          Fail("axis ", axis, " of input ", i, " must be at most ", most);
      }
    }
    const auto trace = TraceOf(form);
    for (size_t i = 0; i < form.shapes.size(); ++i) {
      if (rules_[i].is_distinct && !form.shapes[i].empty() &&
          form.shapes[i].back() > trace->index_limits[i])
        Fail("input ", i, " has too many indices for them to differ");
    }
    std::vector<Shape> shapes;
    for (const FormulaOutput& output : trace->formula.outputs)
      shapes.push_back(output.shape);
    return shapes;
  }

  void Narrow(const Form& form, size_t input, Domain& domain) {
    const InputRules& rules = rules_[input];
    if (rules.is_kept) return;
    if (rules.range) domain.KeepRange(rules.range->low, rules.range->high);
    if (Is(domain.dtype(), kInexact) || rules.is_structured) return;
    if (const int64_t limit = TraceOf(form)->index_limits[input]; limit > 0) {
      const int64_t sentinel = rules.sentinel.value_or(0);
      domain.KeepRange(std::min<int64_t>(sentinel, 0),
                       std::max(sentinel, limit - 1));
    }
  }

  bool Repair(Case& c) {
    bool has_changed = false;
    for (size_t i = 0; i < rules_.size(); ++i) {
      Tensor& x = c.inputs[i];
      const Tensor& example = (*examples_)[i];
      if (rules_[i].is_kept && x.shape() == example.shape() &&
          x.dtype() == example.dtype()) {
        Tensor kept = example;
        kept.layout() = x.layout();
        has_changed |= std::exchange(x, kept) != kept;
      } else if (rules_[i].sentinel || rules_[i].is_distinct) {
        try {
          has_changed |= RepairIndices(
              rules_[i],
              std::max<int64_t>(TraceOf(FormOf(c))->index_limits[i], 1), x);
        } catch (const Error&) {
          return has_changed;  // Its shapes are refused anyway.
        }
      }
    }
    return has_changed;
  }

  std::vector<Expr> Reference(const Inputs& in) {
    std::vector<const Tensor*> read(in.size());
    Form form;
    for (size_t i = 0; i < in.size(); ++i) {
      if (rules_[i].is_read) read[i] = TensorOf(in[i]);
      form.shapes.push_back(in[i].shape());
      form.dtypes.push_back(in[i].dtype());
    }
    return BuildFormula(TraceOf(form, read)->formula, in);
  }

  std::shared_ptr<const Trace> TraceOf(Form form,
                                       std::vector<const Tensor*> read = {}) {
    // A form that is being drawn has no dtypes yet.
    for (size_t i = form.dtypes.size(); i < form.shapes.size(); ++i)
      form.dtypes.push_back((*examples_)[i].dtype());
    read.resize(form.shapes.size());
    std::string key;
    for (size_t i = 0; i < form.shapes.size(); ++i) {
      absl::StrAppend(&key, Name(form.dtypes[i]), ToText(form.shapes[i]));
      if (read[i] != nullptr)
        key.append(reinterpret_cast<const char*>(read[i]->data()),
                   read[i]->byte_size());
    }
    auto found = traces_.find(key);
    if (found == traces_.end()) {
      constexpr size_t kMostKept = 512;
      if (traces_.size() == kMostKept) traces_.clear();
      try {
        found = traces_
                    .emplace(key,
                             std::make_shared<const Trace>(tracer_(form, read)))
                    .first;
      } catch (const Error& refusal) {
        found = traces_.emplace(key, refusal).first;
      }
    }
    if (const auto* refusal = std::get_if<Error>(&found->second))
      throw *refusal;
    return std::get<0>(found->second);
  }

 private:
  std::shared_ptr<const std::vector<Tensor>> examples_;
  Tracer tracer_;
  Signature signature_;
  std::vector<InputRules> rules_;
  double chance_of_examples_ = 0;
  std::map<std::string, std::variant<std::shared_ptr<const Trace>, Error>>
      traces_;
};

Schema SchemaOf(const Json& description,
                const std::shared_ptr<TracedFunction>& function) {
  Schema schema = {.operands = AsList(description["inputs"], AsOperand),
                   .outputs = AsList(description["outputs"], AsOperand)};
  for (Operand& operand : std::span(schema.operands).subspan(1))
    operand.beside = true;
  const int rank = function->examples()->front().rank();
  schema.ranks = {rank, rank};
  for (const Axes& axes : function->signature().inputs) {
    for (const Axis& axis : axes) {
      if (!axis.name.empty()) schema.dim_names.push_back(axis.name);
    }
  }
  schema.output_dtypes = [function](const Form& form, DType) {
    std::vector<DType> dtypes;
    for (const FormulaOutput& output : function->TraceOf(form)->formula.outputs)
      dtypes.push_back(output.dtype);
    return dtypes;
  };
  return schema;
}

Op TracedOp(const Json& description,
            const std::shared_ptr<TracedFunction>& function) {
  Op op = {.name = ReadKey(description, "name", AsText),
           .schema = SchemaOf(description, function)};
  op.shapes = {
      .signature = [=](const Form&) { return function->signature(); },
      .draw = [=](Draft& draft) { return function->Draw(draft); },
      .output_shapes =
          [=](const Form& form) { return function->OutputShapes(form); }};
  op.values.narrow = [=](const Form& form, size_t input, Domain& domain) {
    function->Narrow(form, input, domain);
  };
  op.values.hints = [=](const Form&, size_t input, const Format&) {
    const InputRules& rules = function->rules()[input];
    Hints hints = rules.hints;
    hints.hard_points = rules.hard_points;
    return hints;
  };
  op.values.examples = function->examples();
  if (std::ranges::any_of(function->rules(), [](const InputRules& rules) {
        return rules.is_kept || rules.is_distinct || rules.sentinel;
      })) {
    op.values.repair = [=](Case& c) { return function->Repair(c); };
    op.values.rule =
        "an input that is kept must have its example's values, and indices "
        "must be valid";
  }
  op.judging.reference = [=](const Inputs& in, const Attrs&) {
    return function->Reference(in);
  };
  AddStructures(AsList(description["structures"], AsStructure), op);
  return op;
}

}  // namespace

OpDefinition TracedDefinition(const Json& description,
                              std::vector<Tensor> examples, Tracer tracer) {
  const auto function = std::make_shared<TracedFunction>(
      description, std::move(examples), std::move(tracer));
  return {.name = ReadKey(description, "name", AsText),
          .make = [=] { return TracedOp(description, function); }};
}

}  // namespace tc
