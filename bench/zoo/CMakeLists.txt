add_library(tensorcheck_zoo MODULE
  entry.cc
  allowances/layers.cc
  allowances/products.cc
  allowances/slopes.cc
  allowances/softmax.cc
  gradients/elementwise.cc
  gradients/layers.cc
  gradients/reductions.cc
  gradients/scatters.cc
  kernels/elementwise.cc
  kernels/faults.cc
  kernels/indexing.cc
  kernels/linear_algebra.cc
  kernels/normalization.cc
  kernels/ordering.cc
  kernels/reductions.cc
  kernels/windows.cc
  picky/attention.cc
  picky/conv.cc
  picky/exp.cc
  picky/matmul.cc
  picky/preconditions.cc
  picky/rms_norm.cc)
add_library(tensorcheck_large_zoo MODULE entry.cc large/offsets.cc large/products.cc large/rows.cc)

foreach(zoo zoo large_zoo)
  target_include_directories(tensorcheck_${zoo} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  # Each kernel must round where its source says, on every processor.
  target_compile_options(tensorcheck_${zoo} PRIVATE -ffp-contract=off)
  target_link_libraries(tensorcheck_${zoo} PRIVATE tensorcheck::plugin Eigen3::Eigen)
  _tensorcheck_instrument_if_asked(tensorcheck_${zoo})
  set_target_properties(tensorcheck_${zoo} PROPERTIES
    UNITY_BUILD ON
    UNITY_BUILD_BATCH_SIZE 0
    PREFIX ""
    OUTPUT_NAME ${zoo}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON)
endforeach()
