find_package(Catch2 REQUIRED)
find_package(nlohmann_json REQUIRED)
include(Catch)

enable_language(C)
set(CMAKE_C_STANDARD 99)
set(CMAKE_C_EXTENSIONS OFF)
# UBSan's check of virtual calls needs RTTI in every object file that has a copy of a class.
target_compile_options(larder-c PRIVATE -frtti)

add_library(test-main STATIC catch_main.cpp)
target_include_directories(test-main PUBLIC .)
target_link_libraries(test-main PUBLIC Catch2::Catch2 larder::larder nlohmann_json::nlohmann_json)
target_compile_definitions(test-main INTERFACE LARDER_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# Sanitizers take most of the time of a build. They are left off where the code under test has them in another target.
function(larder_skip_sanitizers)
  foreach(target ${ARGN})
    target_compile_options(${target} PRIVATE -fno-sanitize=all)
  endforeach()
endfunction()

# One test program, NAME-tests, from every source file in the folder NAME.
function(larder_suite name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  if(sources)
    add_executable(${name}-tests ${sources})
    target_link_libraries(${name}-tests PRIVATE test-main ${ARGN})
    catch_discover_tests(${name}-tests TEST_PREFIX "${name}: " PROPERTIES TIMEOUT 300 SKIP_REGULAR_EXPRESSION SKIPPED:)
  endif()
endfunction()

# For this folder's programs. ThreadSanitizer excludes the other sanitizers, so they share no object file with the rest.
function(larder_use_thread_sanitizer)
  get_directory_property(options COMPILE_OPTIONS)
  list(FILTER options EXCLUDE REGEX "sanitize")
  set_directory_properties(PROPERTIES COMPILE_OPTIONS "${options};-fsanitize=thread" LINK_OPTIONS -fsanitize=thread)
endfunction()

larder_suite(delivery)
larder_suite(compat)
add_subdirectory(compat)
larder_suite(device larder::c)
target_sources(device-tests PRIVATE c/c_test.cpp c/firmware.c)
larder_suite(drivers larder-parts)
target_include_directories(drivers-tests PRIVATE doubles)
add_subdirectory(drivers/stm32)
larder_suite(examples larder-parts)
larder_suite(journal)
larder_suite(monitor larder-parts)
add_executable(fleet-measure EXCLUDE_FROM_ALL measure/fleet.cpp)
target_link_libraries(fleet-measure PRIVATE larder-parts)
add_executable(coverage-measure EXCLUDE_FROM_ALL measure/coverage.cpp)
target_include_directories(coverage-measure PRIVATE .)
target_link_libraries(coverage-measure PRIVATE larder-parts)
target_compile_definitions(coverage-measure PRIVATE LARDER_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
larder_suite(send larder-parts)
larder_suite(server larder-parts)
larder_suite(sim larder-parts)
target_include_directories(sim-tests PRIVATE doubles)  # for Client.h
larder_suite(system larder-parts)
if(TARGET system-tests)
  add_dependencies(system-tests larder-cli)
  target_compile_definitions(system-tests PRIVATE LARDER_PROGRAM="$<TARGET_FILE:larder-cli>")
endif()
larder_suite(transfer larder-parts)
add_dependencies(transfer-tests larder-cli)
target_compile_definitions(transfer-tests PRIVATE LARDER_PROGRAM="$<TARGET_FILE:larder-cli>")

find_package(Threads REQUIRED)
add_library(client-doubles STATIC doubles/PubSubClient.cpp doubles/core_mqtt.cpp doubles/lwip_mqtt.cpp
                                  doubles/mqtt_client.cpp)
target_include_directories(client-doubles PUBLIC doubles)
target_link_libraries(client-doubles PUBLIC larder::larder Threads::Threads)
larder_suite(adapters larder-parts client-doubles)
add_dependencies(adapters-tests larder-cli)
target_compile_definitions(adapters-tests PRIVATE LARDER_PROGRAM="$<TARGET_FILE:larder-cli>")
add_subdirectory(adapters)
add_subdirectory(c)

add_subdirectory(examples)
add_executable(receiver-measure EXCLUDE_FROM_ALL measure/receiver.cpp)
target_include_directories(receiver-measure PRIVATE .)
target_link_libraries(receiver-measure PRIVATE larder-parts)
add_executable(age-measure EXCLUDE_FROM_ALL measure/age.cpp)
target_include_directories(age-measure PRIVATE .)
target_link_libraries(age-measure PRIVATE larder-parts)
target_compile_definitions(age-measure PRIVATE LARDER_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_subdirectory(../examples/receiver example-receiver)
larder_suite(operate larder-parts)
add_dependencies(operate-tests larder-cli frost-receiver)
target_compile_definitions(operate-tests PRIVATE LARDER_PROGRAM="$<TARGET_FILE:larder-cli>"
                                                 FROST_RECEIVER="$<TARGET_FILE:frost-receiver>")

add_subdirectory(package)
add_subdirectory(target)

larder_skip_sanitizers(test-main compat-tests examples-tests monitor-tests operate-tests send-tests
                       system-tests target-tests this_release transfer-tests)

# UBSan's checks of pointers take a third of a build. They are for code that runs on a device: on a desktop, ASan finds
# the same faults, and alignment does not matter.
foreach(target larder-parts larder-cli server-tests sim-tests rain-fuzz frost-receiver)
  target_compile_options(${target} PRIVATE -fno-sanitize=null,alignment,vptr,pointer-overflow,object-size)
endforeach()
