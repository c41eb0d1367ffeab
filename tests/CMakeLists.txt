find_package(Catch2 REQUIRED)
find_package(nlohmann_json REQUIRED)
include(Catch)

add_library(test-main STATIC catch_main.cpp)
target_include_directories(test-main PUBLIC .)
target_link_libraries(test-main PUBLIC Catch2::Catch2 larder::larder nlohmann_json::nlohmann_json)
target_compile_definitions(test-main INTERFACE LARDER_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# One test program, NAME-tests, from every source file in the folder NAME.
function(larder_suite name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(sources)
    add_executable(${name}-tests ${sources})
    target_link_libraries(${name}-tests PRIVATE test-main ${ARGN})
    catch_discover_tests(${name}-tests TEST_PREFIX "${name}: " PROPERTIES TIMEOUT 300 SKIP_REGULAR_EXPRESSION SKIPPED:)
  endif()
endfunction()

larder_suite(device)
larder_suite(send larder-parts)
larder_suite(server larder-parts)
larder_suite(sim larder-parts)
larder_suite(system larder-parts)
if(TARGET system-tests)
  add_dependencies(system-tests larder-cli)
  target_compile_definitions(system-tests PRIVATE LARDER_PROGRAM="$<TARGET_FILE:larder-cli>")
endif()

foreach(way find_package add_subdirectory)
  add_test(NAME "package: a project outside the checkout builds with ${way}"
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/consume ${way})
endforeach()
add_subdirectory(target)
