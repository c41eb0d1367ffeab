# release/ is compiled with today's headers, and with those of each earlier release, from the repository's history.
function(larder_release name)
  add_library(${name} OBJECT release/release.cpp)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  target_compile_definitions(${name} PRIVATE RELEASE=${name})
  target_link_libraries(${name} PRIVATE nlohmann_json::nlohmann_json)
  target_link_libraries(compat-tests PRIVATE ${name})
endfunction()

larder_release(this_release)
target_link_libraries(this_release PRIVATE larder::larder)

# Defines HAS_NAME for the tests, if the commit is there.
function(larder_earlier_release name version commit)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${commit})
  if(NOT EXISTS ${source}/include)
    execute_process(COMMAND git archive --output=${source}.tar ${commit} include
                    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} RESULT_VARIABLE failed ERROR_QUIET)
    if(failed)
      set(why "the tests against ${version} need git, and commit ${commit} in the history")
      message(STATUS "Skipping: ${why}")
      add_test(NAME "compat: this release works with ${version}" COMMAND ${CMAKE_COMMAND} -E echo "SKIPPED: ${why}")
      set_tests_properties("compat: this release works with ${version}" PROPERTIES SKIP_REGULAR_EXPRESSION SKIPPED:)
      return()
    endif()
    file(MAKE_DIRECTORY ${source})
    execute_process(COMMAND ${CMAKE_COMMAND} -E tar xf ${source}.tar WORKING_DIRECTORY ${source})
  endif()

  # Its namespace is renamed, so that all releases fit in one program.
  larder_release(${name})
  target_compile_definitions(${name} PRIVATE larder=${name}_larder)
  target_include_directories(${name} SYSTEM PRIVATE ${source}/include)
  larder_skip_sanitizers(${name})
  string(TOUPPER ${name} macro)
  target_compile_definitions(compat-tests PRIVATE HAS_${macro})
endfunction()

larder_earlier_release(first_release 0.1.0 b7ef5ef)
larder_earlier_release(second_release 0.2.0 b105996)
