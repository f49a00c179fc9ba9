// The cases of one op that one contract allows.
#ifndef OPS_SPACE_SPACE_H_
#define OPS_SPACE_SPACE_H_

#include <tensorcheck/contract.h>

#include <optional>
#include <string>
#include <vector>

#include "ops/core/case_size.h"
#include "ops/core/op.h"
#include "oracle/bundle.h"

namespace tc {

// What drawing a case has found out.
struct DrawNotes {
  bool redrawn = false;  // What it drew first could not have been judged.
  Prediction prediction = {};
};

class CaseSpace {
 public:
  // Throws if the contract does not fit the op, or no case can meet it.
  CaseSpace(const Op& op, Contract contract);

  const Op& op() const { return *op_; }
  const Contract& contract() const { return contract_; }

  // Whether even its least case is large.
  bool is_large_only() const { return least_.is_large(); }

  // What Draw would give for a large case's choices, but for its values and
  // layouts. Nothing if no case of that scale is found.
  struct Outline {
    CaseSize size;
    double stored_bytes;  // Of the inputs.
    std::string text;
  };
  std::optional<Outline> OutlineOf(Choices choices, DType dtype) const;

  // A valid, completed case, whatever the choices are.
  Case Draw(Choices& choices, DType dtype, DrawNotes* notes = nullptr) const;

  // Changes the offsets so that each tensor, with what may be read past it,
  // ends where a page can. It needs a contract that allows unaligned tensors.
  void EndAtPages(Case& c) const;

  // Gives the inputs of a completed case new values. Says if it is still valid.
  bool DrawValues(Choices& choices, Case& c) const;

  // Makes a completed case valid after its values have changed, if it can.
  bool Repair(Case& c) const;

  // Sets the shapes of a case's outputs, and their dtypes where it has none.
  // Returns why the case is invalid or outside the contract, if it is.
  std::optional<std::string> Complete(Case& c) const;

  // Why an invalid case is outside the contract too, if it is.
  std::optional<std::string> Excludes(const Case& invalid) const;

  // The one of the contract's dtypes that a form is for, if any.
  std::optional<DType> DataType(const Form& form) const;

  // Those of a case's attributes that a kernel with this contract is given.
  Attrs KernelAttrs(Attrs attrs) const;

  // Whether a kernel may write to that input.
  bool IsWritten(const Case& c, size_t input) const;

  Domain DomainOf(const Form& form, size_t input) const;

  // The order of axes that an input's or an output's plain layout has.
  const Ints& InputOrder(const Case& c, size_t input) const;
  const Ints& OutputOrder(size_t output) const;

  // The same case with its strides spelt out wherever they are not row-major,
  // so that it needs no contract to be understood.
  Case StandingAlone(Case c) const;

 private:
  struct Skeleton {
    Form form;
    std::vector<Frame> frames;
    std::vector<Output> outputs;
  };

  void FitContractToOp();
  void FindLeastCase(DType dtype);
  // Of the elements of a tensor that is drawn.
  int64_t LimitFor(Choices& choices) const;
  DType InputDType(const Form& form, size_t input, DType data) const;
  bool CanWorkInPlace(const Case& c) const;
  // Notes in obstacle, if that is not null, why a try was no good.
  std::optional<Skeleton> DrawSkeleton(Choices& choices, DType dtype,
                                       std::string* obstacle) const;
  bool StaysPlain(const Case& c, size_t input) const;
  void DrawLayouts(Choices& choices, Case& c) const;
  void SpreadRows(Choices& choices, Case& c) const;
  // kOrdinary: only milder values than were drawn let it be judged.
  // Unjudged: it is large, and no values would let it be judged.
  enum class Filled : uint8_t { kWell, kOrdinary, kUnjudged, kInvalid };
  Filled Fill(Choices& choices, const Form& form,
              const std::vector<Frame>& frames, Case& c,
              Prediction& prediction) const;
  Filled DrawOnce(Choices& choices, DType dtype, Case& c,
                  Prediction& prediction) const;

  // These throw the reason.
  std::vector<Output> CheckedOutputs(const Form& form, DType dtype) const;
  void CheckShapes(const Form& form) const;
  void CheckAttrs(const Form& form) const;
  void CheckDims(const Form& form) const;
  void CheckLayouts(const Case& c) const;

  const Op* op_;
  Contract contract_;
  Ints ranks_;
  unsigned layouts_ = 0;
  CaseSize least_;
};

// Whether other values than the usual ones make its bounds tighter.
inline bool HasSharpValues(const Op& op) {
  // The gradient of an input that is broadcast is a sum.
  return !op.schema.elementwise ||
         (op.primal != nullptr && op.primal->primal == nullptr &&
          op.primal->schema.operands.size() > 1);
}

// The size that case number `index` of a run aims at. It starts small, and the
// large ones come at fixed intervals, so that every run has its share.
int64_t SizeOfCase(int64_t index);

}  // namespace tc

#endif  // OPS_SPACE_SPACE_H_
