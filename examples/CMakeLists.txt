add_executable(softmax_test softmax_test.cc)
target_link_libraries(softmax_test PRIVATE
  tensorcheck::gtest tensorcheck::rapidcheck rapidcheck_gtest GTest::gtest_main)

# Definitions register themselves, so each program gets the object file itself.
add_library(fused_ops OBJECT fused_ops.cc)
set_target_properties(fused_ops PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_link_libraries(fused_ops PUBLIC tensorcheck::plugin)

add_executable(fused_ops_test fused_ops_test.cc)
target_link_libraries(fused_ops_test PRIVATE fused_ops tensorcheck::gtest GTest::gtest_main)

add_library(swiglu_plugin MODULE swiglu_plugin.cc)
target_link_libraries(swiglu_plugin PRIVATE fused_ops)

set(corpus ${CMAKE_CURRENT_BINARY_DIR}/corpus)
add_test(NAME examples.softmax COMMAND softmax_test)
add_test(NAME examples.fused_ops COMMAND fused_ops_test)
set_tests_properties(examples.softmax examples.fused_ops PROPERTIES
  LABELS examples
  ENVIRONMENT "RC_PARAMS=seed=1 max_success=200;TENSORCHECK_CORPUS=${corpus}")
foreach(name relu simulator)
  add_library(${name}_plugin MODULE ${name}_plugin.c)
  target_link_libraries(${name}_plugin PRIVATE tensorcheck::plugin)
  add_test(NAME examples.${name} COMMAND tensorcheck_cli run
    --backend $<TARGET_FILE:${name}_plugin> --seed 1 --cases 200 --corpus ${corpus})
  set_tests_properties(examples.${name} PROPERTIES LABELS examples)
endforeach()

# tests/opencl runs these.
if(TARGET tensorcheck_opencl)
  find_package(OpenCL REQUIRED QUIET)
  add_library(relu_opencl_plugin MODULE relu_opencl_plugin.cc)
  target_link_libraries(relu_opencl_plugin PRIVATE tensorcheck::plugin OpenCL::OpenCL)
  add_executable(relu_opencl_test relu_opencl_test.cc)
  target_link_libraries(relu_opencl_test PRIVATE tensorcheck::gtest GTest::gtest_main OpenCL::OpenCL)
  foreach(example relu_opencl_plugin relu_opencl_test)
    target_compile_options(${example} PRIVATE -O0)
  endforeach()
endif()

if(has_cuda)
  add_executable(softmax_cuda_test softmax_cuda_test.cu)
  target_link_libraries(softmax_cuda_test PRIVATE tensorcheck::gtest GTest::gtest_main)
  add_test(NAME examples.softmax_on_gpu COMMAND softmax_cuda_test)
  set_tests_properties(examples.softmax_on_gpu PROPERTIES
    LABELS gpu
    SKIP_REGULAR_EXPRESSION "  SKIPPED "
    ENVIRONMENT "RC_PARAMS=seed=1 max_success=200;TENSORCHECK_CORPUS=${corpus}")
endif()
