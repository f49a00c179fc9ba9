# The stand-in has the driver's name, in a folder of its own.
add_library(stand_in_driver SHARED driver.cc card.cc)
set_target_properties(stand_in_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/stand_in)
target_include_directories(stand_in_driver PUBLIC ${PROJECT_SOURCE_DIR})

add_library(device_kernels MODULE kernels.cc)
target_link_libraries(device_kernels PRIVATE tensorcheck::plugin stand_in_driver)

add_library(troubled_kernels MODULE troubled_kernels.cc)
target_link_libraries(troubled_kernels PRIVATE tensorcheck::plugin stand_in_driver)

add_library(own_device MODULE own_device.cc)
target_link_libraries(own_device PRIVATE tensorcheck::plugin)
foreach(target stand_in_driver troubled_kernels own_device)
  target_compile_options(${target} PRIVATE -O0)
endforeach()

add_library(mixed_kernels MODULE mixed_kernels.c)
target_link_libraries(mixed_kernels PRIVATE tensorcheck::plugin)

add_executable(adapter_kernels adapter_kernels.cc)
target_compile_options(adapter_kernels PRIVATE -O0)
target_link_libraries(adapter_kernels PRIVATE tensorcheck::gtest GTest::gtest_main stand_in_driver)

# A test program may bring a device too.
target_sources(adapter_kernels PRIVATE ${PROJECT_SOURCE_DIR}/examples/simulator_plugin.c)
