add_library(teamwork_plugin MODULE plugin.c)
target_link_libraries(teamwork_plugin PRIVATE tensorcheck::plugin)

foreach(name corpus junit slurm)
  add_python_test(teamwork.${name} cli ${cli_environment}
    VALIDATING_PLUGIN=$<TARGET_FILE:test_validating_plugin>
    NAMED_PLUGIN=$<TARGET_FILE:teamwork_plugin>)
endforeach()
