#include "report/export/libraries.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include <string_view>

#include "ops/core/validate.h"
#include "tensor/elements.h"

namespace tc {
namespace {

// An empty list of axes means all of them to torch.
bool HasAxes(const Case& c) { return !c.attrs.List("axes").empty(); }
bool HasOneAxis(const Case& c) { return c.attrs.List("axes").size() == 1; }
bool IsPlainScan(const Case& c) {
  return !c.attrs.Flag("exclusive") && !c.attrs.Flag("reverse");
}
bool PadsEvenly(const Case& c) {
  return c.attrs.List("pads_begin") == c.attrs.List("pads_end");
}
bool PadsWithNoValue(const Case& c) { return c.attrs.Real("value") == 0; }
bool PadsWithZeros(const Case& c) {
  return c.attrs.Text("mode") == "constant" && PadsWithNoValue(c);
}
bool StepsForward(const Case& c) {
  return std::ranges::all_of(c.attrs.List("step"),
                             [](int64_t step) { return step > 0; });
}
// torch.sign(nan) is 0.
bool IsFinite(const Case& c) { return AllFinite(c.inputs[0]); }

// A call without brackets is a function that takes the inputs and `out`. In
// the others $ stands for the inputs, # for the number of spatial dims, and @
// for the dtype of a cast.
struct Row {
  std::string_view op;
  const char* numpy;
  const char* torch;
  bool (*numpy_fits)(const Case&) = nullptr;
  bool (*torch_fits)(const Case&) = nullptr;
};

// Such functions that have our name in both libraries.
constexpr std::string_view kSameName =
    " abs negative square floor ceil trunc sqrt reciprocal exp expm1 log log1p"
    " sin cos tan sinh cosh tanh add subtract multiply divide hypot logaddexp"
    " floor_divide remainder fmod maximum minimum not_equal less less_equal"
    " greater greater_equal bitwise_and bitwise_or bitwise_xor"
    " log2 log10 logical_not logical_and logical_or logical_xor ";

// The first row that fits is taken.
constexpr Row kRows[] = {
    {"sign", "np.sign", "torch.sign", nullptr, IsFinite},
    {"round", "np.rint", "torch.round"},
    {"rsqrt", nullptr, "torch.rsqrt"},
    {"erf", nullptr, "torch.erf"},
    {"erfc", nullptr, "torch.erfc"},
    {"asin", "np.arcsin", "torch.asin"},
    {"acos", "np.arccos", "torch.acos"},
    {"atan", "np.arctan", "torch.atan"},
    {"asinh", "np.arcsinh", "torch.asinh"},
    {"acosh", "np.arccosh", "torch.acosh"},
    {"atanh", "np.arctanh", "torch.atanh"},
    {"isnan", "np.isnan", "torch.isnan(x)"},
    {"isinf", "np.isinf", "torch.isinf(x)"},
    {"isfinite", "np.isfinite", "torch.isfinite(x)"},
    {"relu", nullptr, "F.relu(x)"},
    {"sigmoid", nullptr, "torch.sigmoid"},
    {"log_sigmoid", nullptr, "F.logsigmoid(x)"},
    // The usual threshold of 20 is too coarse for f64.
    {"softplus", nullptr, "F.softplus(x, threshold=40)"},
    {"silu", nullptr, "F.silu(x)"},
    {"gelu", nullptr, "F.gelu(x)"},
    {"relu6", nullptr, "F.relu6(x)"},
    {"leaky_relu", nullptr, "F.leaky_relu(x, slope)"},
    {"elu", nullptr, "F.elu(x, alpha)"},
    {"selu", nullptr, "F.selu(x)"},
    {"softsign", nullptr, "F.softsign(x)"},
    {"erfinv", nullptr, "torch.erfinv"},
    {"erfcx", nullptr, "torch.special.erfcx"},
    {"ndtr", nullptr, "torch.special.ndtr"},
    {"ndtri", nullptr, "torch.special.ndtri"},
    {"log_ndtr", nullptr, "torch.special.log_ndtr"},
    {"lgamma", nullptr, "torch.lgamma"},
    {"bessel_i0", nullptr, "torch.special.i0"},
    {"bessel_i1", nullptr, "torch.special.i1"},
    {"bessel_i0e", nullptr, "torch.special.i0e"},
    {"bessel_i1e", nullptr, "torch.special.i1e"},
    {"bitwise_not", "np.invert", "torch.bitwise_not"},
    {"cast", "x.astype(@)", "x.to(@)"},
    {"pow", "np.power", "torch.pow"},
    {"atan2", "np.arctan2", "torch.atan2"},
    {"equal", "np.equal", "torch.eq"},
    {"left_shift", "np.left_shift", "torch.bitwise_left_shift"},
    {"right_shift", "np.right_shift", "torch.bitwise_right_shift"},
    {"where", "np.where($)", "torch.where"},
    {"clip", "np.clip", "torch.clamp"},

    {"sum", "np.sum(x, tuple(axes), x.dtype, keepdims=keepdims)",
     "torch.sum(x, axes, keepdims, dtype=x.dtype)", nullptr, HasAxes},
    {"mean", "np.mean(x, tuple(axes), keepdims=keepdims)",
     "torch.mean(x, axes, keepdims)", nullptr, HasAxes},
    {"prod", "np.prod(x, tuple(axes), x.dtype, keepdims=keepdims)",
     "torch.prod(x, axes[0], keepdims, dtype=x.dtype)", nullptr, HasOneAxis},
    {"norm", "np.linalg.norm(x, 2, axes[0], keepdims)",
     "torch.linalg.vector_norm(x, 2, axes, keepdims)", HasOneAxis, HasAxes},
    {"max", "np.max(x, tuple(axes), keepdims=keepdims)",
     "torch.amax(x, axes, keepdims)", nullptr, HasAxes},
    {"min", "np.min(x, tuple(axes), keepdims=keepdims)",
     "torch.amin(x, axes, keepdims)", nullptr, HasAxes},
    {"logsumexp", nullptr, "torch.logsumexp(x, axes, keepdims)", nullptr,
     HasAxes},
    {"all", "np.all(x, tuple(axes), keepdims=keepdims)",
     "torch.all(x, axes, keepdims)", nullptr, HasAxes},
    {"any", "np.any(x, tuple(axes), keepdims=keepdims)",
     "torch.any(x, axes, keepdims)", nullptr, HasAxes},
    {"var", "np.var(x, tuple(axes), ddof=correction, keepdims=keepdims)",
     "torch.var(x, axes, correction=correction, keepdim=keepdims)", nullptr,
     HasAxes},
    {"argmax", "np.argmax(x, axis, keepdims=keepdims)",
     "torch.argmax(x, axis, keepdims)"},
    {"argmin", "np.argmin(x, axis, keepdims=keepdims)",
     "torch.argmin(x, axis, keepdims)"},
    {"cumsum", "np.cumsum(x, axis, x.dtype)",
     "torch.cumsum(x, axis, dtype=x.dtype)", IsPlainScan, IsPlainScan},
    {"cumprod", "np.cumprod(x, axis, x.dtype)",
     "torch.cumprod(x, axis, dtype=x.dtype)", IsPlainScan, IsPlainScan},
    {"softmax", nullptr, "torch.softmax(x, axis)"},
    {"log_softmax", nullptr, "torch.log_softmax(x, axis)"},
    {"layer_norm", nullptr,
     "F.layer_norm(x, x.shape[-1:], scale, bias, epsilon)"},
    {"rms_norm", nullptr, "F.rms_norm(x, x.shape[-1:], scale, epsilon)"},
    {"sort", "np.flip(np.sort(x, axis), axis if descending else ())",
     "torch.sort(x, dim=axis, descending=descending).values"},
    {"top_k", nullptr, "torch.topk(x, k)"},

    {"matmul",
     "np.matmul(a.swapaxes(-1, -2) if transpose_a else a, "
     "b.swapaxes(-1, -2) if transpose_b else b)",
     "torch.matmul(a.mT if transpose_a else a, b.mT if transpose_b else b)"},
    {"attention", nullptr,
     "F.scaled_dot_product_attention($, is_causal=causal, scale=scale, "
     "enable_gqa=q.shape[1] != k.shape[1])"},
    {"conv", nullptr,
     "F.conv#d(x, w, None, strides, pads_begin, dilations, groups)", nullptr,
     PadsEvenly},
    {"conv", nullptr,
     "F.conv#d(F.pad(x, sum(zip(pads_end, pads_begin), ())[::-1]), w, None, "
     "strides, 0, dilations, groups)"},
    {"max_pool", nullptr,
     "F.max_pool#d(x, window, strides, pads_begin, dilations, ceil_mode)",
     nullptr, PadsEvenly},
    {"avg_pool", nullptr,
     "F.avg_pool#d(x, window, strides, pads_begin, ceil_mode, "
     "count_include_pad)",
     nullptr, PadsEvenly},

    {"copy", "np.copy(x)", "torch.clone(x)"},
    {"transpose", "np.transpose(x, perm)", "torch.permute(x, perm)"},
    {"concat", "np.concatenate([$], axis)", "torch.cat([$], axis)"},
    {"stack", "np.stack([$], axis)", "torch.stack([$], axis)"},
    {"reshape", "np.reshape(x, shape)", "torch.reshape(x, shape)"},
    {"broadcast_to", "np.broadcast_to(x, shape)",
     "torch.broadcast_to(x, shape)"},
    {"flip", "np.flip(x, axes)", "torch.flip(x, axes)"},
    {"tile", "np.tile(x, multiples)", "torch.tile(x, multiples)"},
    {"diagonal", "np.diagonal(x, offset, axis1, axis2)",
     "torch.diagonal(x, offset, axis1, axis2)"},
    {"pad", "np.pad(x, list(zip(pads_begin, pads_end)), mode)",
     "F.pad(x, sum(zip(pads_end, pads_begin), ())[::-1])", PadsWithNoValue,
     PadsWithZeros},
    {"slice", "x[tuple(map(slice, begin, end, step))]",
     "x[tuple(map(slice, begin, end, step))]", nullptr, StepsForward},
    {"take", "np.take(x, indices, axis)",
     "x[(slice(None),) * axis + (indices,)]"},
    {"scatter_add", "y[...] = x; np.add.at(y, indices, updates)",
     "torch.index_add(x, 0, indices, updates)"},
};

std::string CallOf(const Op& op, const Case& c, Library library) {
  const bool numpy = library == Library::kNumpy;
  if (kSameName.find(" " + op.name + " ") != kSameName.npos) {
    return (numpy ? "np." : "torch.") + op.name;
  }
  for (const Row& row : kRows) {
    const char* call = numpy ? row.numpy : row.torch;
    const auto fits = numpy ? row.numpy_fits : row.torch_fits;
    if (row.op == op.name && call && (!fits || fits(c))) return call;
  }
  return "";
}

// With mixed dtypes a library would promote, and round, by rules of its own.
bool HasUsualDTypes(const Program& program) {
  const Op& op = program.op;
  const Form form = FormOf(program.content);
  const DType data = FirstDataType(op, form);
  if (!Is(data, op.schema.kinds) || std::ranges::any_of(form.dtypes, IsPacked))
    return false;
  // A library's call has none of what an op gains only by name.
  if (op.schema.named_dtype && form.attrs.Flag("saturate")) return false;
  for (size_t i = 0; i < form.dtypes.size() && !op.schema.named_dtype; ++i) {
    const Operand& operand = op.schema.operand(i, form.dtypes.size());
    if (form.dtypes[i] != operand.UsualDType(data)) return false;
  }
  const std::vector<DType> usual = OutputDTypes(op, form, data);
  for (size_t i = 0; i < program.outputs.size(); ++i) {
    if (program.outputs[i].dtype != usual[i]) return false;
  }
  return true;
}

// "a, b": the inputs of op, which come first among those of its gradients.
std::string InputNames(const Program& program, const Op& op, size_t from = 0,
                       bool varying_only = false) {
  const size_t count =
      op.schema.InputCount(program.op.schema.Repeats(program.inputs.size()));
  std::vector<Variable> chosen;
  for (size_t i = from; i < count; ++i) {
    if (varying_only && !op.schema.operand(i, count).has_gradient()) continue;
    chosen.push_back(program.inputs[i]);
  }
  return NamesOf(chosen);
}

// A tuple of op's outputs, from those of the op that it is the gradient of.
std::string Gradients(const Program& program, const Op& op,
                      const std::string& call,
                      std::vector<std::string>& lines) {
  const Op& primal = *op.primal;
  const bool first_order = primal.primal == nullptr;
  const std::string result =
      first_order ? call + (primal.schema.outputs.size() > 1 ? "[0]" : "")
                  : Gradients(program, primal, call, lines);
  const char* function = first_order ? "forward" : "backward";
  const std::string varying = InputNames(program, primal, 0, true);
  lines.push_back(absl::StrCat("def ", function, "(", varying, "):"));
  lines.push_back("    return " + result);
  const size_t own = primal.schema.InputCount(
      program.op.schema.Repeats(program.inputs.size()));
  return absl::StrCat("torch.autograd.functional.vjp(", function, ", (",
                      varying, ",), (", InputNames(program, op, own), ",)",
                      &op == &program.op ? "" : ", create_graph=True", ")[1]");
}

}  // namespace

std::string LibraryType(DType dtype, Library library) {
  const std::string name = Info(dtype).long_name;
  if (library == Library::kTorch) return "torch." + name;
  return dtype == boolean || NumpyLacks(dtype) ? name : "np." + name;
}

std::vector<std::string> LibraryCall(const Program& program, Library library) {
  const Op& op = program.op;
  const Case& c = program.content;
  // A library may give a meaning to what we rule out.
  if (program.is_invalid || IsUsersOp(op) || !HasUsualDTypes(program))
    return {};
  for (const DType dtype : DTypesOf(kFloat)) {
    const bool lacks = NumpyLacks(dtype) && program.Uses(dtype);
    if (library == Library::kNumpy && (lacks || op.primal)) return {};
  }
  const Op* root = &op;
  while (root->primal != nullptr) root = root->primal;
  std::string call = CallOf(*root, c, library);
  if (call.empty()) return {};
  const bool takes_out = call.find('(') == call.npos && !op.primal;
  if (call.find('(') == call.npos) call += takes_out ? "($, out=y)" : "($)";
  call = absl::StrReplaceAll(
      call, {{"$", InputNames(program, *root)},
             {"#", std::to_string(c.inputs[0].rank() - 2)},
             {"@", op.schema.named_dtype
                       ? LibraryType(op.schema.named_dtype(c.attrs), library)
                       : ""}});
  if (takes_out || call.starts_with("y[")) return {call};
  std::vector<std::string> lines;
  if (op.primal != nullptr) call = Gradients(program, op, call, lines);
  std::string targets =
      absl::StrReplaceAll(NamesOf(program.outputs), {{",", "[...],"}}) +
      "[...]";
  if (op.primal != nullptr) targets = "[" + targets + "]";
  lines.push_back(targets + " = " + call);
  return lines;
}

}  // namespace tc
