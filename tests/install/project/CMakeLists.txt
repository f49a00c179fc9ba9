# A user's project, which the tests copy out of the checkout with the examples.
cmake_minimum_required(VERSION 3.22)
project(my_kernels LANGUAGES C CXX)

if(TENSORCHECK_URL)
  include(FetchContent)
  FetchContent_Declare(tensorcheck GIT_REPOSITORY ${TENSORCHECK_URL} GIT_TAG main)
  FetchContent_MakeAvailable(tensorcheck)
else()
  find_package(tensorcheck 0.1 REQUIRED)
endif()

add_executable(softmax_test softmax_test.cc)
target_link_libraries(softmax_test PRIVATE
  tensorcheck::gtest tensorcheck::rapidcheck rapidcheck_gtest GTest::gtest_main)

add_executable(fused_ops_test fused_ops_test.cc fused_ops.cc)
target_link_libraries(fused_ops_test PRIVATE tensorcheck::tensorcheck tensorcheck::gtest GTest::gtest_main)

add_executable(wrong_kernels wrong_kernels.cc)
target_link_libraries(wrong_kernels PRIVATE tensorcheck::gtest GTest::gtest_main)

add_library(relu_plugin MODULE relu_plugin.c)
target_link_libraries(relu_plugin PRIVATE tensorcheck::plugin)

add_executable(fuzzed_tests EXCLUDE_FROM_ALL kernels.cc)
target_link_libraries(fuzzed_tests PRIVATE tensorcheck::fuzz GTest::gtest_main)
if(NOT TENSORCHECK_URL)
  tensorcheck_add_fuzzer(plain_fuzzer kernels.cc)
endif()
