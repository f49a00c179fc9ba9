#include "tests/support/kernels.h"

#include <algorithm>
#include <stdexcept>

namespace tc {
namespace {

void Map(const Call& call, const std::function<float(float)>& function) {
  const auto x = call.Input<float>(0);
  std::transform(x.data(), x.data() + x.size(), call.Output<float>(0).data(),
                 function);
}

}  // namespace

Kernel MakeKernel(const std::string& op, const Contract& contract,
                  const Body& body) {
  const KernelFunction function = [body](const tc_call& call) {
    body(Call(call));
    return TC_OK;
  };
  return {"my_" + op, op, [contract] { return contract; },
          [function] { return KernelFunction(function); }};
}

Kernel NegativeThen(const Body& fault, const Contract& contract) {
  return MakeKernel("negative", contract, [fault](const Call& call) {
    Map(call, std::negate<float>());
    fault(call);
  });
}

Kernel NegativeBy(const std::function<float(float)>& function) {
  return MakeKernel("negative", {.dtypes = {f32}},
                    [function](const Call& call) { Map(call, function); });
}

KernelResult KernelTest::Check(const Kernel& kernel) {
  const RunResult run = tc::Run({"test", {kernel}}, options_);
  const KernelResult& result = run.kernels.at(0);
  EXPECT_EQ(run.errors, std::vector<std::string>());
  EXPECT_EQ(result.errors, std::vector<std::string>());
  EXPECT_EQ(run.ExitStatus(), result.findings.empty() ? 0 : 1);
  return result;
}

Finding KernelTest::OnlyFinding(const Kernel& kernel) {
  const KernelResult result = Check(kernel);
  if (result.findings.size() != 1) {
    throw std::runtime_error("expected one finding, but got " +
                             std::to_string(result.findings.size()));
  }
  return result.findings[0];
}

}  // namespace tc
