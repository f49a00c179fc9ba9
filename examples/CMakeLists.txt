add_executable(softmax_test softmax_test.cc)
target_link_libraries(softmax_test PRIVATE
  tensorcheck::gtest tensorcheck::rapidcheck rapidcheck_gtest GTest::gtest_main)

add_library(relu_plugin MODULE relu_plugin.c)
target_link_libraries(relu_plugin PRIVATE tensorcheck::plugin)

set(corpus ${CMAKE_CURRENT_BINARY_DIR}/corpus)
add_test(NAME examples.softmax COMMAND softmax_test)
set_tests_properties(examples.softmax PROPERTIES
  LABELS examples
  ENVIRONMENT "RC_PARAMS=seed=1 max_success=200;TENSORCHECK_CORPUS=${corpus}")
add_test(NAME examples.relu COMMAND tensorcheck_cli run
  --backend $<TARGET_FILE:relu_plugin> --seed 1 --cases 200 --corpus ${corpus})
set_tests_properties(examples.relu PROPERTIES LABELS examples)
