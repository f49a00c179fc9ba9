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

instrument(readers tensor/*.cc corpus/npy.cc corpus/read.cc corpus/write.cc)
instrument(generators gen/*.cc)
instrument(fuzzer_inputs fuzz/input.cc fuzz/mutations.cc)
instrument(checks ops/catalogue.cc ops/op.cc ops/space.cc ops/space_contract.cc ops/validate.cc)
instrument(shape_rules ops/contractions.cc ops/families.cc ops/gradients.cc ops/indexing.cc
  ops/movement.cc ops/normalization.cc ops/*convolutions.cc)
instrument(other_ops ops/binary.cc ops/definition*.cc ops/dims.cc
  ops/ordering.cc ops/reductions.cc ops/unary.cc)
instrument(array_ops ops/arrays.cc ops/blocks.cc ops/counting.cc ops/creation.cc ops/diagonals.cc
  ops/joining.cc ops/reshaping.cc ops/segments.cc ops/shapes.cc ops/slicing.cc ops/stitch.cc)

add_parser_fuzzer(case_file 5000)
add_parser_fuzzer(choices 2000)
add_parser_fuzzer(contract 5000)
add_parser_fuzzer(npy 20000)
