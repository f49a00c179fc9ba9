# Finds a clang with libFuzzer, sets PARSERS_CLANG_WORKS, and defines
# instrument() and add_parser_fuzzer().

set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)

find_program(PARSERS_CLANG NAMES clang++-19 clang++-18 clang++)
if(CMAKE_CROSSCOMPILING OR CMAKE_CXX_FLAGS MATCHES "-fsanitize|-flto|-stdlib|--coverage")
  _tensorcheck_leave_out("the parsers' fuzzers" "clang may not link an engine built with these flags")
  set(PARSERS_CLANG_WORKS OFF)
  return()
endif()
# Only success is cached, so that installing what was missing is enough.
if(PARSERS_CLANG AND NOT PARSERS_CLANG_PROBED STREQUAL PARSERS_CLANG)
  set(probe ${CMAKE_CURRENT_BINARY_DIR}/probe.cc)
  # Older clangs lack parts of C++20 that we use.
  file(WRITE ${probe} [[
    #include <span>
    static_assert(__clang_major__ >= 16);
    extern "C" int LLVMFuzzerTestOneInput(const char*, std::size_t) { return 0; }
  ]])
  execute_process(COMMAND ${PARSERS_CLANG} -std=c++20 ${sanitizers} ${probe} -o ${probe}.out
    RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(status EQUAL 0)
    set(PARSERS_CLANG_PROBED ${PARSERS_CLANG} CACHE INTERNAL "")
  endif()
endif()
if(NOT PARSERS_CLANG OR NOT PARSERS_CLANG_PROBED STREQUAL PARSERS_CLANG)
  _tensorcheck_leave_out("the parsers' fuzzers" "they need Clang 16 or later, with its libFuzzer")
  # Look again next time, unless it was set to OFF.
  if(PARSERS_CLANG)
    unset(PARSERS_CLANG CACHE)
  endif()
  set(PARSERS_CLANG_WORKS OFF)
  return()
endif()
set(PARSERS_CLANG_WORKS ON)

# In this folder clang links too, since it knows where its runtimes are.
set(CMAKE_CXX_LINK_EXECUTABLE
  "\"${PARSERS_CLANG}\" <LINK_FLAGS> <OBJECTS> -o <TARGET> <LINK_LIBRARIES>")

# Optimising would double the time to build. Tracing comparisons would take a
# third of the time to run, and is of no use for numbers that are spelt as text.
function(compile_with_clang source object)
  set(includes $<TARGET_PROPERTY:tensorcheck,INCLUDE_DIRECTORIES>)
  add_custom_command(OUTPUT ${object}
    COMMAND ${CMAKE_CXX_COMPILER_LAUNCHER} ${PARSERS_CLANG} -std=c++20 -O0 -gline-tables-only
            -ffp-contract=off -D_GLIBCXX_ASSERTIONS ${sanitizers} ${warnings}
            -fno-sanitize-coverage=trace-cmp
            "-I$<JOIN:${includes},;-I>" -MD -MF ${object}.d -c ${source} -o ${object}
    DEPENDS ${source}
    DEPFILE ${object}.d
    COMMAND_EXPAND_LISTS VERBATIM)
endfunction()

add_custom_target(parser_fuzzers)

# instrument(UNIT GLOB...) gives later fuzzers those of the engine's sources.
# They are joined into one unit, so they must not share a local name.
function(instrument unit)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX ${compiled_alone})
  list(TRANSFORM sources REPLACE ".+" "#include \"\\0\"\n")
  string(JOIN "" text ${sources})
  set(joined ${CMAKE_CURRENT_BINARY_DIR}/${unit}.cc)
  file(CONFIGURE OUTPUT ${joined} CONTENT "${text}" @ONLY)
  compile_with_clang(${joined} ${joined}.o)
  # One target owns the command, or make would run it for each fuzzer at once.
  add_custom_target(instrumented_${unit} DEPENDS ${joined}.o)
  set(units ${units} ${unit} PARENT_SCOPE)
endfunction()

# add_parser_fuzzer(NAME RUNS) builds NAME_fuzzer.cc, and tests it on that many
# inputs. It starts from NAME_seeds/ and NAME.dict, if they exist.
function(add_parser_fuzzer name runs)
  set(fuzzer ${name}_fuzzer)
  set(objects ${fuzzer} ${units})
  list(TRANSFORM objects REPLACE ".+" "${CMAKE_CURRENT_BINARY_DIR}/\\0.cc.o")
  list(GET objects 0 own)
  compile_with_clang(${CMAKE_CURRENT_SOURCE_DIR}/${fuzzer}.cc ${own})
  add_executable(${fuzzer} ${objects})
  set_target_properties(${fuzzer} PROPERTIES LINKER_LANGUAGE CXX)
  # The engine's units hold those sources too, and the first definition is taken.
  target_link_options(${fuzzer} PRIVATE ${sanitizers} LINKER:--allow-multiple-definition)
  target_link_libraries(${fuzzer} PRIVATE tensorcheck_internal)
  foreach(unit IN LISTS units)
    add_dependencies(${fuzzer} instrumented_${unit})
  endforeach()
  add_dependencies(parser_fuzzers ${fuzzer})
  add_test(NAME parsers.${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE:${fuzzer}> -seed=1 -runs=${runs})
  set_tests_properties(parsers.${name} PROPERTIES LABELS parsers TIMEOUT 300)
endfunction()
