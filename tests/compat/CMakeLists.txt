# release/ is compiled twice: with today's headers, and with those of 0.1.0, which come from the repository's history.
function(larder_release name)
  add_library(${name} OBJECT release/release.cpp)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  target_compile_definitions(${name} PRIVATE RELEASE=${name})
  target_link_libraries(${name} PRIVATE nlohmann_json::nlohmann_json)
  target_link_libraries(compat-tests PRIVATE ${name})
endfunction()

larder_release(this_release)
target_link_libraries(this_release PRIVATE larder::larder)

set(first_commit b7ef5ef)
set(first ${CMAKE_CURRENT_BINARY_DIR}/${first_commit})
if(NOT EXISTS ${first}/include)
  execute_process(COMMAND git archive --output=${first}.tar ${first_commit} include
                  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} RESULT_VARIABLE failed ERROR_QUIET)
  if(failed)
    set(why "the tests against 0.1.0 need git, and commit ${first_commit} in the history")
    message(STATUS "Skipping: ${why}")
    add_test(NAME "compat: this release works with 0.1.0" COMMAND ${CMAKE_COMMAND} -E echo "SKIPPED: ${why}")
    set_tests_properties("compat: this release works with 0.1.0" PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED:)
    return()
  endif()
  file(MAKE_DIRECTORY ${first})
  execute_process(COMMAND ${CMAKE_COMMAND} -E tar xf ${first}.tar WORKING_DIRECTORY ${first})
endif()

# Its namespace is renamed, so that both releases fit in one program.
larder_release(first_release)
target_compile_definitions(first_release PRIVATE larder=first_larder)
target_include_directories(first_release SYSTEM PRIVATE ${first}/include)
larder_skip_sanitizers(first_release)
target_compile_definitions(compat-tests PRIVATE HAS_FIRST_RELEASE)
