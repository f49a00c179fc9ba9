# libFuzzer targets for our own parsers. Whatever the project's compiler is,
# clang builds them, and with them the sources that they are to test. Those
# objects come first in the link, and libtensorcheck.a gives only the rest.

# Never built: it puts the targets in compile_commands.json, for clang-tidy.
file(GLOB fuzzer_sources CONFIGURE_DEPENDS *_fuzzer.cc)
add_library(parser_fuzzers_lint OBJECT EXCLUDE_FROM_ALL ${fuzzer_sources})
target_link_libraries(parser_fuzzers_lint PRIVATE tensorcheck_internal)

include(clang.cmake)
if(NOT PARSERS_CLANG_WORKS)
  return()
endif()

instrument(readers base/*.cc tensor/*.cc corpus/*.cc)
instrument(generators gen/*.cc fuzz/search/input.cc fuzz/search/mutations.cc)
instrument(checks ops/core/*.cc ops/space/*.cc ops/formula/*.cc)
if(TENSORCHECK_FULL_TESTS)
  instrument(array_ops ops/array/*.cc ops/elementwise/*.cc ops/reduce/*.cc)
  instrument(layers ops/linalg/*.cc ops/nn/*.cc)
endif()

add_parser_fuzzer(case_file 5000)
add_parser_fuzzer(choices $<IF:$<BOOL:${TENSORCHECK_FULL_TESTS}>,2000,500>)
add_parser_fuzzer(contract 5000)
add_parser_fuzzer(formula 3000)
add_parser_fuzzer(npy 20000)
