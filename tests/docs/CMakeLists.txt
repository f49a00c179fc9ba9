file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT examples.cc DEPENDS blocks.py ${pages}
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/blocks.py examples.cc)
add_executable(docs_examples ${CMAKE_CURRENT_BINARY_DIR}/examples.cc)
target_include_directories(docs_examples PRIVATE .)
target_compile_options(docs_examples PRIVATE -O0)
target_link_libraries(docs_examples PRIVATE
  tensorcheck::gtest tensorcheck::rapidcheck rapidcheck_gtest GTest::gtest_main)
add_test(NAME docs.cpp COMMAND docs_examples)
set_tests_properties(docs.cpp PROPERTIES LABELS examples
  ENVIRONMENT "RC_PARAMS=seed=1 max_success=40;TENSORCHECK_CORPUS=${CMAKE_CURRENT_BINARY_DIR}/corpus")

add_python_test(docs.commands examples ${cli_environment} TEST_PLUGIN=$<TARGET_FILE:relu_plugin>)
if(TARGET tensorcheck_python)
  add_test(NAME docs.python COMMAND ${PROJECT_BINARY_DIR}/venv/bin/python3 -m pytest -q
    -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python_test.py)
  set_tests_properties(docs.python PROPERTIES LABELS python TIMEOUT 300
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONDONTWRITEBYTECODE=1")
endif()
