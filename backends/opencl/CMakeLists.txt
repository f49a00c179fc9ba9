find_package(OpenCL 1.2 QUIET)
if(NOT OpenCL_FOUND)
  _tensorcheck_leave_out("the OpenCL back end" "there are no headers and loader for OpenCL 1.2")
  return()
endif()

add_library(tensorcheck_opencl MODULE matmul.cc plugin.cc softmax.cc sum.cc)
target_link_libraries(tensorcheck_opencl PRIVATE tensorcheck::plugin OpenCL::OpenCL)
# The work is all the device's, so more would only lengthen the build.
target_compile_options(tensorcheck_opencl PRIVATE -O0)
set_target_properties(tensorcheck_opencl PROPERTIES
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0
  PREFIX ""
  OUTPUT_NAME opencl
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/backends"
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)

find_package(CLBlast CONFIG QUIET)
if(NOT CLBlast_FOUND)
  _tensorcheck_leave_out("CLBlast's kernels" "there is no CLBlast")
  return()
endif()
target_sources(tensorcheck_opencl PRIVATE
  clblast/matrices.cc clblast/operand.cc clblast/vectors.cc clblast/windows.cc)
target_compile_definitions(tensorcheck_opencl PRIVATE TENSORCHECK_HAS_CLBLAST)
target_link_libraries(tensorcheck_opencl PRIVATE clblast)

# tests/opencl runs it.
if(TENSORCHECK_BUILD_TESTS)
  add_executable(clblast_faults faults/clblast_faults.cc)
  target_compile_options(clblast_faults PRIVATE -O0)
  target_link_libraries(clblast_faults PRIVATE clblast OpenCL::OpenCL)
endif()
