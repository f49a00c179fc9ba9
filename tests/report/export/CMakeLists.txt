add_library(awkward_ops MODULE awkward_ops.cc)
target_compile_features(awkward_ops PRIVATE cxx_std_20)
target_compile_options(awkward_ops PRIVATE -O0)
target_link_libraries(awkward_ops PRIVATE tensorcheck::plugin)

foreach(name cpp python)
  add_python_test(report.export.${name} cli TEST_PLUGIN=$<TARGET_FILE:awkward_ops> CXX=${CMAKE_CXX_COMPILER})
endforeach()
