file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT examples.cc plugin.cc DEPENDS blocks.py walkthroughs.py ${pages}
  COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/blocks.py examples.cc plugin.cc)
# Or the two targets that need these files could both write them at once.
add_custom_target(docs_blocks DEPENDS examples.cc plugin.cc)

add_executable(docs_examples ${CMAKE_CURRENT_BINARY_DIR}/examples.cc)
add_dependencies(docs_examples docs_blocks)
target_include_directories(docs_examples PRIVATE .)
target_compile_options(docs_examples PRIVATE -O0)
target_link_libraries(docs_examples PRIVATE
  tensorcheck::gtest tensorcheck::rapidcheck rapidcheck_gtest GTest::gtest_main)
add_test(NAME docs.cpp COMMAND docs_examples)
set_tests_properties(docs.cpp PROPERTIES LABELS examples
  ENVIRONMENT "RC_PARAMS=seed=1 max_success=40;TENSORCHECK_CORPUS=${CMAKE_CURRENT_BINARY_DIR}/corpus")

add_library(docs_plugin MODULE ${CMAKE_CURRENT_BINARY_DIR}/plugin.cc)
add_dependencies(docs_plugin docs_blocks)
target_compile_options(docs_plugin PRIVATE -O0)
target_link_libraries(docs_plugin PRIVATE tensorcheck::plugin)
add_test(NAME docs.plugin COMMAND tensorcheck_cli run --backend $<TARGET_FILE:docs_plugin>
  --seed 1 --cases 100 --max-elements 4096 --corpus ${CMAKE_CURRENT_BINARY_DIR}/corpus)
set_tests_properties(docs.plugin PROPERTIES LABELS examples)

add_python_test(docs.commands examples TEST_PLUGIN=$<TARGET_FILE:relu_plugin>)
if(TARGET tensorcheck_eigen)
  add_python_test(scripts.check_eigen eigen)
  if(TENSORCHECK_INSTALL)
    add_python_test(docs.walkthroughs install BUILD=${PROJECT_BINARY_DIR} CXX=${CMAKE_CXX_COMPILER})
  endif()
endif()
if(TARGET tensorcheck_python)
  add_test(NAME docs.python COMMAND ${PROJECT_BINARY_DIR}/venv/bin/python3 -m pytest -q
    -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR}/python_test.py)
  set_tests_properties(docs.python PROPERTIES LABELS python TIMEOUT 300
    ENVIRONMENT "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PYTHONDONTWRITEBYTECODE=1")
endif()
