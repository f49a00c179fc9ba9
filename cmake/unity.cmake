# Most of a file's compile time goes on headers, so the files of a folder are
# compiled as one unit. They must therefore not share a local name.

# These take long by themselves, or have flags of their own. The linker takes
# a whole unit for one symbol, so those that define libFuzzer's hooks are here too.
set(compiled_alone "/(tier_[a-z_]+|oracle/special/[a-z_]+|cli/(flags|check)|fuzz/search/(libfuzzer|trace))\\.cc$")

# _tensorcheck_add_folders(TARGET [PATTERN GLOB] FOLDERS FOLDER...)
# Adds their sources, subfolders included.
function(_tensorcheck_add_folders target)
  cmake_parse_arguments(given "" PATTERN FOLDERS ${ARGN})
  if(NOT given_PATTERN)
    set(given_PATTERN *.cc)
  endif()
  list(TRANSFORM given_FOLDERS APPEND /${given_PATTERN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${given_FOLDERS})
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  list(FILTER sources EXCLUDE REGEX ${compiled_alone})
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} unit)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
endfunction()
