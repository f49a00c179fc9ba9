// Tensor's cast(), which converts whole packets where Core's does not.
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "backends/eigen/catalog.h"
#include "backends/eigen/scalars.h"
#include "backends/eigen/tensor_map.h"

namespace tc::eigen {
namespace {

template <typename... Targets>
class Cast {
 public:
  template <typename T>
  static void Run(const Call& call) {
    if (!(TryTarget<T, Targets>(call) || ...)) {
      throw std::invalid_argument("no cast to " + std::string(call.Text("to")));
    }
  }

  static std::string TermsJson() {
    std::string names;
    for (const Dtype& dtype : {DtypeOf<Targets>()...}) {
      names.append(names.empty() ? "\"" : ", \"");
      names.append(dtype.name).append("\"");
    }
    return R"("layouts": ["unaligned"], "attrs": {"to": [)" + names + "]}";
  }

 private:
  template <typename T, typename Target>
  static bool TryTarget(const Call& call) {
    if (call.Text("to") != DtypeOf<Target>().name) return false;
    const int64_t size = call.Input<T>(0).size();
    const TensorMap<const T, 1> x(call.Input<T>(0).data(), size);
    TensorMap<Target, 1>(call.Output<Target>(0).data(), size) =
        x.template cast<Target>();
    return true;
  }
};

template <typename... Scalars>
void AddCastsAmong(Catalog& catalog, Types<Scalars...> types,
                   std::string_view variant) {
  using Body = Cast<Scalars...>;
  catalog.Add<Body>("cast", types,
                    {.json = Body::TermsJson(), .variant = variant});
}

}  // namespace

void AddCast(Catalog& catalog) {
  AddCastsAmong(catalog, kBool + kIntegers + kFloats, "");
  AddCastsAmong(catalog, kComplex, "complex");
}

}  // namespace tc::eigen
