// The derivative rules of the primitives. Each is written as frameworks write
// it, because its steps are what a kernel is allowed to round.
#ifndef ORACLE_GRAD_RULES_H_
#define ORACLE_GRAD_RULES_H_

#include <optional>
#include <vector>

#include "oracle/expr/allowances.h"
#include "oracle/expr/node.h"

namespace tc {

inline Expr Of(Fn fn, const Expr& x) { return Map(fn, {x}); }

// The cotangent of argument `arg` of the node y, whose own is g. All three are
// flat. Nothing stands for 0.
std::optional<Expr> PullBackMap(const Expr& y, size_t arg, const Expr& g);
std::optional<Expr> PullBackSpecial(const Expr& y, size_t arg, const Expr& g);
Expr PullBackView(const ViewNode& view, const Expr& g);
Expr PullBackLines(const Expr& y, size_t arg, const Expr& g);

Expr PullBackAbs(const Expr& x, const Expr& g);
// The shapes are [lines, n] and [lines, 1].
Expr PullBackProduct(const Expr& factors, const Expr& cotangent);
// Each of a line's factors has an owner, in ascending order. Result i is the
// product of one owner's, up to the one at ends[i], or 1 if that is kOutside.
Expr PullBackPrefixProducts(const Expr& factors, const Expr& cotangent,
                            const Ints& owners, const Ints& ends);

// value, as a primitive of sources whose rule is pull_back.
Expr WithRule(const Expr& value, std::vector<Expr> sources,
              decltype(Rule::pull_back) pull_back,
              bool is_softmax_of_rows = false);

// value, with the gradient of formula(sources), which is equal where both are
// smooth.
Expr DifferentiatedAs(
    const Expr& value, const std::vector<Expr>& sources,
    const std::function<Expr(const std::vector<Expr>&)>& formula);

// x, as a constant of the gradient.
Expr Detached(const Expr& x);

Expr UnjudgedWhere(const Expr& x, const Expr& where);

// Where it is `kinked`, a gradient at x has no gradient itself.
Expr WithKinks(const Expr& gradient, const Expr& kinked, const Expr& x);

// g * x / length, where length is the norm of a vector that x is part of. Where
// that vector is `zero`, anything from -g to g.
Expr PullBackLength(const Expr& x, const Expr& length, const Expr& zero,
                    const Expr& g);

}  // namespace tc

#endif  // ORACLE_GRAD_RULES_H_
