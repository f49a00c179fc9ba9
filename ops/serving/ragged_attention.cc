// Attention over sequences of different lengths, packed or in pages.
#include <algorithm>
#include <cmath>

#include "ops/core/families.h"
#include "ops/core/structured_inputs.h"
#include "ops/serving/heads.h"
#include "ops/serving/sequences.h"

namespace tc {
namespace {

// After q, k and v.
constexpr size_t kQueryOffsets = 3;
constexpr size_t kKeyOffsets = 4;
constexpr size_t kTable = 3;
constexpr size_t kKeyCounts = 4;
constexpr size_t kOffsetsOfPagedQueries = 5;

struct Variant {
  // Where its keys and its queries lie.
  enum class Batch : uint8_t { kPacked, kPaged, kRaggedPaged } batch;
  bool has_sinks;
  bool has_lse;

  bool is_paged() const { return batch != Batch::kPacked; }
  size_t query_offsets() const {
    return batch == Batch::kRaggedPaged ? kOffsetsOfPagedQueries
                                        : kQueryOffsets;
  }
};

Signature RaggedSignature(const Variant& variant, const Form& form) {
  static constexpr int64_t kPageSizes[] = {1, 16, 16, 16, 32, 64, 128, 256};
  const Axis b = {0, "b", 1, kMostSegments};
  const Axis offsets = {
      .dim = 0, .name = "b", .least = 1, .most = kMostSegments, .extra = 1};
  const Axis h = {.dim = 1, .name = "h", .least = 1, .grouped = true};
  const Axis g = {.dim = kUnitDim, .name = "g", .least = 1, .grouped = true};
  const Axis d = {.dim = 2, .name = "d", .least = 1, .typical = kHeadSizes};
  const Axis e = {.dim = 3, .name = "e", .least = 1, .typical = kHeadSizes};
  const Axes queries = variant.batch == Variant::Batch::kPaged
                           ? Axes{b, {4, "m", 1}}
                           : Axes{{4, "t"}};
  Signature signature = {
      .inputs = {queries + Axes{h, d}},
      .outputs = {queries + Axes{h, e}},
      .groups = std::max<int64_t>(form.shapes[1].rbegin()[1], 1)};
  Axes keys;
  if (variant.is_paged()) {
    const Axis width = {5, "width", 1};
    const Axes pool = {
        {6, "pages", 1},
        {.dim = 7, .name = "slots", .least = 1, .typical = kPageSizes}};
    keys = {width, pool[1]};
    signature.inputs.insert(
        signature.inputs.end(),
        {pool + Axes{g, d}, pool + Axes{g, e}, {b, width}, {b}});
    if (variant.batch == Variant::Batch::kRaggedPaged)
      signature.inputs.push_back({offsets});
    signature.tiled = {width.dim, pool[0].dim};
  } else {
    keys = {{form.attrs.Flag("self_attention") ? 4 : 5, "s"}};
    signature.inputs.insert(
        signature.inputs.end(),
        {keys + Axes{g, d}, keys + Axes{g, e}, {offsets}, {offsets}});
    signature.tiled = {4, keys[0].dim};
  }
  if (variant.has_sinks) signature.inputs.push_back({h});
  if (variant.has_lse) signature.outputs.push_back(queries + Axes{h});
  const Axes scores = queries + Axes{h} + keys;

  signature.work = {{scores, 1, 4},
                    {scores + Axes{d}, 4},
                    {scores + Axes{e}, 4},
                    {{b}, 1, kCostOfSegment}};
  // Sequences that share pages each read them, with few queries to share that.
  if (variant.is_paged()) {
    for (const Axis& size : {d, e})
      signature.work.push_back({keys + Axes{b, g, size}, 1, 4});
  }
  return signature;
}

Frames DrawRagged(const Variant& variant, Draft& draft) {
  const std::optional<int64_t> groups = DrawKeyHeads(draft);
  if (!groups) return std::nullopt;
  draft.form.shapes = {
      Shape(variant.batch == Variant::Batch::kPaged ? 4 : 3, 1), {*groups, 1}};
  DrawAttrs(draft);
  Frames frames =
      DrawFramesWithRoom(draft, draft.op.shapes.signature(draft.form));
  if (!frames) return frames;
  // With more sequences than queries, most would be empty.
  const int64_t sequences = (*frames)[variant.query_offsets()].shape[0] - 1;
  if (variant.batch != Variant::Batch::kPaged &&
      sequences > (*frames)[0].shape[0] &&
      (!draft.contract.empty || draft.choices.Flag(0.95)))
    return std::nullopt;
  DrawScoreScale(draft, (*frames)[0].shape.back());
  return frames;
}

bool HasOnlyFinite(const Expr& pool, const Ints& slots) {
  const Tensor* values = TensorOf(pool);
  if (values == nullptr || !Is(values->dtype(), kInexact)) return true;
  const int64_t size = pool.dim(2) * pool.dim(3);
  bool is_finite = true;
  WithReader(*values, [&](auto read) {
    for (const int64_t slot : slots) {
      for (int64_t i = slot * size; i < (slot + 1) * size; ++i)
        is_finite &= std::isfinite(read(i));
    }
  });
  return is_finite;
}

// [keys, g, d] for each sequence. One that reads poison is unjudged.
Exprs FromPages(const Inputs& in, const Expr& pool) {
  const int64_t slots = pool.dim(1), width = in[kTable].dim(1);
  const Ints table = IndicesOf(in[kTable], pool.dim(0));
  const Expr rows =
      Reshape(pool, {pool.dim(0) * slots, pool.dim(2), pool.dim(3)});
  Exprs sequences;
  for (const int64_t length : IndicesOf(in[kKeyCounts], width * slots + 1)) {
    Ints places = Iota(length);
    for (int64_t& place : places)
      place = table[std::ssize(sequences) * width + place / slots] * slots +
              place % slots;
    const Expr own = Take(rows, 0, places);
    sequences.push_back(HasOnlyFinite(pool, places) ? own
                                                    : UnjudgedWhere(own, 1));
  }
  return sequences;
}

Exprs RaggedAttention(const Variant& variant, const Inputs& in,
                      const Attrs& attrs) {
  const Shape rows(in[0].shape().begin(), in[0].shape().end() - 1);
  const Expr q = Reshape(
      in[0], {ElementCount(rows) / rows.back(), rows.back(), in[0].dim(-1)});
  const Exprs queries =
      Pieces(q, variant.batch == Variant::Batch::kPaged
                    ? Ints(rows[0], rows[1])
                    : LengthsOfSegments(in[variant.query_offsets()], q.dim(0)));
  const auto of_each = [&](const Expr& x) {
    return variant.is_paged()
               ? FromPages(in, x)
               : Pieces(x, LengthsOfSegments(in[kKeyOffsets], x.dim(0)));
  };
  const Exprs keys = of_each(in[1]);
  const Exprs values = of_each(in[2]);
  std::vector<AttendedSequence> sequences;
  sequences.reserve(queries.size());
  for (size_t i = 0; i < queries.size(); ++i)
    sequences.push_back({queries[i], keys[i], values[i]});
  Exprs results = AttendToEach(
      sequences, variant.has_sinks ? std::optional(in.back()) : std::nullopt,
      attrs, variant.has_lse);
  results[0] = Reshape(results[0], Joined(rows, {in[2].dim(-1)}));
  if (variant.has_lse) results[1] = Reshape(results[1], rows);
  return results;
}

// Gives each sequence the keys that its queries need, if there are so many.
// Returns whether any lacked some.
bool LeaveNoQueryBlind(const Variant& variant, Case& c) {
  const Shape& q = c.inputs[0].shape();
  Ints needed =
      variant.batch == Variant::Batch::kPaged
          ? Ints(q[0], q[1])
          : LengthsBetween(IntegersOf(c.inputs[variant.query_offsets()]));
  for (int64_t& count : needed) count = KeysNeeded(count, c.attrs);
  Tensor& given = c.inputs[variant.is_paged() ? kKeyCounts : kKeyOffsets];
  Ints lengths = variant.is_paged() ? IntegersOf(given)
                                    : LengthsBetween(IntegersOf(given));
  int64_t added = 0;
  for (size_t i = 0; i < lengths.size(); ++i) {
    added += std::max<int64_t>(needed[i] - lengths[i], 0);
    lengths[i] = std::max(lengths[i], needed[i]);
  }
  if (added == 0) return false;
  if (variant.is_paged()) {
    if (std::ranges::max(lengths) <=
        c.inputs[kTable].shape()[1] * c.inputs[1].shape()[1])
      Assign(given, lengths);
    return true;
  }
  for (size_t i = 0; i < lengths.size(); ++i) {
    const int64_t spare = std::min(
        added,
        std::max<int64_t>(lengths[i] - std::max<int64_t>(needed[i], 1), 0));
    lengths[i] -= spare;
    added -= spare;
  }
  if (added == 0) Assign(given, OffsetsOf(lengths));
  return true;
}

ValueRules RaggedValues(const Variant& variant) {
  ValueRules values = {
      .rule = "under `blind` of `never` each query must see a key"};
  values.narrow = [variant](const Form&, size_t input, Domain& domain) {
    domain.KeepSpecials(variant.is_paged() && (input == 1 || input == 2)
                            ? unsigned{kAllSpecials}
                            : 0);
  };
  values.repair = [variant](Case& c) {
    const bool is_tied = !variant.is_paged() && c.attrs.Flag("self_attention");
    const bool has_changed =
        is_tied &&
        Assign(c.inputs[kKeyOffsets], IntegersOf(c.inputs[kQueryOffsets]));
    return (c.attrs.Text("blind") == "never" &&
            LeaveNoQueryBlind(variant, c)) ||
           has_changed;
  };
  if (!variant.is_paged())
    values.rule += ", and under `self_attention` the offsets must be equal";
  // A blind query's result says nothing of a kernel's arithmetic.
  values.steer = [variant](Case& c, const std::vector<Domain>&) {
    if (Mix(c.InputElements()) % 3 != 0) LeaveNoQueryBlind(variant, c);
  };
  values.hints = [variant](const Form& form, size_t input,
                           const Format& accumulate) -> Hints {
    if (input > 2)
      return {.likely = Is(form.dtypes[input], kFloat) ? Range{-8, 8}
                                                       : Hints().likely,
              .safe_magnitude = 32};
    const int64_t keys = variant.is_paged()
                             ? form.shapes[kTable][1] * form.shapes[1][1]
                             : form.shapes[1][0];
    Hints hints = input == 2
                      ? HintsOfValues(static_cast<double>(keys), accumulate)
                      : HintsOfScoreFactors(form, input, accumulate);
    hints.summed_axis = variant.is_paged() && input > 0 &&
                        form.shapes[1][1] > form.shapes[1][0];
    return hints;
  };
  return values;
}

Schema RaggedSchema(const Variant& variant) {
  using enum Variant::Batch;
  const auto indices = [](const char* name) {
    return Operand{name, Role::kIndices, true, false, i32};
  };
  const int rank = variant.batch == kPaged ? 4 : 3;
  Schema schema = {.operands = {{"q"}},
                   .attrs = SequenceAttrs(),
                   .dim_names = {"b", "h", "g", "d", "e",
                                 variant.batch == kPaged ? "m" : "t"},
                   .ranks = {rank, rank}};
  std::vector<Operand>& operands = schema.operands;
  if (variant.is_paged()) {
    operands.insert(operands.end(), {{"k_cache", Role::kFrozen, true},
                                     {"v_cache", Role::kFrozen, true},
                                     indices("page_table"),
                                     indices("lengths")});
    if (variant.batch == kRaggedPaged) operands.push_back(indices("q_offsets"));
    schema.dim_names.insert(schema.dim_names.end(),
                            {"pages", "slots", "width"});
  } else {
    operands.insert(operands.end(), {{"k", Role::kData, true},
                                     {"v", Role::kData, true},
                                     indices("q_offsets"),
                                     indices("k_offsets")});
    schema.attrs.push_back(OptIn(FlagAttr("self_attention")));
    schema.dim_names.emplace_back("s");
  }
  if (variant.has_sinks) operands.push_back({"sinks", Role::kData, true});
  // A cache is for inference, and the log-sums are for merging.
  if (variant.is_paged() || variant.has_lse)
    schema.outputs[0].role = Role::kFrozen;
  if (!variant.has_lse) return schema;
  schema.outputs.push_back({"lse", Role::kFrozen});
  schema.output_dtypes = [](const Form&, DType data) {
    return std::vector{data, f32};
  };
  return schema;
}

std::vector<Structure> RaggedStructures(const Variant& variant) {
  using enum Structure::Kind;
  if (!variant.is_paged())
    return {{kOffsets, kQueryOffsets, {{0, 0}}},
            {kOffsets, kKeyOffsets, {{1, 0}}}};
  std::vector<Structure> structures = {
      {kLengths, kKeyCounts, {{kTable, 1}, {1, 1}}},
      {.kind = kPageTable,
       .input = kTable,
       .into = {{1, 0}},
       .lengths = kKeyCounts,
       .pools = {1, 2}}};
  if (variant.batch == Variant::Batch::kRaggedPaged)
    structures.push_back({kOffsets, kOffsetsOfPagedQueries, {{0, 0}}});
  return structures;
}

Op RaggedOp(const std::string& stem, const Variant& variant) {
  Op op = {
      .name = stem + (variant.has_sinks ? "_sinks" : "") +
              (variant.has_lse ? "_lse" : ""),
      .schema = RaggedSchema(variant),
      .shapes = {
          .signature =
              [variant](const Form& form) {
                return RaggedSignature(variant, form);
              },
          .draw =
              [variant](Draft& draft) { return DrawRagged(variant, draft); }},
      .values = RaggedValues(variant),
      .judging = {.reference = [variant](const Inputs& in, const Attrs& attrs) {
        return RaggedAttention(variant, in, attrs);
      }}};
  op.judging.cost = 4;
  AddStructures(RaggedStructures(variant), op);
  return op;
}

void AddVariants(const std::string& stem, Variant::Batch batch,
                 const char* meaning, std::vector<Op>& ops) {
  const std::string plain = "`" + stem + "`";
  ops.push_back(RaggedOp(stem, {batch, false, false}).Means(meaning));
  ops.push_back(
      RaggedOp(stem, {batch, false, true})
          .Means(plain + ", and the logsumexp of each query's scores"));
  ops.push_back(RaggedOp(stem, {batch, true, false})
                    .Means(plain + ", with one more score for each head, sinks "
                                   "[h], whose value is 0"));
  ops.push_back(
      RaggedOp(stem, {batch, true, true})
          .Means(plain + " with both; the logsumexp counts the sink"));
}

}  // namespace

std::vector<Op> RaggedAttentionOps() {
  using enum Variant::Batch;
  std::vector<Op> ops;
  AddVariants(
      "varlen_attention", kPacked,
      "[attention](serving.md#attention) for each of b sequences, which the "
      "offsets [b+1] cut from q [t, h, d], k [s, g, d] and v [s, g, e]",
      ops);
  AddVariants(
      "paged_attention", kPaged,
      "[attention](serving.md#attention) of q [b, m, h, d] to caches [pages, "
      "slots, g, d] and [pages, slots, g, e]. Sequence i has lengths[i] keys, "
      "in the pages that row i of page_table [b, width] names",
      ops);
  AddVariants("ragged_paged_attention", kRaggedPaged,
              "`paged_attention`, for q [t, h, d] that q_offsets [b+1] cuts "
              "into sequences",
              ops);
  return ops;
}

}  // namespace tc
