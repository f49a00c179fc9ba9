cmake_minimum_required(VERSION 3.22)
project(tensorcheck VERSION 0.1.0 LANGUAGES C CXX)

option(TENSORCHECK_BUILD_BACKENDS "Build the bundled back ends" ${PROJECT_IS_TOP_LEVEL})
option(TENSORCHECK_BUILD_TESTS "Build the tests, examples and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(TENSORCHECK_FULL_TESTS "Run the tests on all dtypes, more seeds and more cases" OFF)
option(TENSORCHECK_INSTALL "Add the rules for cmake --install and CPack" ${PROJECT_IS_TOP_LEVEL})
option(TENSORCHECK_CUDA "Build the CUDA code, if there is a toolkit" ON)
option(TENSORCHECK_WERROR "Turn on the compiler's warnings, as errors" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
include(GNUInstallDirs)
set(installed_backends ${CMAKE_INSTALL_LIBDIR}/tensorcheck/backends)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
  # -O3 compiles slower and runs no faster, and broken invariants must assert.
  set(CMAKE_CXX_FLAGS_RELEASE -O2)
endif()
# Looking for warnings takes a tenth of the build's time.
if(TENSORCHECK_WERROR)
  set(warnings -Wall -Wextra -Werror)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:${warnings}>")
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall$<COMMA>-Wextra;-Werror=all-warnings>")
endif()
# g++ 12 warns falsely of overlap when it joins strings (its bug 105651).
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>)
# Clang 19 warns of a deprecated call inside libstdc++ 12's std::stable_sort.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,Clang>:-Wno-deprecated-declarations>)
# On aarch64 g++ notes each pair of floats, which g++ 9 would have passed another way.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-psabi>)
endif()

# Little of a unit is garbage, so g++ need not look for any before it holds 1 GB.
add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:--param=ggc-min-heapsize=1048576>)

include(cmake/optional.cmake)

# The engine itself needs only a driver, and that only as it runs.
set(has_cuda OFF)
if(TENSORCHECK_CUDA AND (TENSORCHECK_BUILD_BACKENDS OR TENSORCHECK_BUILD_TESTS))
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    set(CMAKE_CUDA_ARCHITECTURES 80)
  endif()
  _tensorcheck_find_cuda()
endif()
if(has_cuda)
  enable_language(CUDA)
  set(CMAKE_CUDA_STANDARD 20)
  # CMake knows these from 3.25.2 on.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  find_package(CUDAToolkit REQUIRED)
endif()

find_package(absl)
if(NOT absl_FOUND)
  message(FATAL_ERROR "tensorcheck needs Abseil and a few other libraries. On Debian or Ubuntu, "
                      "its scripts/install-packages installs them.")
endif()
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(dlpack REQUIRED)
# Eigen 5 refuses a request for 3.4, and 3.4 one for a range that reaches 5.
find_package(Eigen3 REQUIRED NO_MODULE)
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "tensorcheck needs Eigen 3.4 or later, and ${Eigen3_DIR} has ${Eigen3_VERSION}.")
endif()
find_package(nlohmann_json 3.10 REQUIRED)
find_library(MPFR_LIBRARY mpfr REQUIRED)
find_library(MPC_LIBRARY mpc REQUIRED)
find_library(GMP_LIBRARY gmp REQUIRED)

