// Whether a case makes sense for its op, whatever kernel it is for.
#ifndef OPS_CORE_VALIDATE_H_
#define OPS_CORE_VALIDATE_H_

#include <optional>
#include <string>
#include <vector>

#include "ops/core/attributes.h"
#include "ops/core/op.h"

namespace tc {

// The limit of a WorkMeter for the fast tier's work on one case.
double MostStepsToJudge(const Op& op);

// Brings a case from a file into its one form: the op's own name, every
// attribute, axes from the front, and an entry with a shape for each output.
// Throws if it is not a valid case, or would take too much work to judge.
const Op& Normalize(Case& c);
// The same for a case that is not to be judged.
const Op& NormalizeUnjudged(Case& c);

// Its first steps: the inputs' number, dtypes and ranks, and then the
// attributes.
void CheckInputs(const Op& op, const Form& form);
void NormalizeForm(const Op& op, Form& form);

// Normalize for a case that is meant to be invalid. It throws only if the case
// could not be handed to a kernel, or is valid after all.
const Op& NormalizeInvalid(Case& c);
bool IsValid(Case c);

// Why values that are each allowed do not go together, if so. It may change
// them.
std::optional<std::string> BrokenRule(const Op& op, Case& c);

// Throws if the attributes and shapes do not fit together, or are too large.
std::vector<Shape> OutputShapes(const Op& op, const Form& form);

// data is the dtype of the op's data.
std::vector<DType> OutputDTypes(const Op& op, const Form& form, DType data);
DType FirstDataType(const Op& op, const Form& form);

bool TakesAsData(const Op& op, DType dtype);

// Throws unless the op can take, or give, that dtype in place of the usual one.
void CheckInputDType(const Op& op, const Operand& operand, DType dtype);
void CheckOutputDType(const Op& op, DType usual, DType dtype);

// The values that the op is defined for, among those of domain.
Domain Narrowed(const Op& op, const Form& form, size_t input, Domain domain);

// The exact results of a normalised case, each rounded once. Throws if they
// would take too much work.
std::vector<Tensor> ExactOutputs(const Op& op, const Case& c);

}  // namespace tc

#endif  // OPS_CORE_VALIDATE_H_
