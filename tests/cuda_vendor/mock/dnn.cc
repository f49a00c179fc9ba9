// cuDNN's convolution, on tensor cores wherever its math type allows.
#include <cudnn.h>

#include <deque>
#include <vector>

#include "tests/cuda_vendor/mock/mock.h"

namespace {

// It serves for tensors, filters and convolutions.
struct Description {
  int Size() const {
    int size = 1;
    for (const int extent : shape) size *= extent;
    return size;
  }
  std::vector<int> Coordinates(int at) const {
    std::vector<int> coordinates(shape.size());
    for (size_t axis = shape.size(); axis-- > 0; at /= shape[axis])
      coordinates[axis] = at % shape[axis];
    return coordinates;
  }
  // -1 outside it.
  int Offset(const std::vector<int>& coordinates) const {
    int offset = 0;
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (coordinates[axis] < 0 || coordinates[axis] >= shape[axis]) return -1;
      offset += coordinates[axis] * strides[axis];
    }
    return offset;
  }

  cudaDataType type = CUDA_R_32F;
  std::vector<int> shape;
  std::vector<int> strides;
  std::vector<int> pads;
  std::vector<int> dilations;
  int groups = 1;
  cudnnMathType_t math = CUDNN_DEFAULT_MATH;
};

Description& Of(void* handle) { return *static_cast<Description*>(handle); }

template <typename Handle>
cudnnStatus_t Create(Handle* handle) {
  static std::deque<Description> all;
  *handle = reinterpret_cast<Handle>(&all.emplace_back());
  return CUDNN_STATUS_SUCCESS;
}