# All that a plug-in needs: headers, and nothing to link.
add_library(tensorcheck_plugin INTERFACE)
add_library(tensorcheck::plugin ALIAS tensorcheck_plugin)
target_include_directories(tensorcheck_plugin INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(tensorcheck_plugin INTERFACE dlpack::dlpack)

include(cmake/simd.cmake)
include(cmake/unity.cmake)
add_library(tensorcheck STATIC)
_tensorcheck_add_folders(tensorcheck
  FOLDERS base tensor gen corpus oracle ops kernel props worker shrink run report)
_tensorcheck_add_simd(tensorcheck tensor gen oracle)
add_library(tensorcheck::tensorcheck ALIAS tensorcheck)
target_compile_features(tensorcheck PUBLIC cxx_std_20)
target_include_directories(tensorcheck PRIVATE .)
# Fusing would make one seed give other values on other machines.
target_compile_options(tensorcheck PRIVATE -ffp-contract=off -fno-math-errno)
# A parent project that chose no build type would get a very slow engine.
target_compile_options(tensorcheck PRIVATE $<$<CONFIG:>:-O2>)
# MPFR does this one's work.
set_source_files_properties(oracle/tier_precise.cc PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(oracle/numbers/gemm.cc PROPERTIES SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "$<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-mavx2;-mfma>")
target_link_libraries(tensorcheck PRIVATE $<BUILD_INTERFACE:Eigen3::Eigen>)
# A switch with no default is how a table refuses to compile without a row.
target_compile_options(tensorcheck PRIVATE -Werror=switch)
set(own_dependencies absl::hash absl::strings absl::str_format Boost::headers nlohmann_json::nlohmann_json
  ${MPC_LIBRARY} ${MPFR_LIBRARY} ${GMP_LIBRARY})
target_link_libraries(tensorcheck
  PUBLIC tensorcheck::plugin PRIVATE "$<BUILD_INTERFACE:${own_dependencies}>" ${CMAKE_DL_LIBS})

# These are a quarter of the engine's compile time. The linter goes without, so
# it still sees a missing include.
set(common_headers
  <algorithm> <array> <chrono> <cmath> <complex> <deque> <filesystem> <fstream> <functional> <iostream>
  <map> <memory> <numeric> <optional> <set> <span> <string> <unordered_map> <unordered_set> <variant>
  <vector> <absl/strings/str_cat.h> <absl/strings/str_format.h> <absl/strings/str_join.h>
  <absl/strings/str_split.h> <nlohmann/json.hpp>)
target_precompile_headers(tensorcheck PRIVATE ${common_headers})

# For our own programs, which see the engine's internal headers.
add_library(tensorcheck_internal INTERFACE)
target_include_directories(tensorcheck_internal INTERFACE .)
target_link_libraries(tensorcheck_internal INTERFACE
  tensorcheck absl::strings absl::str_format nlohmann_json::nlohmann_json)

set(internal $<BUILD_INTERFACE:tensorcheck_internal>)

# The commands, for our program and for users' programs that are back ends.
add_library(tensorcheck_commands STATIC)
_tensorcheck_add_folders(tensorcheck_commands FOLDERS cli fuzz)
target_link_libraries(tensorcheck_commands PUBLIC tensorcheck PRIVATE ${internal} $<BUILD_INTERFACE:CLI11::CLI11>)
target_compile_options(tensorcheck_commands PRIVATE $<$<CONFIG:>:-O2>)
# A user's program may have another version of CLI11, so ours gets another name.
# At -O0 its copies of the standard library's templates would serve, and slow, the whole program.
set_source_files_properties(cli/flags.cc PROPERTIES
  COMPILE_DEFINITIONS "CLI=TensorcheckCli;TENSORCHECK_VERSION=\"${PROJECT_VERSION}\""
  COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
# Shared precompiled headers need the same flags and definitions.
target_compile_options(tensorcheck_commands PRIVATE -ffp-contract=off -fno-math-errno)
target_link_libraries(tensorcheck_commands PRIVATE $<BUILD_INTERFACE:Boost::headers>)
target_precompile_headers(tensorcheck_commands REUSE_FROM tensorcheck)
file(RELATIVE_PATH to_backends /${CMAKE_INSTALL_BINDIR} /${installed_backends})
target_compile_definitions(tensorcheck_commands PRIVATE TENSORCHECK_INSTALLED_BACKENDS="${to_backends}")

include(cmake/fuzz.cmake)
include(cmake/functions.cmake)

add_executable(tensorcheck_cli cli/main.cc)
add_executable(tensorcheck::cli ALIAS tensorcheck_cli)
set_target_properties(tensorcheck_cli PROPERTIES OUTPUT_NAME tensorcheck)
target_link_libraries(tensorcheck_cli PRIVATE tensorcheck_campaigns tensorcheck_internal)
# A plug-in finds the public API and the coverage hooks in the program, and no more.
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/cli/exports.txt)
target_link_options(tensorcheck_cli PRIVATE LINKER:--dynamic-list=${exports})
set_target_properties(tensorcheck_cli PROPERTIES LINK_DEPENDS ${exports})

add_library(tensorcheck_tests STATIC adapters/gtest.cc)
target_link_libraries(tensorcheck_tests PUBLIC tensorcheck PRIVATE ${internal})
add_library(tensorcheck_handover STATIC adapters/gtest_handover.cc)
target_link_libraries(tensorcheck_handover PUBLIC tensorcheck_campaigns PRIVATE ${internal})
foreach(adapter gtest fuzz rapidcheck)
  add_library(tensorcheck_${adapter} INTERFACE)
  add_library(tensorcheck::${adapter} ALIAS tensorcheck_${adapter})
endforeach()
target_link_libraries(tensorcheck_gtest INTERFACE tensorcheck_tests)
target_link_libraries(tensorcheck_fuzz INTERFACE tensorcheck_gtest tensorcheck_handover)
target_sources(tensorcheck_fuzz INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/adapters/gtest_listener.cc>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_LIBDIR}/tensorcheck/gtest_listener.cc>)
target_link_libraries(tensorcheck_rapidcheck INTERFACE tensorcheck)
# These need exist only if they are used. CMake looks an imported target up in the directory
# that names it, so a parent project's is named from the parent's.
function(_tensorcheck_link_frameworks)
  target_link_libraries(tensorcheck_gtest INTERFACE GTest::gtest)
  target_link_libraries(tensorcheck_rapidcheck INTERFACE rapidcheck)
endfunction()

# Python's module, and users' shared libraries, may hold the engine.
foreach(target tensorcheck tensorcheck_commands tensorcheck_tests)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE -fno-semantic-interposition -fvisibility-inlines-hidden)
endforeach()

