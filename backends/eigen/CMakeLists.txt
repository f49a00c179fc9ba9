include(CheckCXXSourceRuns)
if(NOT DEFINED TENSORCHECK_EIGEN_FLAGS AND NOT CMAKE_CROSSCOMPILING)
  check_cxx_source_runs([[
    #include <cpuid.h>
    int main() {
      unsigned a, b, c, d;
      const bool f16c = __get_cpuid(1, &a, &b, &c, &d) && (c & bit_F16C);
      return !(f16c && __builtin_cpu_supports("avx2") &&
               __builtin_cpu_supports("fma"));
    }]] TENSORCHECK_HOST_RUNS_AVX2)
endif()
set(default_flags "")
if(TENSORCHECK_HOST_RUNS_AVX2)
  set(default_flags "-mavx2 -mfma -mf16c")
endif()
set(TENSORCHECK_EIGEN_FLAGS "${default_flags}" CACHE STRING
    "Compiler flags that choose the instruction set of the Eigen plug-in")
separate_arguments(instruction_set NATIVE_COMMAND "${TENSORCHECK_EIGEN_FLAGS}")

add_library(tensorcheck_eigen MODULE)
set_target_properties(tensorcheck_eigen PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

# The files of a unit parse Eigen once, and share its instantiations.
function(add_eigen_unit unit)
  target_sources(tensorcheck_eigen PRIVATE ${ARGN})
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${unit})
endfunction()
# special.cc does not compile beside the Tensor module, which overloads betainc.
add_eigen_unit(special activation.cc predicate.cc special.cc unary.cc)
add_eigen_unit(axes
  arrangement.cc binary.cc broadcast.cc cast.cc catalog.cc indexing.cc movement.cc plugin.cc
  axes.cc normalization.cc reduction.cc runs.cc scan.cc statistics.cc)
add_eigen_unit(products contraction.cc transform.cc window.cc)

target_include_directories(tensorcheck_eigen PRIVATE
  "${CMAKE_CURRENT_SOURCE_DIR}/../..")
target_link_libraries(tensorcheck_eigen PRIVATE
  tensorcheck::plugin Eigen3::Eigen)

# Whatever the build type, check Eigen as it is shipped: optimised and without
# assertions. Integer ops must wrap, which C++ leaves undefined without -fwrapv.
target_compile_definitions(tensorcheck_eigen PRIVATE NDEBUG)
# These change no code, and take a seventh of the time to compile.
target_compile_definitions(tensorcheck_eigen PRIVATE EIGEN_NO_STATIC_ASSERT)
target_compile_options(tensorcheck_eigen PRIVATE -O2 -fwrapv ${instruction_set})
# Even the default warnings slow down its templates.
target_compile_options(tensorcheck_eigen PRIVATE $<$<NOT:$<BOOL:${TENSORCHECK_WERROR}>>:-w>)
# GCC 12 warns of a loop in Eigen's contraction that never runs for matrices.
target_compile_options(tensorcheck_eigen PRIVATE -Wno-array-bounds)
set_source_files_properties(faults/tensor_faults.cc PROPERTIES COMPILE_OPTIONS -Wno-array-bounds)

_tensorcheck_instrument_if_asked(tensorcheck_eigen)
set(known_faults eigen)
if(Eigen3_VERSION VERSION_GREATER_EQUAL 5)
  set(known_faults eigen5)
endif()
set_target_properties(tensorcheck_eigen PROPERTIES
  KNOWN_FAULTS ${PROJECT_SOURCE_DIR}/corpus/cases/${known_faults}
  PREFIX ""
  OUTPUT_NAME eigen
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/backends"
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)

# The known faults, shown with nothing but Eigen.
if(TENSORCHECK_BUILD_TESTS)
  foreach(faults IN ITEMS array_faults tensor_faults)
    add_executable(eigen_${faults} faults/${faults}.cc)
    target_link_libraries(eigen_${faults} PRIVATE Eigen3::Eigen)
    target_compile_definitions(eigen_${faults} PRIVATE NDEBUG)
    # A sanitizer would stop at the faults, or change which products are fused.
    target_compile_options(eigen_${faults} PRIVATE
      -O2 -fwrapv ${instruction_set} -fno-sanitize=all)
    add_test(NAME eigen.${faults} COMMAND eigen_${faults})
    set_tests_properties(eigen.${faults} PROPERTIES
      LABELS eigen SKIP_RETURN_CODE 77)
  endforeach()
endif()
