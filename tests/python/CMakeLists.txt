foreach(name kernel ops programs)
  add_test(NAME python.${name} COMMAND ${PROJECT_BINARY_DIR}/venv/bin/python3 -m pytest -q
    -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(python.${name} PROPERTIES LABELS python TIMEOUT 300
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONDONTWRITEBYTECODE=1")
endforeach()