void Describe(void* handle, cudnnDataType_t type, int rank, const int* shape) {
  Of(handle).type = type == CUDNN_DATA_HALF       ? CUDA_R_16F
                    : type == CUDNN_DATA_BFLOAT16 ? CUDA_R_16BF
                    : type == CUDNN_DATA_FLOAT    ? CUDA_R_32F
                                                  : CUDA_R_64F;
  Of(handle).shape.assign(shape, shape + rank);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
const char* cudnnGetErrorString(cudnnStatus_t status) {
  switch (static_cast<int>(status)) {
    case 0:
      return "CUDNN_STATUS_SUCCESS";
    case 9:
      return "CUDNN_STATUS_NOT_SUPPORTED";  // In cuDNN 8.
    case 3002:
      return "CUDNN_STATUS_NOT_SUPPORTED_SHAPE";
    case 3005:
      return "CUDNN_STATUS_NOT_SUPPORTED_INCOMPATIBLE_CUDA_DRIVER";
    default:
      return "CUDNN_STATUS_NOT_INITIALIZED";
  }
}

cudnnStatus_t cudnnCreate(cudnnHandle_t*) {
  return static_cast<cudnnStatus_t>(mock::Setting(__func__));
}
cudnnStatus_t cudnnSetStream(cudnnHandle_t, cudaStream_t stream) {
  return stream != nullptr ? CUDNN_STATUS_SUCCESS : CUDNN_STATUS_BAD_PARAM;
}
cudnnStatus_t cudnnCreateTensorDescriptor(cudnnTensorDescriptor_t* handle) {
  return Create(handle);
}
cudnnStatus_t cudnnCreateFilterDescriptor(cudnnFilterDescriptor_t* handle) {
  return Create(handle);
}
cudnnStatus_t cudnnCreateConvolutionDescriptor(
    cudnnConvolutionDescriptor_t* handle) {
  return Create(handle);
}

cudnnStatus_t cudnnSetTensorNdDescriptor(cudnnTensorDescriptor_t handle,
                                         cudnnDataType_t type, int rank,
                                         const int* shape, const int* strides) {
  Describe(handle, type, rank, shape);
  Of(handle).strides.assign(strides, strides + rank);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetFilterNdDescriptor(cudnnFilterDescriptor_t handle,
                                         cudnnDataType_t type,
                                         cudnnTensorFormat_t, int rank,
                                         const int* shape) {
  Describe(handle, type, rank, shape);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionNdDescriptor(
    cudnnConvolutionDescriptor_t handle, int rank, const int* pads,
    const int* strides, const int* dilations, cudnnConvolutionMode_t,
    cudnnDataType_t) {
  Of(handle).pads.assign(pads, pads + rank);
  Of(handle).strides.assign(strides, strides + rank);
  Of(handle).dilations.assign(dilations, dilations + rank);
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionGroupCount(cudnnConvolutionDescriptor_t handle,
                                            int groups) {
  Of(handle).groups = groups;
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnSetConvolutionMathType(cudnnConvolutionDescriptor_t handle,
                                          cudnnMathType_t math) {
  Of(handle).math = math;
  return CUDNN_STATUS_SUCCESS;
}

// MOCK_FIRST_ALGORITHM is the status of the algorithm that is asked for first.
cudnnStatus_t cudnnGetConvolutionForwardWorkspaceSize(
    cudnnHandle_t, cudnnTensorDescriptor_t, cudnnFilterDescriptor_t,
    cudnnConvolutionDescriptor_t, cudnnTensorDescriptor_t,
    cudnnConvolutionFwdAlgo_t algorithm, size_t* bytes) {
  *bytes = 0;
  return algorithm == CUDNN_CONVOLUTION_FWD_ALGO_IMPLICIT_GEMM
             ? CUDNN_STATUS_SUCCESS
             : static_cast<cudnnStatus_t>(
                   mock::Setting("MOCK_FIRST_ALGORITHM"));
}

cudnnStatus_t cudnnTransformTensor(cudnnHandle_t, const void*,
                                   cudnnTensorDescriptor_t of_x,
                                   const void* x_data, const void*,
                                   cudnnTensorDescriptor_t of_y, void* y_data) {
  stand_in::Launch([=, x = Of(of_x), y = Of(of_y)] {
    for (int i = 0; i < x.Size(); ++i) {
      const std::vector<int> at = x.Coordinates(i);
      mock::Write(y.type, y_data, y.Offset(at),
                  mock::Read(x.type, x_data, x.Offset(at)));
    }
  });
  return CUDNN_STATUS_SUCCESS;
}

cudnnStatus_t cudnnConvolutionForward(
    cudnnHandle_t, const void*, cudnnTensorDescriptor_t of_x,
    const void* x_data, cudnnFilterDescriptor_t of_w, const void* w_data,
    cudnnConvolutionDescriptor_t of_conv, cudnnConvolutionFwdAlgo_t, void*,
    size_t, const void*, cudnnTensorDescriptor_t of_y, void* y_data) {
  stand_in::Launch([=, x = Of(of_x), w = Of(of_w), conv = Of(of_conv),
                    y = Of(of_y)] {
    const int taps = w.Size() / w.shape[0];
    for (int i = 0; i < y.Size(); ++i) {
      const std::vector<int> to = y.Coordinates(i);
      mock::Dot dot(x.type, w.type, conv.math != CUDNN_FMA_MATH);
      for (int tap = to[1] * taps; tap < (to[1] + 1) * taps; ++tap) {
        std::vector<int> from = w.Coordinates(tap);
        from[0] = to[0];
        from[1] += to[1] / (w.shape[0] / conv.groups) * w.shape[1];
        for (size_t axis = 0; axis < conv.pads.size(); ++axis) {
          from[axis + 2] = from[axis + 2] * conv.dilations[axis] +
                           to[axis + 2] * conv.strides[axis] - conv.pads[axis];
        }
        const int offset = x.Offset(from);
        dot.Add(offset < 0 ? 0 : mock::Read(x.type, x_data, offset),
                mock::Read(w.type, w_data, tap));
      }
      mock::Write(y.type, y_data, y.Offset(to), dot.Total());
    }
  });
  return CUDNN_STATUS_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
