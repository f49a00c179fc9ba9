// Finding an op by its name, among users' and the built-in ones.
#include <absl/strings/str_split.h>

#include <algorithm>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <unordered_map>

#include "base/errors.h"
#include "base/glob.h"
#include "ops/core/definition.h"
#include "ops/core/families.h"
#include "ops/core/gradients.h"

namespace tc {
namespace {

constexpr std::pair<const char*, std::vector<Op> (*)()> kFamilies[] = {
    {"unary", UnaryOps},
    {"binary", BinaryOps},
    {"activation", ActivationOps},
    {"special", SpecialOps},
    {"composite", CompositeOps},
    {"backward", BackwardOps},
    {"quantization", QuantizationOps},
    {"reduction", ReductionOps},
    {"scan", ScanOps},
    {"segment", SegmentOps},
    {"counting", CountingOps},
    {"ordering", OrderingOps},
    {"normalization", NormalizationOps},
    {"contraction", ContractionOps},
    {"contraction", EinsumOps},
    {"matrix", MatrixOps},
    {"fourier", FourierOps},
    {"transformer", AttentionOps},
    {"transformer", TransformerOps},
    {"serving", RaggedAttentionOps},
    {"serving", CacheOps},
    {"serving", RoutingOps},
    {"serving", ExpertOps},
    {"quantization", DynamicQuantizationOps},
    {"quantization", QuantizedProductOps},
    {"optimizer", OptimizerOps},
    {"normalization", ChannelNormOps},
    {"convolution", ConvolutionOps},
    {"convolution", LocalConvolutionOps},
    {"pool", PoolOps},
    {"sampling", SamplingOps},
    {"region", RegionOps},
    {"loss", LossOps},
    {"loss", ClassLossOps},
    {"loss", PathOps},
    {"metric", MetricOps},
    {"recurrent", RecurrentOps},
    {"noise", NoiseOps},
    {"movement", MovementOps},
    {"reshaping", ReshapingOps},
    {"joining", JoiningOps},
    {"slicing", SlicingOps},
    {"block", BlockOps},
    {"diagonal", DiagonalOps},
    {"indexing", IndexingOps},
    {"creation", CreationOps},
    {"shape", ShapeOps}};

// What PyTorch, and the libraries for language models, call an op.
constexpr std::pair<std::string_view, std::string_view> kUsualNames[] = {
    {"add_rms_norm_in_place", "fused_add_rms_norm"},
    {"attention", "sdpa scaled_dot_product_attention flash_attention"},
    {"avg_pool", "avg_pool1d avg_pool2d avg_pool3d"},
    {"clip", "clamp"},
    {"concat", "cat"},
    {"conv", "conv1d conv2d conv3d"},
    {"conv_transpose", "conv_transpose1d conv_transpose2d conv_transpose3d"},
    {"cumlogsumexp", "logcumsumexp"},
    {"divide", "div"},
    {"equal", "eq"},
    {"gemm", "addmm"},
    {"greater", "gt"},
    {"greater_equal", "ge"},
    {"grouped_matmul", "grouped_mm grouped_gemm"},
    {"hswish", "hardswish"},
    {"kl_div", "kl_divergence"},
    {"layer_norm", "layernorm"},
    {"less", "lt"},
    {"less_equal", "le"},
    {"log_sigmoid", "logsigmoid"},
    {"matmul", "mm bmm"},
    {"max", "amax"},
    {"max_pool", "max_pool1d max_pool2d max_pool3d"},
    {"mean_squared_error", "mse_loss"},
    {"merge_attention", "merge_attn_states merge_states"},
    {"min", "amin"},
    {"moe_layer", "fused_moe fused_experts"},
    {"moe_route", "topk_softmax grouped_topk"},
    {"multiply", "mul"},
    {"negative", "neg"},
    {"not_equal", "ne"},
    {"paged_append", "reshape_and_cache"},
    {"paged_attention", "flash_attn_with_kvcache"},
    {"rms_norm", "rmsnorm"},
    {"rotary_embedding", "rope"},
    {"scaled_matmul", "scaled_mm"},
    {"subtract", "sub"},
    {"take", "index_select"},
    {"top_k", "topk"},
    {"transpose", "permute"},
    {"varlen_attention", "flash_attn_varlen"}};

void AddUsualNames(Op& op) {
  for (const auto& [own, names] : kUsualNames) {
    if (own != op.name) continue;
    for (const auto name : absl::StrSplit(std::string(names), ' '))
      op.listing.aliases.emplace_back(name);
  }
}

// An op, and then its gradients if it has any. A run needs few of those, so
// each is built when it is first asked for.
class Lineage {
 public:
  explicit Lineage(Op op) { ops_.push_back(std::move(op)); }

