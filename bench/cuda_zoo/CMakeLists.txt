add_library(tensorcheck_cuda_zoo MODULE kernels.cu)
target_link_libraries(tensorcheck_cuda_zoo PRIVATE tensorcheck::plugin)
set_target_properties(tensorcheck_cuda_zoo PROPERTIES
  PREFIX ""
  OUTPUT_NAME cuda_zoo
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench
  CUDA_RUNTIME_LIBRARY Static
  CUDA_VISIBILITY_PRESET hidden)
