find_package(OpenCL REQUIRED QUIET)

# The tests see only PoCL, since planted hangs and crashes would upset a GPU that
# draws the screen. Where that link leads nowhere, they are skipped.
set(vendors ${CMAKE_CURRENT_BINARY_DIR}/vendors)
file(MAKE_DIRECTORY ${vendors})
file(CREATE_LINK /etc/OpenCL/vendors/pocl.icd ${vendors}/pocl.icd SYMBOLIC)
set(on_pocl OCL_ICD_VENDORS=${vendors}/ POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache
  POCL_MAX_PTHREAD_COUNT=2)

add_executable(opencl_device_test device_test.cc)
target_compile_options(opencl_device_test PRIVATE -O0)
target_link_libraries(opencl_device_test PRIVATE tensorcheck::plugin OpenCL::OpenCL GTest::gmock_main)
add_test(NAME opencl.device COMMAND opencl_device_test)
set_tests_properties(opencl.device PROPERTIES LABELS opencl ENVIRONMENT "${on_pocl}"
  SKIP_REGULAR_EXPRESSION "looking for an OpenCL")

# The test opencl.NAME runs NAME_test.py on that plug-in.
function(add_opencl_test name plugin)
  add_python_test(opencl.${name} opencl TEST_PLUGIN=$<TARGET_FILE:${plugin}> ${on_pocl} ${ARGN})
  set_tests_properties(opencl.${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 3600)
endfunction()

add_opencl_test(examples relu_opencl_plugin TEST_PROGRAM=$<TARGET_FILE:relu_opencl_test>)
add_opencl_test(zoo tensorcheck_opencl_zoo HAS_LIBFUZZER=$<BOOL:${has_libfuzzer}>)
if(TARGET clblast_faults)
  add_opencl_test(backend tensorcheck_opencl CLBLAST_FAULTS=$<TARGET_FILE:clblast_faults>)
else()
  add_opencl_test(backend tensorcheck_opencl)
endif()
