# libFuzzer, and the targets that link it.

option(TENSORCHECK_FUZZ "Link libFuzzer, if it is there" ON)
option(TENSORCHECK_INSTRUMENT "Build the bundled kernels with coverage and ASan" OFF)

if(TENSORCHECK_FUZZ)
  # It is a plain C++ library, which g++ links as well as Clang does.
  file(GLOB runtime_folders /usr/lib/llvm-*/lib/clang/*/lib/linux /usr/lib*/clang/*/lib/*)
  list(SORT runtime_folders COMPARE NATURAL ORDER DESCENDING)
  if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-resource-dir
      OUTPUT_VARIABLE resources OUTPUT_STRIP_TRAILING_WHITESPACE)
    file(GLOB own_folders ${resources}/lib/linux ${resources}/lib/${CMAKE_SYSTEM_PROCESSOR}-*)
    list(PREPEND runtime_folders ${own_folders})
  endif()
  foreach(library fuzzer fuzzer_no_main)
    string(TOUPPER TENSORCHECK_LIB${library} variable)
    find_library(${variable}
      NAMES libclang_rt.${library}-${CMAKE_SYSTEM_PROCESSOR}.a libclang_rt.${library}.a
      NAMES_PER_DIR HINTS ${runtime_folders})
  endforeach()
  # Before LLVM 12 it had no driver to call. One may also be for another processor or C++ library.
  if(TENSORCHECK_LIBFUZZER AND TENSORCHECK_LIBFUZZER_NO_MAIN
      AND NOT TENSORCHECK_WORKING_LIBFUZZER STREQUAL TENSORCHECK_LIBFUZZER_NO_MAIN)
    set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/libfuzzer_probe.cc)
    file(WRITE ${probe} [[
      extern "C" int LLVMFuzzerRunDriver(int*, char***, void*);
      int main(int count, char** words) { return LLVMFuzzerRunDriver(&count, &words, nullptr); }
    ]])
    try_compile(TENSORCHECK_LIBFUZZER_LINKS ${PROJECT_BINARY_DIR} ${probe}
      LINK_LIBRARIES ${TENSORCHECK_LIBFUZZER_NO_MAIN} -pthread)
    if(TENSORCHECK_LIBFUZZER_LINKS)
      set(TENSORCHECK_WORKING_LIBFUZZER ${TENSORCHECK_LIBFUZZER_NO_MAIN} CACHE INTERNAL "")
    endif()
  endif()
  if(TENSORCHECK_LIBFUZZER AND TENSORCHECK_WORKING_LIBFUZZER STREQUAL TENSORCHECK_LIBFUZZER_NO_MAIN)
    set(has_libfuzzer ON)
  else()
    _tensorcheck_leave_out("campaigns" "there is no libFuzzer that links, of LLVM 12 or later (libclang-rt-dev)")
    # So that the next configure looks again.
    unset(TENSORCHECK_LIBFUZZER CACHE)
    unset(TENSORCHECK_LIBFUZZER_NO_MAIN CACHE)
  endif()
endif()

# Has the compiler's calls go to fuzz/search/trace.cc. libFuzzer and the sanitizers
# define the same names, and --defsym is what overrides them without a clash.
function(_tensorcheck_take_hooks target)
  foreach(hook ${ARGN})
    target_link_options(${target} INTERFACE
      LINKER:--undefined=tensorcheck_cov_${hook},--defsym=__sanitizer_cov_${hook}=tensorcheck_cov_${hook})
  endforeach()
endfunction()

add_library(tensorcheck_tracing INTERFACE)
target_link_libraries(tensorcheck_tracing INTERFACE tensorcheck_commands -pthread)
_tensorcheck_take_hooks(tensorcheck_tracing trace_pc trace_switch trace_cmpf trace_cmpd)
foreach(bytes 1 2 4 8)
  _tensorcheck_take_hooks(tensorcheck_tracing trace_cmp${bytes} trace_const_cmp${bytes})
endforeach()

# What a program needs for `fuzz`. A plain libFuzzer program is different: it
# leaves Clang's counters to libFuzzer, whose flags report on them.
add_library(tensorcheck_campaigns INTERFACE)
target_link_libraries(tensorcheck_campaigns INTERFACE tensorcheck_tracing)
_tensorcheck_take_hooks(tensorcheck_campaigns 8bit_counters_init pcs_init)
if(has_libfuzzer)
  target_link_libraries(tensorcheck_campaigns INTERFACE
    $<BUILD_INTERFACE:${TENSORCHECK_LIBFUZZER_NO_MAIN}>
    $<INSTALL_INTERFACE:$<INSTALL_PREFIX>/${CMAKE_INSTALL_LIBDIR}/tensorcheck/libfuzzer_no_main.a>)
  target_link_options(tensorcheck_campaigns INTERFACE
    LINKER:--undefined=LLVMFuzzerRunDriver)
endif()

add_library(tensorcheck_fuzzer_entry STATIC adapters/fuzzer.cc)
add_library(tensorcheck::fuzzer_entry ALIAS tensorcheck_fuzzer_entry)
if(has_libfuzzer)
  set_target_properties(tensorcheck_fuzzer_entry PROPERTIES TENSORCHECK_LIBFUZZER ${TENSORCHECK_LIBFUZZER})
endif()
target_link_libraries(tensorcheck_fuzzer_entry PUBLIC tensorcheck_tracing PRIVATE ${internal})
target_link_options(tensorcheck_fuzzer_entry INTERFACE LINKER:--undefined=LLVMFuzzerTestOneInput)

# OSS-Fuzz gives its flags to every target, and our own code must guide nothing.
foreach(target tensorcheck tensorcheck_commands tensorcheck_fuzzer_entry)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=fuzzer-no-link>)
endforeach()

# For the `fuzz` preset. The engine is left as it is: under ASan it would take
# most of a campaign's time.
function(_tensorcheck_instrument_if_asked target)
  if(TENSORCHECK_INSTRUMENT)
    tensorcheck_instrument(${target})
    target_compile_options(${target} PRIVATE -fsanitize=address -g1)
  endif()
endfunction()
if(TENSORCHECK_INSTRUMENT)
  target_link_options(tensorcheck INTERFACE -fsanitize=address)
endif()
