# The CUDA back end's own kernels, compiled as plain C++ against emulator.h.
set(backend ${CMAKE_CURRENT_SOURCE_DIR}/../../backends/cuda)
file(GLOB sources CONFIGURE_DEPENDS ${backend}/*.cc ${backend}/*.cu)
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
add_library(cuda_on_host MODULE ${sources})
target_compile_definitions(cuda_on_host PRIVATE TENSORCHECK_CUDA_EMULATED)
target_include_directories(cuda_on_host PRIVATE ../..)
target_include_directories(cuda_on_host SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
target_link_libraries(cuda_on_host PRIVATE tensorcheck::plugin)
# Sanitizers and fortified longjmp take a switch of fibers for a broken stack.
# A misaligned vector must trap, as it does on a GPU.
target_compile_options(cuda_on_host PRIVATE
  -O1 -U_FORTIFY_SOURCE -fno-sanitize=all
  -fsanitize=alignment -fsanitize-undefined-trap-on-error)
set_target_properties(cuda_on_host PROPERTIES
  PREFIX "" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

set(findings ${CMAKE_CURRENT_BINARY_DIR}/findings)
add_test(NAME cuda.clear_findings COMMAND ${CMAKE_COMMAND} -E rm -rf ${findings})
add_test(NAME cuda.on_host
  COMMAND tensorcheck_cli run --backend $<TARGET_FILE:cuda_on_host> --seed 1
          --cases 200 --max-elements 4096 --corpus ${findings})
set_tests_properties(cuda.clear_findings PROPERTIES
  FIXTURES_SETUP no_cuda_findings LABELS cuda)
set_tests_properties(cuda.on_host PROPERTIES
  FIXTURES_REQUIRED no_cuda_findings LABELS cuda TIMEOUT 300)
