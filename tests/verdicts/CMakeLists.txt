add_library(verdicts_plugin MODULE plugin.c)
target_link_libraries(verdicts_plugin PRIVATE tensorcheck::plugin m)

foreach(name files inconclusive marks traps unsteady)
  add_python_test(verdicts.${name} cli
    PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/../cli
    TENSORCHECK=$<TARGET_FILE:tensorcheck_cli>
    TEST_PLUGIN=$<TARGET_FILE:verdicts_plugin>)
endforeach()
