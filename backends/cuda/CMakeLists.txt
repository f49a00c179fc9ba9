# nvcc reads CUDA's headers twice for each file, which takes longer than most of
# these kernels do. CMake's own unity builds take CUDA only from 3.31 on.
set(includes
  attention binary cast matmul movement normalization reduction scan unary window)
list(TRANSFORM includes REPLACE ".+" "#include \"backends/cuda/\\0.cu\"\n")
string(JOIN "" includes ${includes})
file(CONFIGURE OUTPUT kernels.cu CONTENT "${includes}")

add_library(tensorcheck_cuda MODULE
  catalog.cc plugin.cc ${CMAKE_CURRENT_BINARY_DIR}/kernels.cu)
target_include_directories(tensorcheck_cuda PRIVATE
  "${CMAKE_CURRENT_SOURCE_DIR}/../..")
target_link_libraries(tensorcheck_cuda PRIVATE
  tensorcheck::plugin CUDA::cudart_static)
# The program, or another plug-in, may hold a runtime of its own.
target_link_options(tensorcheck_cuda PRIVATE LINKER:--exclude-libs,ALL)

set_target_properties(tensorcheck_cuda PROPERTIES
  PREFIX ""
  OUTPUT_NAME cuda
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/backends"
  CUDA_RUNTIME_LIBRARY Static
  CUDA_VISIBILITY_PRESET hidden
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)

# A toolkit may be installed without its libraries.
foreach(header cublas_v2.h cufft.h cub/cub.cuh)
  unset(found)
  find_file(found ${header} HINTS ${CUDAToolkit_INCLUDE_DIRS} PATH_SUFFIXES cccl NO_CACHE)
  if(NOT found)
    _tensorcheck_leave_out("the kernels of NVIDIA's libraries" "there is no ${header}")
    return()
  endif()
endforeach()
target_compile_definitions(tensorcheck_cuda PRIVATE TENSORCHECK_CUDA_VENDOR)
add_subdirectory(vendor)
