# It needs neither a GPU nor the toolkit.
include(GoogleTest)

set(vendor ${PROJECT_SOURCE_DIR}/backends/cuda/vendor)
add_executable(cuda_vendor_tests plans_test.cc ${vendor}/plans.cc)
target_include_directories(cuda_vendor_tests PRIVATE ${vendor})
target_compile_options(cuda_vendor_tests PRIVATE -O0)
target_link_libraries(cuda_vendor_tests PRIVATE GTest::gtest_main)
gtest_discover_tests(cuda_vendor_tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS cuda TIMEOUT 60)
