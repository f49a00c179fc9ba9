add_executable(algebra_tests laws.cc)
target_compile_options(algebra_tests PRIVATE -O0)
target_link_libraries(algebra_tests PRIVATE
  tensorcheck::rapidcheck rapidcheck_gtest GTest::gtest_main)

add_test(NAME algebra COMMAND algebra_tests)
set_tests_properties(algebra PROPERTIES LABELS unit TIMEOUT 300 ENVIRONMENT RC_PARAMS=seed=1)