  const Op& root() const { return ops_[0]; }
  int orders() const { return IsDifferentiable(root()) ? 3 : 1; }

  const Op& At(int order) const {
    static std::recursive_mutex mutex;
    const std::lock_guard lock(mutex);
    while (std::ssize(ops_) <= order) ops_.push_back(GradientOf(ops_.back()));
    return ops_[order];
  }

 private:
  mutable std::deque<Op> ops_;
};

constexpr const char* kSuffixes[] = {"", ".vjp", ".vjp.vjp"};

// A name without its suffix, and the order that the suffix says.
std::pair<std::string, int> SplitOrder(std::string name) {
  int order = 0;
  for (; order < 2 && name.ends_with(kSuffixes[1]); ++order)
    name.resize(name.rfind('.'));
  return {name, order};
}

const std::deque<Lineage>& BuiltInOps() {
  static const std::deque<Lineage> lineages = [] {
    std::deque<Op> ops;
    std::map<std::string_view, Op*> by_name;
    for (const auto& [family, members] : kFamilies) {
      for (Op& op : members()) {
        op.listing.family = family;
        AddUsualNames(op);
        ops.push_back(std::move(op));
        by_name.emplace(ops.back().name, &ops.back());
      }
    }
    std::deque<Lineage> all;
    for (const auto& [name, op] : by_name) all.emplace_back(std::move(*op));
    return all;
  }();
  return lineages;
}

// Ops are registered before main, where an error could not be told, and in no
// set order. So each is built when it is first asked for.
struct UserOp {
  OpDefinition definition;
  std::optional<Lineage> lineage = {};
};

struct Registry {
  std::recursive_mutex mutex;
  std::list<UserOp> ops;
  std::list<UserOp> replaced;  // Other ops may still point to them.
};

Registry& UserOps() {
  static Registry registry;
  return registry;
}

const Lineage& Built(UserOp& user) {
  if (user.lineage) return *user.lineage;
  const std::string& name = user.definition.name;
  WithContext("the definition of the op " + name, [&] {
    for (const UserOp& other : UserOps().ops) {
      // A header's definition is registered by each file that includes it.
      if (other.definition.name == name &&
          !SameShape(other.definition, user.definition)) {
        Fail("another op has that name");
      }
    }
    user.lineage.emplace(BuildUserOp(user.definition));
  });
  return *user.lineage;
}

const Op* FindIn(const Lineage& lineage, int order) {
  return order < lineage.orders() ? &lineage.At(order) : nullptr;
}

}  // namespace

const Op* FindBuiltIn(const std::string& name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Lineage*> all;
    for (const Lineage& lineage : BuiltInOps()) {
      all.emplace(lineage.root().name, &lineage);
      for (const std::string& alias : lineage.root().listing.aliases)
        all.emplace(alias, &lineage);
    }
    return all;
  }();
  if (const auto whole = by_name.find(name); whole != by_name.end())
    return &whole->second->root();
  const auto [stem, order] = SplitOrder(name);
  const auto found = by_name.find(stem);
  return found == by_name.end() ? nullptr : FindIn(*found->second, order);
}

