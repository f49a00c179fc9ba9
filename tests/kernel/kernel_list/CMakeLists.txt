include(GoogleTest)

foreach(name first second hidden)
  add_library(${name}_listed_plugin MODULE plugin.cc)
  target_compile_definitions(${name}_listed_plugin PRIVATE KERNEL_NAME="${name}")
  target_compile_options(${name}_listed_plugin PRIVATE -O0)
  target_link_libraries(${name}_listed_plugin PRIVATE tensorcheck::plugin)
endforeach()
set_target_properties(hidden_listed_plugin PROPERTIES CXX_VISIBILITY_PRESET hidden)

add_executable(kernel_list_test kernel_list_test.cc)
add_dependencies(kernel_list_test first_listed_plugin second_listed_plugin hidden_listed_plugin)
target_compile_definitions(kernel_list_test PRIVATE
  FIRST_PLUGIN="$<TARGET_FILE:first_listed_plugin>"
  SECOND_PLUGIN="$<TARGET_FILE:second_listed_plugin>"
  HIDDEN_PLUGIN="$<TARGET_FILE:hidden_listed_plugin>")
target_compile_options(kernel_list_test PRIVATE -O0)
target_link_libraries(kernel_list_test PRIVATE tensorcheck::plugin GTest::gtest_main ${CMAKE_DL_LIBS})
gtest_discover_tests(kernel_list_test DISCOVERY_MODE PRE_TEST PROPERTIES LABELS unit TIMEOUT 60)
