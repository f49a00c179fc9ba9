# Debian's package for CMake also demands OpenCL's headers, which we do not use.
find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl_version.h)
find_library(DNNL_LIBRARY dnnl)
if(DNNL_INCLUDE_DIR)
  file(READ ${DNNL_INCLUDE_DIR}/oneapi/dnnl/dnnl_version.h version)
endif()
# Version 3 has another API.
if(NOT DNNL_LIBRARY OR NOT version MATCHES "VERSION_MAJOR +2\n.*VERSION_MINOR +[67]\n")
  message(STATUS "There is no oneDNN 2.6 or 2.7, so its back end is left out")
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
set_target_properties(tensorcheck_onednn PROPERTIES
  UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0
  PREFIX ""
  OUTPUT_NAME onednn
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/backends"
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
