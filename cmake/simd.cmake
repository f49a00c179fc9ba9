# Only Highway's headers are used, so users' programs link nothing of it.
find_path(HIGHWAY_INCLUDE_DIR hwy/contrib/math/math-inl.h REQUIRED)

# tensor/simd/instruction_sets.h has the same lists. Each set has Highway's name beside it.
set(instruction_sets "")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set(instruction_sets avx2=HWY_AVX2 avx512=HWY_AVX3)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  set(instruction_sets neon=HWY_NEON)
endif()

# _tensorcheck_add_simd(TARGET FOLDER...)
# Compiles the folders' _simd.cc files once for each instruction set.
function(_tensorcheck_add_simd target)
  list(TRANSFORM ARGN APPEND /*_simd.cc OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  list(TRANSFORM sources REPLACE ".+" "#include \"\\0\"\n")
  string(JOIN "" text ${sources})
  foreach(set IN LISTS instruction_sets)
    string(REGEX MATCH "(.+)=(.+)" _ ${set})
    set(unit ${CMAKE_CURRENT_BINARY_DIR}/Unity/${CMAKE_MATCH_1}.cc)
    file(CONFIGURE OUTPUT ${unit} CONTENT "${text}" @ONLY)
    target_sources(${target} PRIVATE ${unit})
    set_source_files_properties(${unit} PROPERTIES SKIP_PRECOMPILE_HEADERS ON
      COMPILE_DEFINITIONS "TC_INSTRUCTION_SET=${CMAKE_MATCH_1};HWY_BASELINE_TARGETS=${CMAKE_MATCH_2}")
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE ${HIGHWAY_INCLUDE_DIR})
endfunction()
