# Debian's package for CMake also demands OpenCL's headers, which we do not use.
find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl_version.h)
find_library(DNNL_LIBRARY dnnl)
set(version 0)
if(DNNL_LIBRARY AND EXISTS ${DNNL_INCLUDE_DIR}/oneapi/dnnl/dnnl_version.h)
  file(READ ${DNNL_INCLUDE_DIR}/oneapi/dnnl/dnnl_version.h header)
  if(header MATCHES "VERSION_MAJOR +([0-9]+)\n.*VERSION_MINOR +([0-9]+)\n")
    set(version ${CMAKE_MATCH_1}.${CMAKE_MATCH_2})
  endif()
endif()
if(version VERSION_LESS 2.6 OR version VERSION_GREATER_EQUAL 4)
  _tensorcheck_leave_out("the oneDNN back end" "there is no oneDNN from 2.6 to 3.x")
  # So that the next configure looks again.
  unset(DNNL_INCLUDE_DIR CACHE)
  unset(DNNL_LIBRARY CACHE)
  return()
endif()

add_library(tensorcheck_onednn MODULE
  catalog.cc
  convolution.cc
  eltwise.cc
  normalization.cc
  plugin.cc
  pooling.cc
  primitive.cc
  product.cc
  recurrent.cc
  reduction.cc
  resampling.cc
  softmax.cc
  tensor.cc)
target_include_directories(tensorcheck_onednn PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}/../..")
target_include_directories(tensorcheck_onednn SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
target_link_libraries(tensorcheck_onednn PRIVATE tensorcheck::plugin ${DNNL_LIBRARY})
# The work is all the library's, so more would only lengthen the build.
target_compile_options(tensorcheck_onednn PRIVATE -O1)
set(known_faults onednn)
if(version VERSION_GREATER_EQUAL 3)
  set(known_faults onednn3)
endif()
set_target_properties(tensorcheck_onednn PROPERTIES
  KNOWN_FAULTS ${PROJECT_SOURCE_DIR}/corpus/cases/${known_faults}
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0
  PREFIX ""
  OUTPUT_NAME onednn
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/backends"
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)

# Other releases may lack this fault.
if(TENSORCHECK_BUILD_TESTS AND version VERSION_EQUAL 3.13)
  add_executable(onednn_resampling_fault faults/resampling.c)
  target_include_directories(onednn_resampling_fault SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
  target_link_libraries(onednn_resampling_fault PRIVATE ${DNNL_LIBRARY})
  add_test(NAME onednn.resampling_fault COMMAND onednn_resampling_fault)
  set_tests_properties(onednn.resampling_fault PROPERTIES
    LABELS onednn SKIP_RETURN_CODE 77 ENVIRONMENT ONEDNN_MAX_CPU_ISA=AVX2)
endif()
