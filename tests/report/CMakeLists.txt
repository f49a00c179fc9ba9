add_library(report_plugin MODULE plugin.cc)
target_compile_options(report_plugin PRIVATE -O1)
target_link_libraries(report_plugin PRIVATE tensorcheck::plugin)

foreach(name explain exhaustive html)
  add_python_test(report.${name} cli TEST_PLUGIN=$<TARGET_FILE:report_plugin>)
endforeach()

add_subdirectory(export)
