# CMake before 3.25.2 does not know that nvcc has C++20.
if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()

add_library(tensorcheck_cuda_zoo MODULE kernels.cu)
target_link_libraries(tensorcheck_cuda_zoo PRIVATE tensorcheck::plugin)
set_target_properties(tensorcheck_cuda_zoo PROPERTIES
  PREFIX ""
  OUTPUT_NAME cuda_zoo
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench
  CUDA_STANDARD 20
  CUDA_RUNTIME_LIBRARY Static
  CUDA_VISIBILITY_PRESET hidden)
