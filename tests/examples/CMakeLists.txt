# Builds examples/ for the host. The firmware is compiled as C++11 or C99 against tests/doubles/, not against a vendor's SDK.
set(examples ${PROJECT_SOURCE_DIR}/examples)

add_library(example-host STATIC host/chip.cpp)
target_link_libraries(example-host PRIVATE client-doubles)
target_include_directories(example-host INTERFACE ${PROJECT_SOURCE_DIR}/tests/doubles)
target_link_options(example-host INTERFACE LINKER:--wrap=connect)
foreach(core arduino idf)
  add_library(example-${core} STATIC host/${core}.cpp)
  target_link_libraries(example-${core} PUBLIC example-host)
endforeach()

function(larder_firmware name core include_dir)
  add_executable(example-${name} ${ARGN})
  set_target_properties(example-${name} PROPERTIES CXX_STANDARD 11 UNITY_BUILD OFF)
  target_include_directories(example-${name} PRIVATE ${PROJECT_SOURCE_DIR}/${include_dir})
  target_link_libraries(example-${name} PRIVATE example-${core})
  add_dependencies(examples-tests example-${name})
endfunction()

# A sketch sees src/ and no more, as under Arduino. GCC takes its globals to be shadowed by any template's parameters.
foreach(sketch soil_sensor valve metered gateway)
  set_source_files_properties(${examples}/${sketch}/${sketch}.ino PROPERTIES LANGUAGE CXX COMPILE_OPTIONS -Wno-shadow)
  larder_firmware(${sketch} arduino src ${examples}/${sketch}/${sketch}.ino)
  add_test(NAME "examples: ${sketch}.ino compiles for the ESP8266"
           COMMAND ${CMAKE_CXX_COMPILER} -std=gnu++11 -Wall -Wextra -Werror -fsyntax-only -DARDUINO_ARCH_ESP8266
                   -I${PROJECT_SOURCE_DIR}/src -I${PROJECT_SOURCE_DIR}/tests/doubles -xc++ ${examples}/${sketch}/${sketch}.ino)
endforeach()
file(GLOB deep_sleep_sources ${examples}/deep_sleep/main/*.cpp)
larder_firmware(deep_sleep idf include ${deep_sleep_sources})
file(GLOB c_sources ${examples}/esp_idf_c/main/*.c)
larder_firmware(esp_idf_c idf include ${c_sources} ${PROJECT_SOURCE_DIR}/c/esp_idf.cpp)
target_link_libraries(example-esp_idf_c PRIVATE larder::c)

# The drivers on a double of the ESP8266's core, with the manual's own SPI NOR example. ASan cannot follow its stacks.
set(drivers_page ${PROJECT_SOURCE_DIR}/docs/firmware/flash-drivers.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${drivers_page})
file(READ ${drivers_page} page)
string(REGEX MATCH "#include <larder/flash/spi_nor_flash.hpp>[^`]*" example "${page}")
file(GENERATE OUTPUT manual/spi_nor_example.inc CONTENT "${example}")
add_executable(esp8266-tests esp8266/drivers_test.cpp ../drivers/volume.cpp)
target_compile_definitions(esp8266-tests PRIVATE ARDUINO_ARCH_ESP8266)
target_include_directories(esp8266-tests PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests/doubles)
target_include_directories(esp8266-tests SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/manual)
target_link_libraries(esp8266-tests PRIVATE test-main)
larder_skip_sanitizers(esp8266-tests)
catch_discover_tests(esp8266-tests TEST_PREFIX "esp8266: ")

add_dependencies(examples-tests larder-cli)
target_compile_definitions(examples-tests PRIVATE LARDER_PROGRAM="$<TARGET_FILE:larder-cli>")

add_subdirectory(${examples}/fuzz fuzz)
add_test(NAME "examples: the rain gauge passes its fuzz test" COMMAND rain-fuzz)

# The same test on gauges with a mistake each.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${examples}/fuzz/rain_gauge.cpp)
function(larder_plant name mistake right wrong finding)
  file(READ ${examples}/fuzz/rain_gauge.cpp gauge)
  string(REPLACE "${right}" "${wrong}" gauge "${gauge}")
  file(GENERATE OUTPUT ${name}_gauge.cpp CONTENT "${gauge}")
  add_executable(${name}-rain-fuzz ${CMAKE_CURRENT_BINARY_DIR}/${name}_gauge.cpp $<TARGET_OBJECTS:rain-fuzz>)
  target_include_directories(${name}-rain-fuzz PRIVATE ${examples}/fuzz)
  target_link_libraries(${name}-rain-fuzz PRIVATE larder::larder)
  add_test(NAME "examples: the fuzz test catches a gauge that ${mistake}" COMMAND ${name}-rain-fuzz)
  set_tests_properties("examples: the fuzz test catches a gauge that ${mistake}"
                       PROPERTIES PASS_REGULAR_EXPRESSION "FAILED with seed [0-9]+\nThe promise: ${finding}")
endfunction()
larder_plant(formatting "formats a full journal" "if (status) tips_ = 0" "if (!status) node_.format()"
             "an accepted reading reaches the database\n[^\n]*discarded")
larder_plant(proud "claims a crystal" "config.run_connection = true"
             "config.run_connection = true, config.tick = larder::crystal_tick()" "it has the right time")
larder_plant(idle "polls only when it has taken a reading" "  }\n  node_.poll();" "    if (status) node_.poll();\n  }"
             "an accepted reading reaches the database\n[^\n]*still pending")

add_test(NAME "examples: the README shows the soil sensor's own lines" COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/readme)
add_test(NAME "examples: the code in the docs compiles" COMMAND ${PROJECT_SOURCE_DIR}/tests/docs/compile)
include(backends.cmake)

add_subdirectory(${examples}/components components)
function(larder_component_prints component output)
  add_test(NAME "examples: the ${component} works without a node" COMMAND ${component}-alone)
  set_tests_properties("examples: the ${component} works without a node" PROPERTIES PASS_REGULAR_EXPRESSION "^${output}\n$")
endfunction()
larder_component_prints(journal "2: door closed\n3: battery low")
larder_component_prints(clock "at once: 0, unknown\nafter a fix and a reboot: 1767225600000, synced")
larder_component_prints(pacer "100 kB in [1-5][0-9] s, with [1-9] messages dropped, and a budget of [7-9][0-9][0-9]")
larder_component_prints(dedup "stored 1\nstored 900\nstored 2\nstored 3")
