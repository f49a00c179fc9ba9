include(CMakeFindDependencyMacro)
if(NOT TARGET dlpack::dlpack)
  find_dependency(dlpack)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/tensorcheck-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/functions.cmake)

if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/../../tensorcheck/libfuzzer.a)
  set_target_properties(tensorcheck::fuzzer_entry PROPERTIES
    TENSORCHECK_LIBFUZZER ${CMAKE_CURRENT_LIST_DIR}/../../tensorcheck/libfuzzer.a)
endif()
cmake_language(DEFER CALL _tensorcheck_find_frameworks)