OpRegistration::OpRegistration(const OpBuilder& op) {
  const std::lock_guard lock(UserOps().mutex);
  UserOps().ops.push_back({op.definition()});
}

void Redefine(const OpDefinition& definition) {
  const std::lock_guard lock(UserOps().mutex);
  std::list<UserOp>& ops = UserOps().ops;
  const auto old = std::ranges::find(
      ops, definition.name,
      [](const UserOp& user) { return user.definition.name; });
  if (old != ops.end())
    UserOps().replaced.splice(UserOps().replaced.end(), ops, old);
  ops.push_back({definition});
}

bool IsDefinedByUser(const std::string& name) {
  const std::lock_guard lock(UserOps().mutex);
  return std::ranges::any_of(UserOps().ops, [&](const UserOp& user) {
    return user.definition.name == name && !user.definition.is_stored;
  });
}

size_t UserOpCount() {
  const std::lock_guard lock(UserOps().mutex);
  return UserOps().ops.size();
}

std::vector<const Op*> Catalogue() {
  const std::lock_guard lock(UserOps().mutex);
  std::vector<const Op*> ops;
  const auto add = [&](const Lineage& lineage) {
    if (std::ranges::count(ops, lineage.root().name, &Op::name) > 0) return;
    for (int order = 0; order < lineage.orders(); ++order)
      ops.push_back(&lineage.At(order));
  };
  for (UserOp& user : UserOps().ops) add(Built(user));
  for (const Lineage& lineage : BuiltInOps()) add(lineage);
  return ops;
}

const Op* FindOp(const std::string& name) {
  const std::lock_guard lock(UserOps().mutex);
  if (name.find(':') != std::string::npos) return FindBuiltIn(name);
  const std::string stem = name.substr(0, name.find('.'));
  for (UserOp& user : UserOps().ops) {
    if (user.definition.name == stem && !IsBeingDefined(stem)) {
      const auto [own, order] = SplitOrder(name);
      return own == stem ? FindIn(Built(user), order) : nullptr;
    }
  }
  return FindBuiltIn(name);
}

const Op& RequireOp(const std::string& name) {
  const Op* op = FindOp(name);
  if (op == nullptr && IsBeingDefined(name))
    Fail(name, " is defined in terms of itself");
  if (op == nullptr && name.ends_with(".vjp")) {
    const Op* primal = FindOp(name.substr(0, name.rfind('.')));
    if (primal != nullptr) Fail(primal->name, " has no .vjp");
  }
  if (op == nullptr) Fail(UnknownName("op", name, OpNames()));
  return *op;
}

std::vector<const Op*> SelectOps(const std::vector<std::string>& globs) {
  for (const std::string& glob : globs) {
    if (!AnyMatches({glob}, OpNames()))
      Fail("--op matches nothing: ", UnknownName("op", glob, OpNames()));
  }
  std::vector<const Op*> ops;
  for (const std::string& name : OpNames()) {
    const Op* op = AnyMatches(globs, {name}) ? FindOp(name) : nullptr;
    if (op != nullptr && std::ranges::count(ops, op) == 0) ops.push_back(op);
  }
  return ops;
}

std::vector<std::string> OpNames() {
  const std::lock_guard lock(UserOps().mutex);
  std::vector<std::string> names;
  for (const UserOp& user : UserOps().ops) {
    for (const char* suffix : kSuffixes)
      names.push_back(user.definition.name + suffix);
  }
  for (const Lineage& lineage : BuiltInOps()) {
    for (int order = 0; order < lineage.orders(); ++order) {
      names.push_back(lineage.root().name + kSuffixes[order]);
      for (const std::string& alias : lineage.root().listing.aliases)
        names.push_back(alias + kSuffixes[order]);
    }
  }
  return names;
}

}  // namespace tc