if(PROJECT_IS_TOP_LEVEL)
  _tensorcheck_link_frameworks()
else()
  # A parent project builds only what it links.
  set_target_properties(tensorcheck_cli tensorcheck_commands tensorcheck_handover tensorcheck_fuzzer_entry
    PROPERTIES EXCLUDE_FROM_ALL ON)
  cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL _tensorcheck_find_frameworks)
  cmake_language(DEFER DIRECTORY ${CMAKE_SOURCE_DIR} CALL _tensorcheck_link_frameworks)
endif()

if(TENSORCHECK_BUILD_TESTS)
  find_package(GTest QUIET)
  find_package(rapidcheck QUIET)
  find_package(Python3 3.9 QUIET COMPONENTS Interpreter)
  foreach(needed GTest::gtest_main rapidcheck_gtest Python3::Interpreter)
    if(TENSORCHECK_BUILD_TESTS AND NOT TARGET ${needed})
      _tensorcheck_leave_out("its tests"
        "they need GoogleTest, RapidCheck and Python 3.9, and there is no ${needed}")
      set(TENSORCHECK_BUILD_TESTS OFF)
    endif()
  endforeach()
  enable_testing()
endif()

if(TENSORCHECK_BUILD_BACKENDS)
  add_subdirectory(backends)
endif()

# scripts/test makes that environment.
if(SKBUILD OR (TENSORCHECK_BUILD_TESTS AND EXISTS ${PROJECT_BINARY_DIR}/venv/bin/python3))
  add_subdirectory(python)
elseif(TENSORCHECK_BUILD_TESTS)
  _tensorcheck_leave_out("the Python package" "scripts/test has made no environment, which needs Python 3.10")
endif()

if(TENSORCHECK_INSTALL)
  include(cmake/install.cmake)
endif()

if(TENSORCHECK_BUILD_TESTS)
  add_subdirectory(bench)
  add_subdirectory(examples)

  add_subdirectory(tests)
endif()
