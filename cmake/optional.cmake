# A part whose library is missing or too old is left out, and never stops the build.

# The line goes to stderr, so it shows when CMake's status is hidden.
function(_tensorcheck_leave_out part)
  message(NOTICE "tensorcheck leaves out ${part}: " ${ARGN})
endfunction()

# Sets CMAKE_CUDA_COMPILER and has_cuda, if there is a toolkit that can build our code. Enabling
# a language cannot be undone, and its failure is fatal, so a project of its own tries first.
function(_tensorcheck_find_cuda)
  set(nvcc ${CMAKE_CUDA_COMPILER})
  if(NOT nvcc AND DEFINED ENV{CUDACXX})
    get_filename_component(nvcc "$ENV{CUDACXX}" PROGRAM PROGRAM_ARGS ignored)
  elseif(NOT nvcc)
    find_program(found nvcc PATHS ENV CUDA_PATH PATH_SUFFIXES bin NO_CACHE)
    set(nvcc ${found})
  endif()
  if(NOT nvcc)
    _tensorcheck_leave_out("the CUDA code" "there is no nvcc")
    return()
  endif()

  # Only success is cached, so that installing what was missing is enough.
  if(NOT TENSORCHECK_WORKING_NVCC STREQUAL nvcc)
    execute_process(COMMAND ${nvcc} --version OUTPUT_VARIABLE banner ERROR_QUIET)
    if(banner MATCHES "release ([0-9.]+)" AND CMAKE_MATCH_1 VERSION_LESS 12)
      _tensorcheck_leave_out("the CUDA code" "${nvcc} is version ${CMAKE_MATCH_1}, and C++20 needs 12")
      return()
    endif()
    set(folder ${PROJECT_BINARY_DIR}/cuda_probe)
    file(REMOVE_RECURSE ${folder})
    file(MAKE_DIRECTORY ${folder})
    set(settings "set(CMAKE_CUDA_COMPILER [[${nvcc}]] CACHE FILEPATH \"\")\n")
    foreach(name CMAKE_CUDA_ARCHITECTURES CMAKE_CUDA_FLAGS CMAKE_CUDA_HOST_COMPILER CMAKE_CXX_COMPILER
        CMAKE_MAKE_PROGRAM CMAKE_TOOLCHAIN_FILE CUDAToolkit_ROOT)
      if(NOT "${${name}}" STREQUAL "")
        string(APPEND settings "set(${name} [[${${name}}]] CACHE STRING \"\")\n")
      endif()
    endforeach()
    file(WRITE ${folder}/settings.cmake "${settings}")
    execute_process(COMMAND ${CMAKE_COMMAND} -G ${CMAKE_GENERATOR} -C ${folder}/settings.cmake
        -S ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/cuda_probe -B ${folder}
      RESULT_VARIABLE status OUTPUT_FILE ${folder}/log ERROR_FILE ${folder}/log)
    if(NOT status EQUAL 0)
      _tensorcheck_leave_out("the CUDA code"
        "${nvcc} cannot build C++20 here, perhaps because it rejects the host compiler. See ${folder}/log")
      return()
    endif()
    set(TENSORCHECK_WORKING_NVCC ${nvcc} CACHE INTERNAL "")
  endif()
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    set(CMAKE_CUDA_COMPILER ${nvcc} CACHE FILEPATH "The CUDA compiler" FORCE)
  endif()
  set(has_cuda ON PARENT_SCOPE)
endfunction()
