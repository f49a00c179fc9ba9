// Products over axes that an attribute names.
#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "gen/attrs.h"
#include "ops/common/layers.h"
#include "ops/core/families.h"

namespace tc {
namespace {

bool Has(const std::string& letters, char letter) {
  return letters.find(letter) != std::string::npos;
}

struct Equation {
  explicit Equation(std::string text) {
    std::erase(text, ' ');
    const size_t arrow = text.find("->");
    const std::string left = text.substr(0, arrow);
    inputs = absl::StrSplit(left, ',');
    const std::string used = absl::StrJoin(inputs, "");
    if (arrow != std::string::npos) {
      output = text.substr(arrow + 2);
    } else {
      for (const char letter : used) {
        if (std::ranges::count(used, letter) == 1) output += letter;
      }
      std::ranges::sort(output);
    }
    for (const char letter : output + used) {
      if (!absl::ascii_isalpha(letter))
        Fail("the equation '", text,
             "' may have only letters, commas and one ->");
      if (!Has(used, letter) || std::ranges::count(output, letter) > 1)
        Fail("each letter of the output of '", text,
             "' must come once, and be an input's");
      if (!Has(letters, letter)) letters += letter;
    }
  }

  Axes AxesOf(const std::string& term) const {
    Axes axes;
    for (const char letter : term)
      axes.push_back({static_cast<int>(letters.find(letter))});
    return axes;
  }

