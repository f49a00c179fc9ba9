add_subdirectory(eigen)
add_subdirectory(onednn)
if(has_cuda)
  add_subdirectory(cuda)
endif()

if(TENSORCHECK_BUILD_TESTS)
  set(known_faults ${PROJECT_SOURCE_DIR}/corpus/cases)
  set(new_findings ${PROJECT_BINARY_DIR}/eigen-findings)
  # Or a finding of an earlier run would be replayed as if it were this one's.
  add_test(NAME eigen.clear_findings COMMAND ${CMAKE_COMMAND} -E rm -rf ${new_findings})
  add_test(NAME eigen.properties
    COMMAND tensorcheck_cli run --backend eigen --seed 1 --cases 200 --max-elements 2048
            --also-replay ${known_faults} --corpus ${new_findings})
  add_test(NAME corpus.replay COMMAND tensorcheck_cli replay --backend eigen ${known_faults})
  set_tests_properties(eigen.clear_findings PROPERTIES FIXTURES_SETUP no_findings LABELS eigen)
  set_tests_properties(eigen.properties PROPERTIES FIXTURES_REQUIRED no_findings LABELS eigen)
  set_tests_properties(corpus.replay PROPERTIES LABELS corpus)
endif()
