# Most of a file's compile time goes on headers and their templates, so the files
# of a folder are compiled as one unit, and so are these groups of folders. The
# files of a unit must not share a local name.
set(groups generators checks language layers arrays runs commands)
set(generators_folders "tensor.*|gen.*")
set(checks_folders "oracle(/(bounds|eval|numbers))?|kernel|props")
set(language_folders "oracle/(expr|grad)|ops/(core|space|judging|common)")
set(layers_folders "ops/(nn|serving|linalg)")
set(arrays_folders "ops/(elementwise|reduce|array)")
set(runs_folders "base|corpus|worker|shrink|run.*|report.*")
set(commands_folders "cli|fuzz.*")
option(TENSORCHECK_SMALL_UNITS "Compile each folder alone: slower from scratch, quicker after an edit" OFF)
if(TENSORCHECK_SMALL_UNITS)
  set(groups "")
endif()

# These take long by themselves, or have flags of their own. The linker takes
# a whole unit for one symbol, so those that define libFuzzer's hooks are here too.
set(compiled_alone
  "/(tier_[a-z_]+|oracle/numbers/gemm|oracle/special/[a-z_]+|cli/flags|fuzz/search/(libfuzzer|trace))\\.cc$")

# These folders take little of a run's time. At -O1 they compile in
# about two thirds of the time.
set(seldom_hot "^(base|cli|corpus|fuzz|report.*|run.*|shrink|worker|oracle/(expr|grad)|ops/[a-z]+)$")

# _tensorcheck_add_folders(TARGET [PATTERN GLOB] FOLDERS FOLDER...)
# Adds their sources, subfolders included.
function(_tensorcheck_add_folders target)
  cmake_parse_arguments(given "" PATTERN FOLDERS ${ARGN})
  if(NOT given_PATTERN)
    set(given_PATTERN *.cc)
  endif()
  list(TRANSFORM given_FOLDERS APPEND /${given_PATTERN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${given_FOLDERS})
  list(FILTER sources EXCLUDE REGEX "(/main|_simd)\\.cc$")
  foreach(source IN LISTS sources)
    if(source MATCHES ${compiled_alone})
      target_sources(${target} PRIVATE ${source})
      continue()
    endif()
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} name)
    foreach(group IN LISTS groups)
      if(folder MATCHES "^(${${group}_folders})$")
        set(name ${group})
      endif()
    endforeach()
    list(APPEND names ${name})
    set(folder_of_${name} ${folder})
    string(APPEND text_of_${name} "#include \"${source}\"\n")
  endforeach()
  list(REMOVE_DUPLICATES names)
  foreach(name IN LISTS names)
    set(unit ${CMAKE_CURRENT_BINARY_DIR}/Unity/${name}.cc)
    file(CONFIGURE OUTPUT ${unit} CONTENT "${text_of_${name}}" @ONLY)
    target_sources(${target} PRIVATE ${unit})
    if(folder_of_${name} MATCHES ${seldom_hot})
      set_source_files_properties(${unit} PROPERTIES COMPILE_OPTIONS $<$<NOT:$<CONFIG:Debug>>:-O1>)
    endif()
  endforeach()
endfunction()
