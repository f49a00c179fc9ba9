add_subdirectory(eigen)
add_subdirectory(onednn)
add_subdirectory(opencl)
if(has_cuda)
  add_subdirectory(cuda)
endif()

# A quick run must find nothing but the faults in its folder of corpus/cases/. Each major
# version of a library has a folder, since a mark records how often that version fails.
function(add_backend_tests backend)
  get_target_property(known_faults tensorcheck_${backend} KNOWN_FAULTS)
  set(new_findings ${PROJECT_BINARY_DIR}/${backend}-findings)
  # Or a finding of an earlier run would be replayed as if it were this one's.
  add_test(NAME ${backend}.clear_findings COMMAND ${CMAKE_COMMAND} -E rm -rf ${new_findings})
  add_test(NAME ${backend}.properties
    COMMAND tensorcheck_cli run --backend ${backend} --seed 1 --cases $<IF:$<BOOL:${TENSORCHECK_FULL_TESTS}>,200,50> --max-elements 2048
            --also-replay ${known_faults} --corpus ${new_findings})
  add_test(NAME corpus.${backend} COMMAND tensorcheck_cli replay --backend ${backend} ${known_faults})
  set_tests_properties(${backend}.clear_findings PROPERTIES FIXTURES_SETUP no_${backend}_findings LABELS ${backend})
  set_tests_properties(${backend}.properties PROPERTIES FIXTURES_REQUIRED no_${backend}_findings LABELS ${backend})
  set_tests_properties(corpus.${backend} PROPERTIES LABELS corpus)
endfunction()

if(TENSORCHECK_BUILD_TESTS)
  add_backend_tests(eigen)
  if(TARGET tensorcheck_onednn)
    add_backend_tests(onednn)
    # oneDNN generates other code, with other faults, for each instruction set.
    set_tests_properties(onednn.properties corpus.onednn PROPERTIES ENVIRONMENT ONEDNN_MAX_CPU_ISA=AVX2)
  endif()
endif()
