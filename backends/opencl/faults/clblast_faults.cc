// Shows the faults in corpus/cases/opencl with CLBlast alone. It exits with 1
// if one is gone, and with 77 if there is no device.
#define CL_TARGET_OPENCL_VERSION 120
#include <clblast.h>

#include <cmath>
#include <cstddef>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <string_view>
#include <vector>

namespace {

constexpr int kSkipped = 77;
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();

template <typename Status>
void Check(Status status) {
  if (static_cast<int>(status) == 0) return;
  std::cerr << "a call gave the status " << static_cast<int>(status) << "\n";
  std::exit(2);
}

class Device {
 public:
  Device() {
    cl_platform_id platform = nullptr;
    cl_device_id device = nullptr;
    if (clGetPlatformIDs(1, &platform, nullptr) != CL_SUCCESS ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr) !=
            CL_SUCCESS) {
      std::exit(kSkipped);
    }
    cl_int status = CL_SUCCESS;
    context_ = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
    Check(status);
    queue_ = clCreateCommandQueue(context_, device, 0, &status);
    Check(status);
  }

  cl_command_queue* queue() { return &queue_; }

  template <typename T = float>
  cl_mem Holding(std::vector<T> values) {
    cl_int status = CL_SUCCESS;
    cl_mem buffer =
        clCreateBuffer(context_, CL_MEM_COPY_HOST_PTR,
                       values.size() * sizeof(T), values.data(), &status);
    Check(status);
    return buffer;
  }

  template <typename T = float>
  T At(cl_mem buffer, size_t index = 0) {
    T value{};
    Check(clEnqueueReadBuffer(queue_, buffer, CL_TRUE, index * sizeof(T),
                              sizeof(T), &value, 0, nullptr, nullptr));
    return value;
  }

 private:
  cl_context context_;
  cl_command_queue queue_;
};

// Prints what CLBlast gives beside what is right. Returns whether they differ.
template <typename T>
bool Differs(std::string_view what, T given, T right) {
  std::cout << (given == right ? "MENDED  " : "wrong   ") << what << " gives "
            << given << ", and " << right << " is right\n";
  return given != right;
}

template <typename Routine>
cl_uint Index(Device& device, Routine routine, size_t n,
              const std::vector<float>& x, size_t offset = 0, size_t step = 1) {
  cl_mem index = device.Holding<cl_uint>({0});
  Check(routine(n, index, 0, device.Holding(x), offset, step, device.queue(),
                nullptr));
  return device.At<cl_uint>(index);
}

float GemvOntoNan(Device& device) {
  cl_mem y = device.Holding({kNan});
  Check(clblast::Gemv(clblast::Layout::kRowMajor, clblast::Transpose::kNo, 1, 1,
                      1.0F, device.Holding({2.0F}), 0, 1,
                      device.Holding({3.0F}), 0, 1, 0.0F, y, 0, 1,
                      device.queue()));
  return device.At(y);
}

// Adds a column of ones to an image of one pixel, which lies before other
// elements, all -0. The stride and dilation along the height are both 2.
float Col2im(Device& device, size_t window, size_t pad, size_t index) {
  cl_mem image = device.Holding(std::vector(8, -0.0F));
  Check(clblast::Col2im<float>(clblast::KernelMode::kCrossCorrelation, 1, 1, 1,
                               window, 1, pad, 0, 2, 1, 2, 1,
                               device.Holding(std::vector(window, 1.0F)), 0,
                               image, 0, device.queue()));
  return device.At(image, index);
}

}  // namespace

int main() {
  using clblast::Amax, clblast::Amin, clblast::Max, clblast::Min;
  Device device;
  const std::vector<bool> wrong = {
#if CLBLAST_VERSION_MAJOR == 1 && CLBLAST_VERSION_MINOR < 6
      Differs("Max of [1] at an offset of 1",
              Index(device, Max<float>, 1, {0, 1}, 1), 0U),
      Differs("Amax of [1, 2] with an increment of 2",
              Index(device, Amax<float>, 2, {1, 0, 2}, 0, 2), 1U),
#endif
      Differs("Max of [-3e37, -2e37]",
              Index(device, Max<float>, 2, {-3e37F, -2e37F}), 1U),
      Differs("Min of [3e37, 2e37]",
              Index(device, Min<float>, 2, {3e37F, 2e37F}), 1U),
      Differs("Amin of [3e37, 2e37]",
              Index(device, Amin<float>, 2, {3e37F, 2e37F}), 1U),
      Differs("Gemv of 2 * 3 + 0 * NaN", GemvOntoNan(device), 6.0F),
      Differs("Col2im of [1] with no padding", Col2im(device, 1, 0, 0), 1.0F),
      Differs("The element past Col2im's padded image", Col2im(device, 2, 1, 1),
              -0.0F),
      Differs("The sign bit two rows below Col2im's unpadded image",
              std::signbit(Col2im(device, 1, 0, 2)), true),
  };
  return wrong == std::vector(wrong.size(), true) ? 0 : 1;
}
