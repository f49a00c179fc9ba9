add_subdirectory(zoo)

add_library(tensorcheck_needles MODULE needles/needles.cc zoo/entry.cc)
target_include_directories(tensorcheck_needles PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tensorcheck_needles PRIVATE tensorcheck::plugin)
set_target_properties(tensorcheck_needles PROPERTIES PREFIX "" OUTPUT_NAME needles)
tensorcheck_instrument(tensorcheck_needles)
_tensorcheck_instrument_if_asked(tensorcheck_needles)

add_executable(tensorcheck_throughput throughput.cc)
set_target_properties(tensorcheck_throughput PROPERTIES OUTPUT_NAME throughput)
target_link_libraries(tensorcheck_throughput PRIVATE tensorcheck_internal)

add_library(spoiler MODULE marks/spoiler.cc)
target_link_libraries(spoiler PRIVATE tensorcheck_internal)
set_target_properties(spoiler PROPERTIES PREFIX "")

function(add_marks_test backend)
  if(TENSORCHECK_FULL_TESTS)
    set(depth --seeds 1 2 3)
  else()
    list(TRANSFORM ARGN PREPEND ${backend}.)
    set(depth --seeds 1 --only zeroed doubled --kernels ${ARGN})
  endif()
  add_test(NAME ${backend}.marks COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/marks/check.py
    ${backend} $<TARGET_PROPERTY:tensorcheck_${backend},KNOWN_FAULTS> --build ${PROJECT_BINARY_DIR} ${depth}
    --cases=200 --max-elements=2048)
  set_tests_properties(${backend}.marks PROPERTIES LABELS ${backend} PROCESSORS 2 TIMEOUT 3600
    ENVIRONMENT ONEDNN_MAX_CPU_ISA=AVX2)
endfunction()
if(TARGET tensorcheck_eigen)
  add_marks_test(eigen argmax exp log sqrt)
endif()
if(TARGET tensorcheck_onednn)
  add_marks_test(onednn elu max)
endif()

# scripts/bench builds these.
add_library(libm_exp MODULE EXCLUDE_FROM_ALL libm_exp.c)
target_link_libraries(libm_exp PRIVATE tensorcheck::plugin m)
set_target_properties(libm_exp PROPERTIES PREFIX "")
find_library(OPENBLAS_LIBRARY openblas)
if(OPENBLAS_LIBRARY)
  add_library(openblas_sgemm MODULE EXCLUDE_FROM_ALL openblas_sgemm.c)
  target_link_libraries(openblas_sgemm PRIVATE tensorcheck::plugin ${OPENBLAS_LIBRARY})
  set_target_properties(openblas_sgemm PROPERTIES PREFIX "")
endif()
add_executable(check_cost EXCLUDE_FROM_ALL check_cost.cc)
target_link_libraries(check_cost PRIVATE tensorcheck_internal)

if(NOT TENSORCHECK_FULL_TESTS)
  set(zoo_depth --cases=300 --timeout=1)
endif()
add_test(NAME zoo.score
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/score-zoo --build ${PROJECT_BINARY_DIR} ${zoo_depth} 1)
set_tests_properties(zoo.score PROPERTIES LABELS zoo PROCESSORS 2 TIMEOUT 3600)

if(TENSORCHECK_FULL_TESTS)
  add_test(NAME zoo.large
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/score-zoo --build ${PROJECT_BINARY_DIR} --large --large-time=30 1)
  set_tests_properties(zoo.large PROPERTIES LABELS zoo PROCESSORS 2 TIMEOUT 3600)
endif()

add_executable(gradient_cost gradient_cost.cc)
target_link_libraries(gradient_cost PRIVATE tensorcheck_internal)

if(TARGET tensorcheck_opencl)
  add_subdirectory(opencl_zoo)
endif()
if(has_cuda)
  add_subdirectory(cuda_zoo)
endif()
if(TARGET tensorcheck_cuda)
  add_executable(gpu_coverage gpu_coverage.cc)
  target_compile_options(gpu_coverage PRIVATE -O0)
  target_link_libraries(gpu_coverage PRIVATE tensorcheck::plugin nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
  add_test(NAME gpu.check
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/gpu-check --build ${PROJECT_BINARY_DIR} ${PROJECT_BINARY_DIR})
  set_tests_properties(gpu.check PROPERTIES LABELS gpu SKIP_RETURN_CODE 77 RUN_SERIAL ON TIMEOUT 600)
endif()
