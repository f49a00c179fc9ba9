add_library(closed_plugin MODULE plugin.c)
target_link_libraries(closed_plugin PRIVATE tensorcheck::plugin m)

add_executable(cli_without_libfuzzer ${PROJECT_SOURCE_DIR}/cli/main.cc)
target_link_libraries(cli_without_libfuzzer PRIVATE tensorcheck_commands tensorcheck_internal)

add_python_test(fuzz.shards cli NEEDLES=$<TARGET_FILE:tensorcheck_needles>)
if(NOT has_libfuzzer)
  return()
endif()

add_executable(fuzzed_tests kernels.cc)
tensorcheck_instrument(fuzzed_tests)
target_link_libraries(fuzzed_tests PRIVATE tensorcheck::fuzz GTest::gtest_main)
tensorcheck_add_fuzzer(plain_fuzzer kernels.cc)

foreach(name campaign programs)
  add_python_test(fuzz.${name} fuzz
    CLOSED_PLUGIN=$<TARGET_FILE:closed_plugin>
    VALIDATING_PLUGIN=$<TARGET_FILE:test_validating_plugin>
    NEEDLES=$<TARGET_FILE:tensorcheck_needles>
    FUZZED_TESTS=$<TARGET_FILE:fuzzed_tests>
    PLAIN_TESTS=$<TARGET_FILE:wrong_kernels>
    PLAIN_FUZZER=$<TARGET_FILE:plain_fuzzer>
    WITHOUT_LIBFUZZER=$<TARGET_FILE:cli_without_libfuzzer>)
endforeach()
