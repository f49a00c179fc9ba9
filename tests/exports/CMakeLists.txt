add_library(awkward_ops MODULE awkward_ops.cc)
target_compile_features(awkward_ops PRIVATE cxx_std_20)
target_compile_options(awkward_ops PRIVATE -O0)
target_link_libraries(awkward_ops PRIVATE tensorcheck::plugin)

set(environment
  TENSORCHECK=$<TARGET_FILE:tensorcheck_cli>
  TEST_PLUGIN=$<TARGET_FILE:awkward_ops>
  PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli
  CXX=${CMAKE_CXX_COMPILER})
foreach(name cpp python)
  add_test(NAME exports.${name}
    COMMAND ${NUMPY_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(exports.${name} PROPERTIES
    LABELS cli TIMEOUT 300 ENVIRONMENT "${environment}")
endforeach()
