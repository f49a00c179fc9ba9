// The table and the helpers of <tensorcheck/opencl.h>, with no engine.
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/mman.h>
#include <tensorcheck/opencl.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <string>
#include <thread>
#include <vector>

namespace tc::opencl {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

class OpenclDevice : public testing::Test {
 protected:
  void SetUp() override {
    const tc_device_status status = kDevice.open(&context_);
    if (status == TC_DEVICE_ABSENT) GTEST_SKIP() << message_.data();
    ASSERT_EQ(status, TC_DEVICE_OK) << message_.data();
    raw_.stream = context_.stream;
  }

  tc_buffer Zeros(size_t bytes) {
    tc_buffer buffer = {};
    EXPECT_EQ(kDevice.allocate(&context_, bytes, &buffer.handle), TC_DEVICE_OK);
    EXPECT_EQ(kDevice.fill(&context_, buffer, 0, bytes), TC_DEVICE_OK);
    EXPECT_EQ(kDevice.wait(&context_), TC_DEVICE_OK);
    return buffer;
  }

  std::vector<uint8_t> Read(tc_buffer from, size_t count) {
    std::vector<uint8_t> bytes(count);
    EXPECT_EQ(kDevice.download(&context_, bytes.data(), from, count),
              TC_DEVICE_OK);
    return bytes;
  }

  std::array<char, 512> message_ = {};
  tc_device_context context_ = {.struct_size = sizeof(context_),
                                .number = 0,
                                .state = nullptr,
                                .stream = nullptr,
                                .message = message_.data(),
                                .message_size = message_.size(),
                                .alignment = 256,
                                .uses_host_memory = 0};
  tc_call raw_ = {};
  const Call call_{raw_};
};

// Linux reads it, so a protected page gives an error and not a signal.
bool IsReadable(const std::byte* address) {
  std::array<int, 2> ends = {};
  EXPECT_EQ(pipe(ends.data()), 0);
  const bool readable = write(ends[1], address, 1) == 1;
  for (const int end : ends) close(end);
  return readable;
}

bool IsMapped(std::byte* address) {
  const auto page = static_cast<size_t>(sysconf(_SC_PAGESIZE));
  const size_t into_page = reinterpret_cast<uintptr_t>(address) % page;
  return msync(address - into_page, page, MS_ASYNC) == 0;
}

TEST_F(OpenclDevice, CopiesAndFillsAtAnyOffset) {
  void* const handle = Zeros(9).handle;
  const std::array<uint8_t, 2> pair = {1, 2};
  ASSERT_EQ(kDevice.fill(&context_, {handle, 3}, 7, 5), TC_DEVICE_OK);
  ASSERT_EQ(kDevice.upload(&context_, {handle, 5}, pair.data(), 2),
            TC_DEVICE_OK);
  EXPECT_THAT(Read({handle, 2}, 7), ElementsAre(0, 7, 7, 1, 2, 7, 0));

  EXPECT_EQ(kDevice.upload(&context_, {handle, 8}, pair.data(), 2),
            TC_DEVICE_ERROR);
  EXPECT_STREQ(message_.data(), "clEnqueueWriteBuffer gave CL_INVALID_VALUE");
}

TEST_F(OpenclDevice, ANumberPastTheLastIsAnError) {
  const size_t count = internal::AllDevices().size();
  context_.number = static_cast<int32_t>(count);
  EXPECT_EQ(kDevice.open(&context_), TC_DEVICE_ERROR);
  EXPECT_THAT(message_.data(), HasSubstr("has " + std::to_string(count)));
}

TEST_F(OpenclDevice, IsFullPastItsLargestAllocation) {
  const auto most = internal::Info<cl_ulong>(clGetDeviceInfo, DeviceOf(call_),
                                             CL_DEVICE_MAX_MEM_ALLOC_SIZE);
  void* handle = nullptr;
  EXPECT_EQ(kDevice.allocate(&context_, most + 1, &handle), TC_DEVICE_FULL);
  EXPECT_THAT(message_.data(), HasSubstr("allows " + std::to_string(most)));
}

TEST_F(OpenclDevice, CountsWhatItHoldsAsNotFree) {
  const auto total = internal::Info<cl_ulong>(clGetDeviceInfo, DeviceOf(call_),
                                              CL_DEVICE_GLOBAL_MEM_SIZE);
  void* handle = nullptr;
  ASSERT_EQ(kDevice.allocate(&context_, total / 8, &handle), TC_DEVICE_OK);
  EXPECT_EQ(kDevice.free_bytes(&context_), total - total / 8);
  kDevice.release(&context_, handle);
  EXPECT_EQ(kDevice.free_bytes(&context_), total);
}

TEST_F(OpenclDevice, FencesTheBuffersOfACpu) {
  if (context_.uses_host_memory == 0) GTEST_SKIP() << "the device is not a CPU";
  void* handle = nullptr;
  ASSERT_EQ(kDevice.allocate(&context_, 1024, &handle), TC_DEVICE_OK);
  auto* const start = static_cast<std::byte*>(internal::Info<void*>(
      clGetMemObjectInfo, static_cast<cl_mem>(handle), CL_MEM_HOST_PTR));
  ASSERT_NE(start, nullptr);
  EXPECT_TRUE(IsReadable(start + 1023));
  for (const ptrdiff_t offset : {ptrdiff_t{1024}, -sysconf(_SC_PAGESIZE)}) {
    EXPECT_TRUE(IsMapped(start + offset));
    EXPECT_FALSE(IsReadable(start + offset));
  }
  kDevice.release(&context_, handle);
  EXPECT_FALSE(IsMapped(start));
}

TEST_F(OpenclDevice, AFailedEventFailsOneWait) {
  cl_event event = clCreateUserEvent(ContextOf(call_), nullptr);
  ASSERT_EQ(clSetUserEventStatus(event, CL_OUT_OF_RESOURCES), CL_SUCCESS);
  Watch(event);
  EXPECT_EQ(kDevice.wait(&context_), TC_DEVICE_ERROR);
  EXPECT_THAT(message_.data(), HasSubstr("a command failed"));
  EXPECT_EQ(kDevice.wait(&context_), TC_DEVICE_OK);
}

TEST_F(OpenclDevice, WaitsForWatchedWorkOnAnotherQueue) {
  const tc_buffer buffer = Zeros(1);
  const Owned<cl_command_queue> other(
      clCreateCommandQueue(ContextOf(call_), DeviceOf(call_), 0, nullptr));
  cl_event gate = clCreateUserEvent(ContextOf(call_), nullptr);
  const Owned<cl_event> owner(gate);
  const uint8_t value = 5;
  cl_event filled = nullptr;
  ASSERT_EQ(clEnqueueFillBuffer(other.get(), static_cast<cl_mem>(buffer.handle),
                                &value, 1, 0, 1, 1, &gate, &filled),
            CL_SUCCESS);
  Watch(filled);
  const std::jthread opener([gate] {
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
    clSetUserEventStatus(gate, CL_COMPLETE);
  });
  ASSERT_EQ(kDevice.wait(&context_), TC_DEVICE_OK);
  EXPECT_THAT(Read(buffer, 1), ElementsAre(5));
}

constexpr const char* kCount = R"(
kernel void count(global uchar* bare, global uchar* placed, long offset) {
  bare[get_global_id(0)] = placed[offset + get_global_id(0)] = 1;
})";

