# These need neither a GPU nor the toolkit.
include(GoogleTest)

set(vendor ${PROJECT_SOURCE_DIR}/backends/cuda/vendor)
add_executable(cuda_vendor_tests library_test.cc plans_test.cc ${vendor}/library.cc ${vendor}/plans.cc)
set_target_properties(cuda_vendor_tests PROPERTIES UNITY_BUILD ON)
target_include_directories(cuda_vendor_tests PRIVATE ${vendor})
target_compile_options(cuda_vendor_tests PRIVATE -O0)
target_compile_definitions(cuda_vendor_tests PRIVATE TENSORCHECK_CUDA_LIBRARY_DIR="${CMAKE_CURRENT_BINARY_DIR}"
  WANTED_LIBRARY="$<TARGET_FILE:stand_in_driver>" OTHER_LIBRARY="$<TARGET_FILE:test_plugin>")
add_dependencies(cuda_vendor_tests stand_in_driver test_plugin)
target_link_libraries(cuda_vendor_tests PRIVATE tensorcheck::plugin GTest::gtest_main ${CMAKE_DL_LIBS})
gtest_discover_tests(cuda_vendor_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS cuda TIMEOUT 60)

if(NOT TARGET tensorcheck_cuda_vendor)
  return()
endif()

# One file is the plug-in, and also each library that the plug-in loads.
add_library(vendor_on_mocks MODULE mock/blas.cc mock/fft.cc mock/plugin.cc
  $<TARGET_OBJECTS:tensorcheck_cuda_vendor>)
set_target_properties(vendor_on_mocks PROPERTIES UNITY_BUILD ON)
target_include_directories(vendor_on_mocks SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_compile_options(vendor_on_mocks PRIVATE -O1)
target_link_libraries(vendor_on_mocks PRIVATE tensorcheck::plugin stand_in_driver ${CMAKE_DL_LIBS})
if(CUDNN_INCLUDE_DIR)
  target_sources(vendor_on_mocks PRIVATE mock/dnn.cc)
  target_include_directories(vendor_on_mocks SYSTEM PRIVATE ${CUDNN_INCLUDE_DIR})
endif()
add_python_test(cuda_vendor.kernels cuda TEST_PLUGIN=$<TARGET_FILE:vendor_on_mocks>
  STAND_IN_DRIVER=$<TARGET_FILE:stand_in_driver> HAS_CUDNN=$<BOOL:${CUDNN_INCLUDE_DIR}>)
