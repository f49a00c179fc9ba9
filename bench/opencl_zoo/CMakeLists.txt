find_package(OpenCL REQUIRED QUIET)
add_library(tensorcheck_opencl_zoo MODULE kernels.cc)
target_link_libraries(tensorcheck_opencl_zoo PRIVATE tensorcheck::plugin OpenCL::OpenCL)
target_compile_options(tensorcheck_opencl_zoo PRIVATE -O0)
set_target_properties(tensorcheck_opencl_zoo PROPERTIES
  PREFIX ""
  OUTPUT_NAME opencl_zoo
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
