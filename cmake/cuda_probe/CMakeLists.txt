# This configures only if the toolkit can build tensorcheck's CUDA code.
cmake_minimum_required(VERSION 3.22)
project(cuda_probe LANGUAGES CXX CUDA)
find_package(CUDAToolkit 12 REQUIRED)

# Some versions of nvcc accept a host compiler, and then fail on its headers.
set(source ${PROJECT_BINARY_DIR}/probe.cu)
file(WRITE ${source} [[
  #include <cuda_bf16.h>
  #include <functional>
  #include <span>
  __global__ void Nothing() {}
  int main() { return std::function<int()>([] { return std::span<int>().size(); })(); }
]])
try_compile(works ${PROJECT_BINARY_DIR} ${source} COMPILE_DEFINITIONS -std=c++20 OUTPUT_VARIABLE output)
if(NOT works)
  message(FATAL_ERROR "${output}")
endif()