  std::vector<std::string> inputs;
  std::string output;
  std::string letters;  // The output's, and then those that are summed over.
};

Signature EinsumSignature(const Form& form) {
  const Equation equation(form.attrs.Text("equation"));
  if (equation.inputs.size() != form.shapes.size())
    Fail("the equation has ", equation.inputs.size(), " inputs, but got ",
         form.shapes.size());
  Signature signature = {.outputs = {equation.AxesOf(equation.output)},
                         .work = {{equation.AxesOf(equation.letters), 1}}};
  for (const std::string& term : equation.inputs)
    signature.inputs.push_back(equation.AxesOf(term));
  return signature;
}

// x with an axis for each of the letters, of extent 1 if its term lacks that.
Expr OverLetters(const Expr& x, const std::string& term,
                 const std::string& letters) {
  const Ints own = DenseStrides(x.shape());
  Shape shape(letters.size(), 1);
  Ints strides(letters.size());
  for (size_t axis = 0; axis < term.size(); ++axis) {
    shape[letters.find(term[axis])] = x.shape()[axis];
    strides[letters.find(term[axis])] += own[axis];
  }
  Ints sources = {0};
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    Ints longer;
    for (const int64_t start : sources) {
      for (int64_t i = 0; i < shape[axis]; ++i)
        longer.push_back(start + i * strides[axis]);
    }
    sources = std::move(longer);
  }
  return Reshape(Take(Flattened(x), 0, sources), shape);
}

Expr Einsum(const Inputs& in, const Attrs& attrs) {
  const Equation equation(attrs.Text("equation"));
  const size_t kept = equation.output.size();
  Exprs factors;
  for (const std::string& term : equation.inputs) {
    const Expr x = OverLetters(in[factors.size()], term, equation.letters);
    // A kernel may first sum over a letter that no other input has.
    const bool summed_first =
        in.size() > 1 && std::ranges::any_of(term, [&](char letter) {
          return !Has(equation.output, letter) &&
                 std::ranges::count_if(equation.inputs, [&](const auto& other) {
                   return Has(other, letter);
                 }) == 1;
        });
    factors.push_back(summed_first ? Map(Fn::kScaledFactor, {x}) : x);
  }
  Expr terms = in.size() == 1 ? factors[0] : Map(Fn::kMultiply, factors);
  if (kept == equation.letters.size()) return terms;
  const auto cut = terms.shape().begin() + static_cast<ptrdiff_t>(kept);
  const Shape shape(terms.shape().begin(), cut);
  const Shape summed(cut, terms.shape().end());
  return Reshape(
      Sum(Reshape(terms, {ElementCount(shape), ElementCount(summed)}), {1}),
      shape);
}

std::string DrawEquation(Draft& draft) {
  Choices& choices = draft.choices;
  Ints ranks = draft.ranks;
  std::erase_if(ranks, [&](int64_t rank) {
    return rank > std::max<int64_t>(4, draft.ranks[0]);
  });
  std::vector<std::string> terms(1 + choices.Weighted({25, 60, 15}));
  std::string letters;
  for (std::string& term : terms) {
    for (int left = DrawRank(choices, ranks); left > 0; --left) {
      const int64_t count = std::ssize(letters);
      const char old = count > 0 && choices.Flag(0.6)
                           ? letters[choices.UpTo(count - 1)]
                           : '\0';
      const bool reuses =
          old != '\0' && (!Has(term, old) || choices.Flag(0.15));
      term += reuses ? old : static_cast<char>('a' + count);
      if (!reuses) letters += term.back();
    }
  }
  std::string output;
  for (const int64_t i :
       DrawPermutation(choices, static_cast<int>(letters.size()))) {
    if (choices.Flag(0.6)) output += letters[i];
  }
  return absl::StrJoin(terms, ",") + "->" + output;
}

Op EinsumOp() {
  const auto draw = [](Draft& draft) {
    draft.form.attrs["equation"] =
        DrawAttr(draft.choices, draft.contract, "equation",
                 [&] { return DrawEquation(draft); });
    for (const std::string& term :
         Equation(draft.form.attrs.Text("equation")).inputs)
      draft.form.shapes.emplace_back(term.size(), 1);
    return DrawFrames(draft.choices, EinsumSignature(draft.form),
                      draft.contract);
  };
  return Layer({.name = "einsum",
                .schema = {.operands = {{.name = "x", .repeats = true}},
                           .attrs = {{"equation", AttrKind::kText}}},
                .shapes = {.signature = EinsumSignature, .draw = draw},
                .judging = {.reference = Single(Einsum)}},
               0, 4);
}

// The axes of an input that stay, and then those that its attribute lists.
Ints OrderOf(const Form& form, size_t input) {
  const char* name = input == 0 ? "axes_a" : "axes_b";
  const std::optional<Ints> summed =
      FromFront(form.attrs.List(name), form.rank(input));
  if (!summed) Fail(name, " is out of range for rank ", form.rank(input));
  Ints order = Iota(form.rank(input));
  std::erase_if(order, [&](int64_t axis) {
    return std::ranges::count(*summed, axis) > 0;
  });
  if (std::ssize(order) + std::ssize(*summed) != form.rank(input))
    Fail(name, " names an axis twice");
  return Joined(order, *summed);
}

Signature TensordotSignature(const Form& form) {
  const auto count = std::ssize(form.attrs.List("axes_a"));
  if (std::ssize(form.attrs.List("axes_b")) != count)
    Fail("axes_a and axes_b must be equally long");
  Signature signature = {.outputs = {{}}};
  const Axes shared = PlainAxes(static_cast<int>(count));
  for (size_t input : {0, 1}) {
    const Ints order = OrderOf(form, input);
    Axes& output = signature.outputs[0];
    const Axes own = PlainAxes(static_cast<int>(form.rank(input) - count),
                               static_cast<int>(count + std::ssize(output)));
    const Axes ordered = own + shared;
    Axes& axes = signature.inputs.emplace_back(ordered);
    for (size_t i = 0; i < order.size(); ++i) axes[order[i]] = ordered[i];
    output = output + own;
  }
  signature.work = {{signature.outputs[0] + shared, 16}};
  return signature;
}

Expr Tensordot(const Inputs& in, const Attrs& attrs) {
  Shape shape;
  Exprs matrices;
  for (size_t input : {0, 1}) {
    const Expr x = Transpose(in[input], OrderOf(FormOf(in, attrs), input));
    const auto cut = x.shape().end() - std::ssize(attrs.List("axes_a"));
    const Shape own(x.shape().begin(), cut);
    matrices.push_back(Reshape(
        x, {ElementCount(own), ElementCount(Shape(cut, x.shape().end()))}));
    shape = Joined(shape, own);
  }
  return Reshape(Dots(matrices[0], matrices[1]), shape);
}

Frames DrawTensordot(Draft& draft) {
  Choices& choices = draft.choices;
  const int ranks[] = {DrawRank(choices, draft.ranks),
                       DrawRank(choices, draft.ranks)};
  const int64_t count = choices.UpTo(std::min(ranks[0], ranks[1]));
  for (size_t input : {0, 1}) {
    draft.form.shapes.emplace_back(ranks[input], 1);
    Ints axes = DrawPermutation(choices, ranks[input]);
    axes.resize(count);
    DrawInts(draft, input == 0 ? "axes_a" : "axes_b", axes);
  }
  try {
    return DrawFrames(choices, TensordotSignature(draft.form), draft.contract);
  } catch (const Error&) {
    return std::nullopt;  // The contract's axes are for other ranks.
  }
}

Op TensordotOp() {
  return {
      .name = "tensordot",
      .schema = {.kinds = kNumbers,
                 .operands = {{"a"}, {"b"}},
                 .attrs = {ListAttr("axes_a", -kMaxRank),
                           ListAttr("axes_b", -kMaxRank)}},
      .shapes = {.signature = TensordotSignature, .draw = DrawTensordot},
      .values = {.hints =
                     [](const Form& form, size_t, const Format& accumulate) {
                       const Ints axes =
                           FromFront(form.attrs.List("axes_a"), form.rank())
                               .value_or(Ints());
                       return Accumulating(accumulate,
                                           static_cast<double>(Volume(
                                               Pick(form.shapes[0], axes))),
                                           2);
                     }},
      .judging = {.reference = Single(Tensordot)}};
}

}  // namespace

std::vector<Op> EinsumOps() {
  return {
      EinsumOp().Means(
          "as in NumPy, but with no `...`; one to three inputs are drawn",
          "chainer:einsum"),
      TensordotOp().Means(
          "the sum of products over `axes_a` of a and `axes_b` of b, in pairs; "
          "a's other axes come first",
          "chainer:tensordot"),
  };
}

}  // namespace tc
