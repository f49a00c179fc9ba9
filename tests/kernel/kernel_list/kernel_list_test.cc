#include <dlfcn.h>
#include <gtest/gtest.h>
#include <tensorcheck/kernel_list.h>

#include <array>
#include <stdexcept>
#include <string>
#include <utility>

namespace tc {
namespace {

using StatusAndMessage = std::pair<tc_status, std::string>;

// Makes a call that has no tensors, and room for 63 characters of a message.
StatusAndMessage CallThroughList(KernelList::Body body) {
  KernelList kernels;
  kernels.Add("mine", "relu", "{}", std::move(body));
  std::array<char, 64> message = {};
  tc_call call = {};
  call.struct_size = sizeof(call);
  call.message = message.data();
  call.message_size = message.size();
  const tc_kernel& kernel = *kernels.At(0);
  const tc_status status = kernel.run(&call, kernel.user);
  return {status, message.data()};
}

template <typename Thrown>
StatusAndMessage AfterThrowing(const Thrown& thrown) {
  return CallThroughList([&](const Call&) { throw thrown; });
}

TEST(KernelList, ABodyThatReturnsIsOk) {
  int calls = 0;
  EXPECT_EQ(CallThroughList([&](const Call&) { ++calls; }),
            StatusAndMessage(TC_OK, ""));
  EXPECT_EQ(calls, 1);
}

TEST(KernelList, EachExceptionHasItsStatus) {
  EXPECT_EQ(AfterThrowing(Unsupported("too wide")),
            StatusAndMessage(TC_UNSUPPORTED, "too wide"));
  EXPECT_EQ(AfterThrowing(Unavailable("no driver")),
            StatusAndMessage(TC_UNAVAILABLE, "no driver"));
  EXPECT_EQ(AfterThrowing(InvalidArgument("no such axis")),
            StatusAndMessage(TC_INVALID_ARGUMENT, "no such axis"));
  EXPECT_EQ(AfterThrowing(std::runtime_error("100%s wrong")),
            StatusAndMessage(TC_ERROR, "100%s wrong"));
  EXPECT_EQ(AfterThrowing(7),
            StatusAndMessage(
                TC_ERROR, "it threw something that is not a std::exception"));
}

// Or a kernel that only stumbles would pass as one that validates.
TEST(KernelList, AMisusedCallIsAnErrorAndNoRefusal) {
  EXPECT_EQ(
      CallThroughList([](const Call& call) { call.Int("axis"); }),
      StatusAndMessage(TC_ERROR, "attribute 'axis' is not one of the op's"));
}

TEST(KernelList, ALongMessageIsTruncated) {
  EXPECT_EQ(AfterThrowing(std::runtime_error(std::string(1000, 'x'))).second,
            std::string(63, 'x'));
}

TEST(KernelList, KernelsKeepTheirOrderAndTheirAddresses) {
  KernelList kernels;
  EXPECT_EQ(kernels.At(0), nullptr);
  kernels.Add("first", "relu", "{}", [](const Call&) {});
  const tc_kernel* first = kernels.At(0);
  for (int i = 1; i < 100; ++i) {
    kernels.Add(std::to_string(i), "exp", "{ }", [](const Call&) {});
  }
  ASSERT_EQ(kernels.At(0), first);
  EXPECT_STREQ(first->name, "first");
  EXPECT_STREQ(first->op, "relu");
  EXPECT_STREQ(first->contract, "{}");
  EXPECT_STREQ(kernels.At(99)->name, "99");
  EXPECT_EQ(kernels.At(100), nullptr);
}

TEST(KernelList, PluginsInOneProcessListTheirOwnKernels) {
  for (const auto& [path, name] :
       {std::pair(FIRST_PLUGIN, "first"), std::pair(SECOND_PLUGIN, "second"),
        std::pair(HIDDEN_PLUGIN, "hidden")}) {
    // Global loading lets the first library's symbols stand for the others'.
    void* library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    ASSERT_NE(library, nullptr) << dlerror();
    const auto list = reinterpret_cast<decltype(&tensorcheck_kernel_v1)>(
        dlsym(library, "tensorcheck_kernel_v1"));
    ASSERT_NE(list, nullptr);
    ASSERT_NE(list(0), nullptr);
    EXPECT_STREQ(list(0)->name, name);
    EXPECT_EQ(list(1), nullptr);
  }
}

}  // namespace
}  // namespace tc
