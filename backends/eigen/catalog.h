// The kernels that the plug-in offers, with their contracts.
#ifndef TENSORCHECK_BACKENDS_EIGEN_CATALOG_H_
#define TENSORCHECK_BACKENDS_EIGEN_CATALOG_H_

#include <tensorcheck/call.h>
#include <tensorcheck/kernel_list.h>

#include <cstddef>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace tc::eigen {

template <typename... Scalars>
struct Types {};

template <typename... Left, typename... Right>
constexpr Types<Left..., Right...> operator+(Types<Left...>, Types<Right...>) {
  return {};
}

struct Dtype {
  std::string_view name;
  int code;
  int bits;

  bool Matches(DLDataType other) const {
    return other.code == code && other.bits == bits;
  }
};

// Defined in scalars.h.
template <typename T>
constexpr Dtype DtypeOf();

// What a kernel's contract says beside its dtypes.
struct Terms {
  // Members of the contract's JSON object. Eigen's maps assume no alignment.
  std::string_view json = R"("layouts": ["unaligned"])";
  // Eigen keeps intermediate results in the scalar type. For f16 and bf16 that
  // is less than a contract's default, so each gets a kernel that says so.
  bool has_intermediates = false;
  // Ends the name of an op's second kernel.
  std::string_view variant = {};
  // The input whose dtype chooses the scalar type.
  size_t typed_input = 0;
};

inline constexpr Terms kAccumulates = {.has_intermediates = true};

class Catalog {
 public:
  explicit Catalog(KernelList& kernels) : kernels_(kernels) {}

  // Offers `op` on each of the scalars T, as Body::Run<T>(const Call&), which
  // is never called for an empty output.
  template <typename Body, typename... Scalars>
  void Add(std::string_view op, Types<Scalars...>, const Terms& terms = {}) {
    AddOverloads(op, {{DtypeOf<Scalars>(), &Body::template Run<Scalars>}...},
                 terms);
  }

 private:
  struct Overload {
    Dtype dtype;
    void (*run)(const Call&);
  };

  void AddOverloads(std::string_view op,
                    std::initializer_list<Overload> overloads,
                    const Terms& terms);
  void AddKernel(std::string_view op, std::string_view variant,
                 std::vector<Overload> overloads, std::string_view json,
                 size_t typed_input);

  KernelList& kernels_;
};

// One for each family of ops, in the file of that name.
void AddActivation(Catalog& catalog);
void AddArrangement(Catalog& catalog);
void AddBinary(Catalog& catalog);
void AddBroadcast(Catalog& catalog);
void AddCast(Catalog& catalog);
void AddContraction(Catalog& catalog);
void AddIndexing(Catalog& catalog);
void AddMovement(Catalog& catalog);
void AddNormalization(Catalog& catalog);
void AddPredicate(Catalog& catalog);
void AddReduction(Catalog& catalog);
void AddScan(Catalog& catalog);
void AddSpecial(Catalog& catalog);
void AddStatistics(Catalog& catalog);
void AddTransform(Catalog& catalog);
void AddUnary(Catalog& catalog);
void AddWindow(Catalog& catalog);

}  // namespace tc::eigen

#endif  // TENSORCHECK_BACKENDS_EIGEN_CATALOG_H_
