find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)
include(GoogleTest)

add_executable(unit_tests
  corpus/case_file_test.cc
  corpus/store_test.cc
  fuzz/input_test.cc
  fuzz/schedule_test.cc
  gen/generators_test.cc
  gen/shrink_test.cc
  ops/catalogue_test.cc
  ops/definition_test.cc
  ops/flaws_test.cc
  ops/gradients_test.cc
  ops/reference_test.cc
  ops/space_test.cc
  oracle/judge_test.cc
  oracle/lanes_test.cc
  props/algorithm_test.cc
  props/audit_test.cc
  props/findings_test.cc
  props/properties_test.cc
  props/validation_test.cc
  support/kernels.cc
  support/support.cc
  tensor/contract_test.cc
  tensor/elements_test.cc
  tensor/geometry_test.cc)
# The time goes on compiling these, and on running the engine.
target_compile_options(unit_tests PRIVATE -O0)
target_compile_definitions(unit_tests PRIVATE
  REFERENCE_VALUES="${CMAKE_CURRENT_SOURCE_DIR}/ops/reference_values")
target_link_libraries(unit_tests PRIVATE
  tensorcheck_commands tensorcheck_internal tensorcheck::rapidcheck GTest::gtest_main)
# There are thousands of these, and a process for each would double their time.
set(of_every_op "*/EveryOp.*:*/EveryGradient.*:*/FlawsOfEveryOp.*")
foreach(shard RANGE 6)
  add_test(NAME unit.every_op.${shard} COMMAND unit_tests --gtest_brief=1 --gtest_filter=${of_every_op})
  set_tests_properties(unit.every_op.${shard} PROPERTIES LABELS unit TIMEOUT 300
    ENVIRONMENT "GTEST_TOTAL_SHARDS=7;GTEST_SHARD_INDEX=${shard}")
endforeach()
gtest_discover_tests(unit_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST TEST_FILTER -${of_every_op}
  PROPERTIES LABELS unit TIMEOUT 300)

add_library(test_plugin MODULE cli/plugin.c)
add_library(test_foreign_library MODULE cli/foreign_library.c)
target_link_libraries(test_plugin PRIVATE tensorcheck::plugin)
add_library(test_validating_plugin MODULE cli/validating_plugin.c)
target_link_libraries(test_validating_plugin PRIVATE tensorcheck::plugin)

# Its tests fail on purpose, so only adapters/gtest_test.py runs it.
add_executable(wrong_kernels adapters/wrong_kernels.cc)
target_compile_options(wrong_kernels PRIVATE -O0)
target_link_libraries(wrong_kernels PRIVATE tensorcheck::gtest GTest::gtest_main)

function(add_python_test name label)
  string(REPLACE "." "/" script ${name})
  add_test(NAME ${name}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${script}_test.py)
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 300 ENVIRONMENT "${ARGN}")
endfunction()

foreach(name bad_input commands replay work_limits)
  add_python_test(cli.${name} cli
    TENSORCHECK=$<TARGET_FILE:tensorcheck_cli>
    TEST_PLUGIN=$<TARGET_FILE:test_plugin>
    FOREIGN_LIBRARY=$<TARGET_FILE:test_foreign_library>)
endforeach()
add_python_test(cli.own_ops examples
  TENSORCHECK=$<TARGET_FILE:tensorcheck_cli>
  TEST_PLUGIN=$<TARGET_FILE:test_plugin>
  SWIGLU_PLUGIN=$<TARGET_FILE:swiglu_plugin>)
add_python_test(cli.audit audit
  TENSORCHECK=$<TARGET_FILE:tensorcheck_cli>
  TEST_PLUGIN=$<TARGET_FILE:test_plugin>)
set_tests_properties(cli.audit PROPERTIES TIMEOUT 900 PROCESSORS 2)
add_test(NAME docs.ops COMMAND Python3::Interpreter -B
  ${PROJECT_SOURCE_DIR}/scripts/ops_page.py --check $<TARGET_FILE:tensorcheck_cli>)
set_tests_properties(docs.ops PROPERTIES LABELS cli)
add_python_test(cli.invalid cli
  TENSORCHECK=$<TARGET_FILE:tensorcheck_cli> TEST_PLUGIN=$<TARGET_FILE:test_validating_plugin>)
add_python_test(adapters.gtest examples
  WRONG_KERNELS=$<TARGET_FILE:wrong_kernels>
  ADAPTER_KERNELS=$<TARGET_FILE:adapter_kernels>)

set(cli_environment
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/cli:${PROJECT_SOURCE_DIR}/bench/campaigns
  TENSORCHECK=$<TARGET_FILE:tensorcheck_cli>
  TEST_PLUGIN=$<TARGET_FILE:test_plugin>)

find_program(NUMPY_PYTHON python3 HINTS ${PROJECT_BINARY_DIR}/venv/bin NO_CACHE)
add_test(NAME cli.npy COMMAND ${NUMPY_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/cli/npy_test.py)
set_tests_properties(cli.npy PROPERTIES LABELS cli TIMEOUT 300 ENVIRONMENT "${cli_environment}")

add_subdirectory(fuzz)
if(TARGET tensorcheck_python)
  add_subdirectory(python)
endif()
if(TENSORCHECK_INSTALL AND TARGET tensorcheck_eigen)
  foreach(name package fetch)
    add_python_test(install.${name} install BUILD=${PROJECT_BINARY_DIR} CXX=${CMAKE_CXX_COMPILER})
  endforeach()
  set_tests_properties(install.fetch PROPERTIES TIMEOUT 1200 PROCESSORS 2)
endif()
add_subdirectory(docs)
add_subdirectory(parsers)
add_subdirectory(exports)
add_subdirectory(report)
add_subdirectory(teamwork)
add_subdirectory(verdicts)

add_subdirectory(device)
add_python_test(cli.device cli
  TENSORCHECK=$<TARGET_FILE:tensorcheck_cli>
  TEST_PLUGIN=$<TARGET_FILE:test_plugin>
  DEVICE_KERNELS=$<TARGET_FILE:device_kernels>
  MIXED_KERNELS=$<TARGET_FILE:mixed_kernels>
  LD_LIBRARY_PATH=$<TARGET_FILE_DIR:stand_in_driver>)

add_subdirectory(kernel_list)
add_subdirectory(cuda_vendor)
if(TARGET tensorcheck_cuda)
  add_subdirectory(cuda)
endif()
if(TARGET tensorcheck_eigen)
  add_python_test(cli.bundle cli TENSORCHECK=$<TARGET_FILE:tensorcheck_cli>)
endif()
