function(add_pytest name file path)
  add_test(NAME python.${name} COMMAND ${PROJECT_BINARY_DIR}/venv/bin/python3 -m pytest -q
    -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${file}_test.py ${ARGN})
  set_tests_properties(python.${name} PROPERTIES LABELS python TIMEOUT 300
    ENVIRONMENT "PYTHONPATH=${path};PYTHONDONTWRITEBYTECODE=1")
endfunction()

set(package ${PROJECT_BINARY_DIR}/python)
foreach(name bounds compare contract_option dtypes dynamo kernel mistakes numpy_tracing ops plugin preloading programs
    progress scripts serving spellings structures verdicts xdist)
  add_pytest(${name} ${name} ${package})
endforeach()
add_pytest(devices devices ${package})
set_property(TEST python.devices APPEND PROPERTY ENVIRONMENT STAND_IN_DRIVER=$<TARGET_FILE_DIR:stand_in_driver>)

# scripts/test installs it.
set(oldest ${PROJECT_BINARY_DIR}/oldest-pytest)
if(EXISTS ${oldest})
  if(NOT TENSORCHECK_FULL_TESTS)
    set(some -k "fixtures or keeps_what")
  endif()
  add_pytest(oldest_pytest plugin ${oldest}:${package} ${some})
  add_pytest(oldest_pytest_mistakes mistakes ${oldest}:${package} -k own_test)
endif()
