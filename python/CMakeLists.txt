# pip asks for the package itself, so there it is not optional.
if(SKBUILD)
  set(need REQUIRED)
else()
  set(need QUIET)
  set(Python_EXECUTABLE ${PROJECT_BINARY_DIR}/venv/bin/python3)
endif()
find_package(Python 3.10 ${need} COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
    OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind CONFIG ${need})
endif()
if(NOT Python_FOUND OR NOT nanobind_FOUND)
  _tensorcheck_leave_out("the Python package" "it needs Python 3.10 or later, its headers, and nanobind")
  return()
endif()

nanobind_add_module(tensorcheck_python NB_SUPPRESS_WARNINGS
  engine/buffers.cc engine/module.cc engine/ops.cc engine/runs.cc engine/tracing.cc)
target_compile_options(nanobind-static PRIVATE -Wno-error)
set_target_properties(tensorcheck_python PROPERTIES OUTPUT_NAME _engine UNITY_BUILD ON)
target_link_libraries(tensorcheck_python PRIVATE tensorcheck_campaigns tensorcheck_internal)
# Frameworks have their own versions of our libraries, and must not meet ours.
target_link_options(tensorcheck_python PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  install(TARGETS tensorcheck_python LIBRARY DESTINATION tensorcheck)
  install(TARGETS tensorcheck_cli RUNTIME DESTINATION tensorcheck/bin)
  return()
endif()

# With build/python on PYTHONPATH, the package is used from where it lies.
set(package ${CMAKE_CURRENT_BINARY_DIR}/tensorcheck)
set_target_properties(tensorcheck_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package}/bin)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/tensorcheck ${package}/bin/tensorcheck SYMBOLIC)
set(sources ${CMAKE_CURRENT_SOURCE_DIR}/tensorcheck)
file(GLOB modules CONFIGURE_DEPENDS ${sources}/*.py)
foreach(module IN LISTS modules ITEMS ${sources}/_tracing ${sources}/_compare)
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()
