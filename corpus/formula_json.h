// The `formula` of a case file.
#ifndef CORPUS_FORMULA_JSON_H_
#define CORPUS_FORMULA_JSON_H_

#include "base/json.h"
#include "tensor/formula.h"

namespace tc {

// Checks all that needs no op: each step takes only values that come before it.
StoredFormula AsFormula(const Json& json);
Json FormulaJson(const StoredFormula& formula);

// These are with the rest of the file's reader and writer.
Tensor AsLiteral(const Json& json, int64_t most_elements);
Json LiteralJson(const Tensor& tensor);

}  // namespace tc

#endif  // CORPUS_FORMULA_JSON_H_
