include(GoogleTest)

set(depth TENSORCHECK_FULL_TESTS=$<BOOL:${TENSORCHECK_FULL_TESTS}>)

# Each folder that mirrors one of the engine's has its unit tests as *_test.cc.
add_executable(unit_tests)
_tensorcheck_add_folders(unit_tests PATTERN *_test.cc
  FOLDERS corpus fuzz gen ops oracle props report run shrink tensor)
_tensorcheck_add_folders(unit_tests FOLDERS support)
# The time goes on compiling these, and on running the engine.
target_compile_options(unit_tests PRIVATE -O0)
target_precompile_headers(unit_tests PRIVATE ${common_headers} <gtest/gtest.h>)
target_compile_definitions(unit_tests PRIVATE
  REFERENCE_VALUES="${CMAKE_CURRENT_SOURCE_DIR}/ops/reference_values"
  ZOO_PLUGIN="$<TARGET_FILE:tensorcheck_zoo>")
add_dependencies(unit_tests tensorcheck_zoo)
target_link_libraries(unit_tests PRIVATE
  tensorcheck_commands tensorcheck_internal tensorcheck::rapidcheck GTest::gtest_main)
# There are thousands of these, and a process for each would double their time.
set(of_every_op "*/EveryOp.*:*/EveryGradient.*:*/ViolationsOfEveryOp.*")
foreach(shard RANGE 6)
  add_test(NAME unit.every_op.${shard} COMMAND unit_tests --gtest_brief=1 --gtest_filter=${of_every_op})
  set_tests_properties(unit.every_op.${shard} PROPERTIES LABELS unit TIMEOUT 300
    ENVIRONMENT "GTEST_TOTAL_SHARDS=7;GTEST_SHARD_INDEX=${shard};${depth}")
endforeach()
gtest_discover_tests(unit_tests NO_PRETTY_VALUES DISCOVERY_MODE PRE_TEST TEST_FILTER -${of_every_op}
  PROPERTIES LABELS unit TIMEOUT 300)

foreach(plugin cli/plugin cli/foreign_library cli/validating_plugin support/one_kernel support/named_kernel)
  cmake_path(GET plugin FILENAME name)
  add_library(test_${name} MODULE ${plugin}.c)
  target_link_libraries(test_${name} PRIVATE tensorcheck::plugin m)
endforeach()
target_compile_definitions(test_one_kernel PRIVATE _GNU_SOURCE)

# Its tests fail on purpose, so only adapters/gtest_test.py runs it.
add_executable(wrong_kernels adapters/wrong_kernels.cc)
target_compile_options(wrong_kernels PRIVATE -O0)
target_link_libraries(wrong_kernels PRIVATE tensorcheck::gtest GTest::gtest_main)

# It has NumPy.
find_program(TEST_PYTHON python3 HINTS ${PROJECT_BINARY_DIR}/venv/bin NO_CACHE)
set(cli_environment
  ${depth}
  HAS_LIBFUZZER=$<BOOL:${has_libfuzzer}>
  PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support:${PROJECT_SOURCE_DIR}/bench/campaigns
  TENSORCHECK=$<TARGET_FILE:tensorcheck_cli>
  TEST_PLUGIN=$<TARGET_FILE:test_plugin>)

# The test a.b runs a/b_test.py, with any further arguments in its environment.
function(add_python_test name label)
  string(REPLACE "." "/" script ${name})
  add_test(NAME ${name} COMMAND ${TEST_PYTHON} -B ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${script}_test.py)
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 300
    ENVIRONMENT "${cli_environment};${ARGN}")
endfunction()

execute_process(COMMAND ${TEST_PYTHON} -c "import numpy" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
if(status EQUAL 0)
  add_python_test(corpus.npy cli)
else()
  _tensorcheck_leave_out("the test of .npy files" "${TEST_PYTHON} has no NumPy")
endif()
foreach(name cli.bad_input cli.commands cli.replay cli.work_limits)
  add_python_test(${name} cli FOREIGN_LIBRARY=$<TARGET_FILE:test_foreign_library>)
endforeach()
add_python_test(cli.own_ops examples SWIGLU_PLUGIN=$<TARGET_FILE:swiglu_plugin>)
add_python_test(cli.invalid cli TEST_PLUGIN=$<TARGET_FILE:test_validating_plugin>)
foreach(name kernel.traps worker.unsteady run.inconclusive run.marks run.saved_cases)
  add_python_test(${name} cli TEST_PLUGIN=$<TARGET_FILE:test_one_kernel>)
endforeach()
foreach(name run.corpus_commands report.junit scripts.slurm)
  add_python_test(${name} cli
    VALIDATING_PLUGIN=$<TARGET_FILE:test_validating_plugin>
    NAMED_PLUGIN=$<TARGET_FILE:test_named_kernel>)
endforeach()
add_library(amend_plugin MODULE run/amend_plugin.cc)
target_link_libraries(amend_plugin PRIVATE tensorcheck::plugin)
add_python_test(run.amend cli TEST_PLUGIN=$<TARGET_FILE:amend_plugin>)
add_python_test(run.sizes cli
  TEST_PLUGIN=$<TARGET_FILE:test_one_kernel> LARGE_ZOO=$<TARGET_FILE:tensorcheck_large_zoo>)
add_python_test(scripts.floors cli)
add_python_test(scripts.left_out install CMAKE=${CMAKE_COMMAND} CXX=${CMAKE_CXX_COMPILER})
add_python_test(props.catalogue_audit audit)
# The limit is for the sanitizers' build.
set_tests_properties(props.catalogue_audit PROPERTIES TIMEOUT 3600 PROCESSORS 2)
add_test(NAME docs.ops COMMAND Python3::Interpreter -B
  ${PROJECT_SOURCE_DIR}/scripts/ops_page.py --check $<TARGET_FILE:tensorcheck_cli>)
set_tests_properties(docs.ops PROPERTIES LABELS cli)
add_python_test(adapters.gtest examples
  WRONG_KERNELS=$<TARGET_FILE:wrong_kernels>
  ADAPTER_KERNELS=$<TARGET_FILE:adapter_kernels>)
foreach(name device device_trouble own_device)
  add_python_test(kernel.${name} cli
    DEVICE_KERNELS=$<TARGET_FILE:device_kernels>
    MIXED_KERNELS=$<TARGET_FILE:mixed_kernels>
    TROUBLED_KERNELS=$<TARGET_FILE:troubled_kernels>
    OWN_DEVICE_KERNELS=$<TARGET_FILE:own_device>
    HAS_CUDA=$<TARGET_EXISTS:tensorcheck_cuda>
    LD_LIBRARY_PATH=$<TARGET_FILE_DIR:stand_in_driver>)
endforeach()

foreach(folder algebra docs fuzz kernel/device kernel/kernel_list parsers report cuda_vendor)
  add_subdirectory(${folder})
endforeach()
if(TARGET tensorcheck_python)
  add_subdirectory(python)
endif()
if(TARGET tensorcheck_cuda)
  add_subdirectory(cuda)
endif()
if(TARGET tensorcheck_opencl)
  add_subdirectory(opencl)
endif()
if(TARGET tensorcheck_eigen)
  add_python_test(scripts.bundle cli)
endif()
if(TENSORCHECK_INSTALL AND TARGET tensorcheck_eigen)
  foreach(name package fetch)
    add_python_test(install.${name} install BUILD=${PROJECT_BINARY_DIR} CXX=${CMAKE_CXX_COMPILER})
  endforeach()
  set_tests_properties(install.fetch PROPERTIES TIMEOUT 1200 PROCESSORS 2)
endif()
