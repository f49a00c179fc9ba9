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
instrument(fuzzer_inputs fuzz/search/input.cc fuzz/search/mutations.cc)
instrument(checks ops/core/registry.cc ops/core/op.cc ops/space/space.cc ops/space/space_contract.cc ops/core/validate.cc)
instrument(shape_rules ops/linalg/contractions.cc ops/core/parts.cc ops/core/gradients.cc ops/array/indexing.cc
  ops/array/movement.cc ops/nn/normalization.cc ops/*convolutions.cc)
instrument(other_ops ops/elementwise/binary.cc ops/definition*.cc ops/core/dims.cc
  ops/reduce/ordering.cc ops/reduce/reductions.cc ops/elementwise/unary.cc)
instrument(array_ops ops/common/arrays.cc ops/array/blocks.cc ops/reduce/counting.cc ops/array/creation.cc ops/array/diagonals.cc
  ops/array/joining.cc ops/array/reshaping.cc ops/reduce/segments.cc ops/array/shapes.cc ops/array/slicing.cc ops/array/stitch.cc)

add_parser_fuzzer(case_file 5000)
add_parser_fuzzer(choices 2000)
add_parser_fuzzer(contract 5000)
add_parser_fuzzer(npy 20000)