TEST_F(OpenclDevice, LaunchesWholeGroupsOnBothFormsOfTensor) {
  void* const first = Zeros(2048).handle;
  void* const second = Zeros(8).handle;
  const auto launch = [&](size_t offset, const Grid& grid) {
    Launch(call_, {kCount, "count"}, grid, tc_buffer{first, offset},
           PlaceOf<uint8_t>({second, 1}));
  };
  launch(0, {{0}, {2}});
  launch(1024, {{3}, {2}});
  ASSERT_EQ(kDevice.wait(&context_), TC_DEVICE_OK);
  EXPECT_THAT(Read({first, 0}, 1), ElementsAre(0));
  EXPECT_THAT(Read({first, 1023}, 6), ElementsAre(0, 1, 1, 1, 1, 0));
  EXPECT_THAT(Read({second, 0}, 6), ElementsAre(0, 1, 1, 1, 1, 0));

  EXPECT_THAT([&] { launch(1, {{2}, {2}}); },
              ThrowsMessage<Error>(HasSubstr("with PlaceOf")));
  EXPECT_THROW(launch(0, {{2}, {2, 1}}), std::invalid_argument);
  EXPECT_THAT([&] { launch(0, {{1 << 20}, {1 << 20}}); },
              ThrowsMessage<Error>(HasSubstr("count gave CL_INVALID_WORK_")));
  EXPECT_THAT(
      [&] { Launch(call_, {kCount, "count"}, {{1}}, 'x'); },
      ThrowsMessage<Error>(HasSubstr("argument 0 gave CL_INVALID_ARG_SIZE")));
}

TEST_F(OpenclDevice, ABuildThatFailsGivesItsLog) {
  const Kernel wrong = {"kernel void wrong() { no_such_name; }", "wrong"};
  EXPECT_THAT(
      [&] { Launch(call_, wrong, {{1}}); },
      ThrowsMessage<Error>(testing::AllOf(HasSubstr("CL_BUILD_PROGRAM_FAILURE"),
                                          HasSubstr("no_such_name"))));
}

TEST(OpenclCall, OnTheHostHasNoQueue) {
  const tc_call raw = {};
  EXPECT_THAT([&] { QueueOf(Call(raw)); },
              ThrowsMessage<std::logic_error>(HasSubstr("its contract lacks")));
}

}  // namespace
}  // namespace tc::opencl
