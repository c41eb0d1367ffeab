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
    catch_discover_tests(${name}-tests TEST_PREFIX "${name}: " PROPERTIES TIMEOUT 300)
  endif()
endfunction()

larder_suite(device)
larder_suite(server larder-parts)
larder_suite(system larder-parts)
