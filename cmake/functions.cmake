# What a user's project gets, whether it finds the package or adds the directory.

# tensorcheck_instrument(TARGET...)
function(tensorcheck_instrument)
  foreach(target ${ARGN})
    foreach(language C CXX)
      target_compile_options(${target} PRIVATE
        $<$<COMPILE_LANG_AND_ID:${language},Clang>:-fsanitize=fuzzer-no-link>
        $<$<COMPILE_LANG_AND_ID:${language},GNU>:-fsanitize-coverage=trace-pc$<COMMA>trace-cmp>)
    endforeach()
  endforeach()
endfunction()

# tensorcheck_add_fuzzer(NAME SOURCE...)
function(tensorcheck_add_fuzzer name)
  get_target_property(engine tensorcheck::fuzzer_entry TENSORCHECK_LIBFUZZER)
  if(DEFINED ENV{LIB_FUZZING_ENGINE})
    separate_arguments(engine UNIX_COMMAND $ENV{LIB_FUZZING_ENGINE})
  elseif(NOT engine)
    message(WARNING "${name} is left out, since tensorcheck found no libFuzzer. It comes with "
                    "Clang's run-time libraries: on Debian, libclang-rt-dev.")
    return()
  endif()
  add_executable(${name} ${ARGN})
  tensorcheck_instrument(${name})
  target_link_libraries(${name} PRIVATE
    $<$<TARGET_EXISTS:GTest::gtest>:tensorcheck::gtest> tensorcheck::fuzzer_entry ${engine})
endfunction()

# This is called last, since the project may bring its own versions.
macro(_tensorcheck_find_frameworks)
  if(NOT TARGET GTest::gtest)
    find_package(GTest QUIET)
  endif()
  if(NOT TARGET rapidcheck)
    find_package(rapidcheck QUIET)
  endif()
endmacro()
