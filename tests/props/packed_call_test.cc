// A kernel gets elements of 4 bits as DLPack packs them.
#include <gtest/gtest.h>

#include <cstring>

#include "kernel/caller.h"
#include "ops/core/validate.h"
#include "tests/support/support.h"

namespace tc {
namespace {

CallResult CastOfNibbles(const KernelFunction& kernel) {
  Case c = {
      "cast", {{"to", "f4e2m1"}}, {MakeTensor(i4, {2, 2}, {1, -2, 3, -8})}};
  const CaseSpace space(Normalize(c),
                        {.dtypes = {i4}, .attrs = {{"to", {"f4e2m1"}}}});
  EXPECT_EQ(space.Complete(c), std::nullopt);
  return Caller(
             space, [&] { return kernel; }, nullptr)
      .Call(c, {}, Placement::kBetweenBands);
}

TEST(PackedCall, HasTwoElementsInAByte) {
  const CallResult result = CastOfNibbles([](const tc_call& call) {
    const DLTensor& x = call.inputs[0];
    EXPECT_EQ(x.dtype.bits, 4);
    EXPECT_EQ(call.outputs[0].dtype.code, 17);
    EXPECT_EQ(Ints(x.shape, x.shape + 2), (Ints{2, 2}));
    EXPECT_EQ(Ints(x.strides, x.strides + 2), (Ints{2, 1}));
    EXPECT_EQ(std::memcmp(x.data, "\xe1\x83", 2), 0);
    std::memcpy(call.outputs[0].data, "\xc2\xf5", 2);
    return TC_OK;
  });
  ASSERT_FALSE(result.verdict);
  EXPECT_EQ(result.outputs[0], MakeTensor(f4e2m1, {2, 2}, {1, -2, 3, -6}));
}

TEST(PackedCall, AByteForEachElementIsAStrayWrite) {
  const CallResult result = CastOfNibbles([](const tc_call& call) {
    std::memset(call.outputs[0].data, 1, 4);
    return TC_OK;
  });
  ASSERT_TRUE(result.verdict);
  EXPECT_EQ(result.verdict->memory_fault, MemoryFault::kStrayWrite);
}

}  // namespace
}  // namespace tc
