add_library(cuda_emulator INTERFACE)
target_include_directories(cuda_emulator INTERFACE ../..)
target_include_directories(cuda_emulator SYSTEM INTERFACE ${CUDAToolkit_INCLUDE_DIRS})
# Sanitizers and fortified longjmp take a switch of fibers for a broken stack.
# A misaligned vector must trap, as it does on a GPU.
target_compile_options(cuda_emulator INTERFACE
  -O1 -U_FORTIFY_SOURCE -fno-sanitize=all
  -fsanitize=alignment -fsanitize-undefined-trap-on-error)

# The CUDA back end's own kernels, compiled as plain C++.
set(backend ${CMAKE_CURRENT_SOURCE_DIR}/../../backends/cuda)
file(GLOB sources CONFIGURE_DEPENDS ${backend}/*.cc ${backend}/*.cu)
set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX)
add_library(cuda_on_host MODULE ${sources})
target_compile_definitions(cuda_on_host PRIVATE TENSORCHECK_CUDA_EMULATED)
target_link_libraries(cuda_on_host PRIVATE cuda_emulator tensorcheck::plugin)
set_target_properties(cuda_on_host PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
  PREFIX "" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)

set(findings ${CMAKE_CURRENT_BINARY_DIR}/findings)
set(run tensorcheck_cli run --backend $<TARGET_FILE:cuda_on_host> --seed 1 --corpus ${findings})
add_test(NAME cuda.clear_findings COMMAND ${CMAKE_COMMAND} -E rm -rf ${findings})
# The globs leave out attention and matmul, whose many barriers are slow to emulate.
add_test(NAME cuda.on_host
  COMMAND ${run} --cases $<IF:$<BOOL:${TENSORCHECK_FULL_TESTS}>,200,100> --max-elements 4096
          --kernel "cuda.[!am]*" --kernel "cuda.a[!t]*" --kernel "cuda.atan*" --kernel "cuda.m[!a]*" --kernel "cuda.max*")
add_test(NAME cuda.on_host.attention
  COMMAND ${run} --cases 100 --max-elements 1024 --op attention)
set_tests_properties(cuda.clear_findings PROPERTIES
  FIXTURES_SETUP no_cuda_findings LABELS cuda)
set_tests_properties(cuda.on_host cuda.on_host.attention PROPERTIES
  FIXTURES_REQUIRED no_cuda_findings LABELS cuda TIMEOUT 300)

add_python_test(cuda.matmul cuda TEST_PLUGIN=$<TARGET_FILE:cuda_on_host>)

add_library(gpu_check_kernels MODULE gpu_check_kernels.cc)
target_compile_options(gpu_check_kernels PRIVATE -O1)
target_link_libraries(gpu_check_kernels PRIVATE tensorcheck::plugin stand_in_driver ${CMAKE_DL_LIBS})
add_python_test(cuda.gpu_check cuda TEST_PLUGIN=$<TARGET_FILE:gpu_check_kernels>
  GPU_COVERAGE=$<TARGET_FILE:gpu_coverage> CUDA_BACKEND=$<TARGET_FILE:tensorcheck_cuda>
  LD_LIBRARY_PATH=$<TARGET_FILE_DIR:stand_in_driver>)

add_executable(cuda_emulator_test emulator_test.cc)
target_link_libraries(cuda_emulator_test PRIVATE cuda_emulator GTest::gtest_main)
add_test(NAME cuda.emulator COMMAND cuda_emulator_test)
set_tests_properties(cuda.emulator PROPERTIES LABELS cuda)

if(TARGET tensorcheck_python)
  add_test(NAME cuda.first_findings COMMAND ${PROJECT_BINARY_DIR}/venv/bin/python3 -m pytest -q
    -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/first_findings_test.py)
  set_tests_properties(cuda.first_findings PROPERTIES LABELS cuda TIMEOUT 300
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONDONTWRITEBYTECODE=1")
endif()
